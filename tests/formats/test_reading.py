"""Paths, folders, standard input and the summary."""

import io
import subprocess
import sys

import pytest

from tfjoint import InputError
from tfjoint.formats import FORMATS, read, source, stream
from tfjoint.notes import Notes

PADDED = {"text": "Ann left.", "entities": [{"start": 0, "end": 4, "type": "P"}]}


def test_a_folder_with_other_files(save, load, tmp_path):
    for name in ("part10.jsonl", "part2.jsonl", "sub/part1.jsonl"):
        save([{**PADDED, "id": name}], name)
    save("About us.", "README.md")
    save(b"Copyright \xa9", "LICENSE")
    save(b"\x89PNG\r\n", "logo.png")
    save(b"\xff", ".DS_Store")
    save('{"entities": {"P": {}}}', "types.json")
    save("Bob left.", "raw.txt")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    result = load(tmp_path)
    assert [d.id for d in result.documents] == ["part2.jsonl", "part10.jsonl", "sub/part1.jsonl"]
    assert (result.counted("not documents"), result.counted("no annotation")) == (4, 1)
    assert sorted(load(tmp_path, labels=False).texts) == ["Ann left."] * 3 + ["Bob left."]


def test_a_folder_of_texts(save, load, tmp_path):
    save("Ann\nleft.", "news/a.txt")
    save("About us.", "README.txt")
    assert [(d.id, d.text) for d in load(tmp_path).documents] == [("news/a", "Ann\nleft.")]


@pytest.mark.parametrize("content", [b'{"text": ', b'{"text": "Zo\xeb"}'])
def test_a_broken_file_in_a_folder_is_not_skipped(save, tmp_path, content):
    save([PADDED], "a.jsonl")
    save(content, "b.jsonl")
    with pytest.raises(InputError, match=r"b\.jsonl, line 1"):
        read(tmp_path)


@pytest.mark.parametrize("format", [None, *(name for name in FORMATS if name != "brat")])
def test_an_empty_file_streams_nothing_and_cannot_be_read(save, format):
    path = save("\ufeff\n")
    assert list(stream(path, format)) == []
    with pytest.raises(InputError, match="no documents"):
        read(path, format)


def test_a_file_whose_tasks_were_all_skipped_says_why(save):
    with pytest.raises(InputError, match=r"no documents.\n  1 task skipped: rejected"):
        read(save([{"text": "a", "answer": "reject"}]))


def test_a_missing_file_and_an_unknown_format(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match=r"'xml'.*jsonl"):
        read(tmp_path, "xml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Ann left.\n" * 5000 + b"Zo\xeb too.\n", "line 5001: byte 0xeb is not UTF-8"),
        ("Ann left.".encode("utf-16"), "line 1: byte 0xff is not UTF-8"),
        ("Ann left.".encode("utf-16-le"), "UTF-16"),
    ],
    ids=["latin-1", "utf-16", "utf-16 without a mark"],
)
def test_other_encodings_are_refused(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)


@pytest.mark.parametrize("content", ["a" * 200, '[{"text": "a"},\n' * 20])
def test_the_limit_on_what_is_held_at_once(parse, monkeypatch, content):
    monkeypatch.setattr(source, "MAX_HELD", 100)
    with pytest.raises(InputError, match=r"100 (characters|bytes)"):
        parse(content)


@pytest.mark.parametrize(
    ("header", "line", "column"),
    [
        ("", '{"text": "Zoë left."}\n', None),
        ("", "Zoë left.\n", None),
        ("", "Zoë B-P\nleft. O\n\n", None),
        ("n,body\n", "1,Zoë left.\n", "body"),
    ],
)
def test_standard_input_is_read_as_needed_in_any_locale(monkeypatch, header, line, column):
    pipe = io.BytesIO((header + line * 100_000).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe, encoding="ascii"))
    documents = stream("-", column=column)
    assert next(documents).text == "Zoë left."
    documents.close()
    assert pipe.tell() < 50_000


def test_the_summary_is_logged_once_unless_the_caller_keeps_the_notes(save, caplog):
    path = save([PADDED, PADDED])
    notes = Notes()
    read(path, notes=notes)
    assert (sum(notes.counts.values()), caplog.messages) == (2, [])
    read(path)
    assert len(caplog.messages) == 1
    assert f"2 spans trimmed of the spaces at their ends (first: {path}, line 1)" in caplog.text


def test_importing_loads_nothing_heavy():
    code = "import sys, tfjoint.formats, tfjoint.download; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tensorflow", "numpy", "pydantic", "ssl"} & set(loaded)


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["news_train.jsonl", "news_dev.jsonl", "Test/a.jsonl"], 2),
        (["train.jsonl", "latest.jsonl"], 0),
        (["blood_test.jsonl", "scan.jsonl"], 0),
        (["train_test.jsonl"], 0),
    ],
)
def test_a_folder_that_holds_several_splits_is_read_whole_and_says_so(
    save, load, tmp_path, names, count
):
    for name in names:
        save([PADDED], name)
    result = load(tmp_path)
    assert (len(result.documents), result.counted("dev or test data")) == (len(names), count)
