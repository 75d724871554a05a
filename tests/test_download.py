import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tfjoint import InputError
from tfjoint.download import CORPORA, Corpus, RemoteFile, download

CONTENT = {"/a": b"first", "/b": b"second"}


@pytest.fixture
def server(monkeypatch):
    """Serves the corpus "tiny" on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if self.path in server.content else 404)
            self.end_headers()
            self.wfile.write(server.content.get(self.path, b""))

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.content = [], dict(CONTENT)
    address = f"http://127.0.0.1:{server.server_port}"
    files = tuple(
        RemoteFile(f"part{path}", address + path, hashlib.sha256(content).hexdigest())
        for path, content in CONTENT.items()
    )
    monkeypatch.setitem(CORPORA, "tiny", Corpus("Credit.", files))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_only_missing_or_damaged_files_are_fetched(server, tmp_path):
    folder = download("tiny", tmp_path)
    assert folder == tmp_path / "tiny"
    (folder / "part/b").write_bytes(b"damaged")
    download("tiny", tmp_path)
    assert server.requests == ["/a", "/b", "/b"]
    assert [(folder / f"part{path}").read_bytes() for path in CONTENT] == list(CONTENT.values())


@pytest.mark.parametrize(("served", "message"), [({"/b": b"sec"}, "SHA-256"), ({}, "404")])
def test_a_failed_file_is_not_saved_and_finished_ones_are_kept(server, tmp_path, served, message):
    server.content = {"/a": CONTENT["/a"], **served}
    with pytest.raises(InputError, match=message):
        download("tiny", tmp_path)
    assert [path.name for path in (tmp_path / "tiny/part").iterdir()] == ["a"]


def test_an_unwritable_folder_fails_before_any_request(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        download("tiny", tmp_path / "file")
    assert server.requests == []


def test_an_unknown_name(tmp_path):
    with pytest.raises(InputError, match="conll04, scierc"):
        download("ace", tmp_path)


@pytest.mark.parametrize("name", CORPORA)
def test_paths_and_checksums_are_those_of_the_real_corpora(data, name):
    if not (data / name).is_dir():
        pytest.skip(f"needs {name}")
    for file in CORPORA[name].files:
        assert hashlib.sha256((data / name / file.path).read_bytes()).hexdigest() == file.sha256
