"""One local job, in a process of its own since importing Beam changes logging and pickling."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tfjoint.cli import main
from tfjoint.documents import MAX_CHARACTERS

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("apache_beam"), reason="needs the beam extra"
)

MALFORMED = [b'{"text": "cut sho', b'{"id": "no text"}', b'{"text": "Zo\xeb"}', b"[1, 2]"]
ODD = [
    {"id": "empty", "text": ""},
    {"id": "other fields", "text": "Zoë 😀 \ud83d lives in Oslo.", "page": 3},
    {"id": "untyped", "text": "Pavel Horak left.", "entities": [{"start": 0, "end": 12}]},
    {"id": "too long", "text": "x" * (MAX_CHARACTERS + 1)},
]


def records(folder, prefix):
    files = folder.glob(f"{prefix}*")
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def by_id(records):
    return sorted(records, key=lambda record: record["id"])


@pytest.fixture(scope="module")
def folder(version, documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("beam")
    sound = [json.dumps(record).encode() for record in (*(d.to_dict() for d in documents), *ODD)]
    (folder / "sound.jsonl").write_bytes(b"\n".join(sound))
    (folder / "input.jsonl").write_bytes(b"\n".join([*sound[:9], *MALFORMED, b"", *sound[9:]]))
    job = [sys.executable, Path(__file__).with_name("beam_job.py"), version, folder]
    finished = subprocess.run(job, capture_output=True, text=True, timeout=600)
    assert finished.returncode == 0, finished.stderr[-5000:]
    assert "type hint" not in finished.stderr
    return folder


@pytest.mark.parametrize(("name", "flags"), [("found", []), ("given", ["--given-entities"])])
def test_both_outputs_together_equal_predict(folder, model_file, assert_same, name, flags):
    out = folder / f"predict-{name}"
    main(["predict", str(model_file), str(folder / "sound.jsonl"), "--out", str(out), *flags])
    expected = by_id(records(folder, out.name))
    assert any(record["relations"] for record in expected)
    answered = by_id(records(folder, f"{name}-documents"))
    assert_same(answered, [record for record in expected if "error" not in record])
    refused = [record for record in records(folder, f"{name}-refused") if "id" in record]
    assert [record["id"] for record in refused] == ["too long"]
    assert refused == [record for record in expected if "error" in record]


def test_malformed_records_go_to_the_second_output(folder):
    refused = [record for record in records(folder, "found-refused") if "id" not in record]
    assert all(record["error"] for record in refused)
    assert sorted(record["meta"]["record"] for record in refused) == sorted(
        line.decode(errors="backslashreplace") for line in MALFORMED
    )


def test_each_of_two_processes_loads_the_export_once(folder):
    (summary,) = records(folder, "summary")
    for name in ("found", "given"):
        assert len({pid for pid, _ in records(folder, f"{name}-workers")} - {summary["pid"]}) == 2
    assert summary["loads"] == [2, 2]  # for each of the two transforms
    assert min(summary["batches"]) > 4


def test_workers_import_no_model_code(folder):
    assert {tuple(modules) for _, modules in records(folder, "found-workers")} == {()}


def test_what_reading_alters_is_counted(folder):
    (summary,) = records(folder, "summary")
    assert summary["counters"]["spans trimmed of the spaces at their ends"] == 1
