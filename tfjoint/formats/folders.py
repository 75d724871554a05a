"""Which files of a folder hold its documents, and in what order."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfjoint.errors import InputError
from tfjoint.formats import brat, json_family, json_records, table
from tfjoint.formats.detection import ANY_JSON, ANY_TEXT, detect
from tfjoint.formats.draft import Reading
from tfjoint.formats.json_records import NotADocument
from tfjoint.formats.source import NotText, opened

_ABOUT_THE_CORPUS = re.compile(
    r".*read[-_]?me.*|(licen[cs]e|copying|notice|changelog)(-.*)?", re.IGNORECASE
)
_TRAINING = frozenset({"train", "training"})
_HELD_OUT = frozenset({"dev", "devel", "val", "valid", "validation", "test", "testing"})
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md")
_ANY_SUFFIX = ("conll", "conll2012", "conllu", "trees")
# A file with one of these that is not UTF-8 is an error; any other is, say, a picture.
_DATA_SUFFIXES = (
    *(".txt", ".ann", ".json", ".jsonl", ".conll", ".conllu", ".iob", ".bio", ".ptb", ".mrg"),
    *table.SUFFIXES,
)


def document_files(folder: Path, format: str | None, reading: Reading) -> list[Path]:
    kinds: dict[Path, str | None] = {}
    for path in _walk(folder):
        annotations = brat.annotations_of(path)
        if annotations and format in (None, "brat"):
            kinds[annotations] = "brat"
        elif annotations != path:
            kinds[path] = None if format == "brat" else _kind(path, format, reading)
    annotated = reading.labels and not set(kinds.values()) <= {None, ANY_TEXT, "csv"}
    chosen = []
    for path, kind in kinds.items():
        if kind is None:
            reading.notes.add("files skipped: not documents", str(path))
        elif annotated and kind in (ANY_TEXT, "csv"):
            reading.notes.add("files skipped: no annotation, beside files that have it", str(path))
        else:
            chosen.append(path)
    if reading.labels:
        _note_mixed_splits(chosen, folder, reading)
    return chosen


def _note_mixed_splits(files: list[Path], folder: Path, reading: Reading) -> None:
    words = {path: re.findall("[a-z]+", str(path.relative_to(folder)).lower()) for path in files}
    held_out = [path for path in files if _HELD_OUT.intersection(words[path])]
    if held_out and any(_TRAINING.intersection(words[path]) for path in {*files} - {*held_out}):
        kind = "files named as dev or test data, read as one corpus with the training files"
        reading.notes.add(kind, str(held_out[0]), len(held_out))


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    visited = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:  # a link has led back
            folders.clear()
            continue
        visited.add(real)
        folders[:] = _in_order(folders)
        paths = (Path(parent, name) for name in _in_order(files))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _in_order(names: list[str]) -> list[str]:
    """Without hidden names, and with doc2 before doc10."""
    return sorted(
        (name for name in names if not name.startswith((".", "__MACOSX"))),
        key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name),
    )


def _kind(path: Path, format: str | None, reading: Reading) -> str | None:
    if _ABOUT_THE_CORPUS.fullmatch(path.stem):
        return None
    try:
        with opened(path) as source:
            prose = format in ("text", "lines") and source.suffix in _TEXT_SUFFIXES
            kind = ANY_TEXT if prose else detect(source, reading.column)
            if kind == ANY_JSON:
                for record, where in json_records.records(source):
                    json_family.identify(record, where, reading.column)
                    break
    except NotADocument:
        return None
    except NotText:
        if path.suffix.lower() in _DATA_SUFFIXES:
            raise
        return None
    if kind == ANY_TEXT and source.suffix not in _TEXT_SUFFIXES and format not in _ANY_SUFFIX:
        return None
    return format or kind
