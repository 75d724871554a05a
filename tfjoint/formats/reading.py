"""From a path to documents."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.formats import (
    bracketed,
    brat,
    brat_index,
    conll,
    conll2012,
    conll_u,
    json_family,
    plain_text,
    roth_yih,
    semeval,
    table,
)
from tfjoint.formats.detection import ANY_JSON, ANY_TEXT, detect
from tfjoint.formats.draft import Reading
from tfjoint.formats.folders import document_files
from tfjoint.formats.source import Source, opened
from tfjoint.memory import without_collection
from tfjoint.notes import Notes

Reader = Callable[[Source, Reading], Iterator[Document]]

_NAMED: dict[str, Reader] = {
    **{name: functools.partial(json_family.read, format=name) for name in json_family.PARSERS},
    "brat": brat.read,
    "semeval": semeval.read,
    "conll": conll.read,
    "conll2012": conll2012.read,
    "conllu": conll_u.read,
    "trees": bracketed.read,
    "roth-yih": roth_yih.read,
    "text": plain_text.read_whole,
    "lines": plain_text.read_lines,
    "csv": table.read,
}
_READERS: dict[str, Reader] = {**_NAMED, ANY_JSON: json_family.read, ANY_TEXT: plain_text.read}

FORMATS = tuple(_NAMED)


def read(
    path: PathLike,
    format: str | None = None,
    *,
    column: str | None = None,
    notes: Notes | None = None,
) -> list[Document]:
    """All documents of a file or folder, whose format is recognised unless `format` names it.

    `column` names the CSV column or JSON field that holds the text. Whatever is left out or
    altered is counted in `notes`, or else logged as one summary. Bad input raises `InputError`.
    """
    tally = Notes() if notes is None else notes
    with without_collection():
        documents = list(stream(path, format, column=column, notes=tally))
    if not documents:
        raise InputError("\n  ".join([f"{path} holds no documents.", *tally.lines()]))
    if notes is None:
        tally.report(f"Reading {path}:")
    return documents


def stream(
    path: PathLike,
    format: str | None = None,
    *,
    column: str | None = None,
    labels: bool = True,
    untyped: bool = False,
    notes: Notes | None = None,
) -> Iterator[Document]:
    """Like `read`, but one document at a time; "-" is standard input.

    With `labels=False` all annotation is ignored, sound or not, and no task is skipped. With
    `untyped=True` an entity needs no type.
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    if path == "":
        raise InputError("The path is empty. Give a file or a folder.")
    reading = Reading(Notes() if notes is None else notes, column, labels, untyped)
    try:
        if path == "-":
            yield from _read_file(None, None, format, reading)
        elif Path(path).is_dir():
            for file in _in_written_order(document_files(Path(path), format, reading), reading):
                yield from _read_file(file, Path(path), format, reading)
        else:
            pair = brat.annotations_of(Path(path)) if format in (None, "brat") else None
            yield from _read_file(pair or Path(path), Path(path).parent, format, reading)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    reading.require_sound_quotes()
    if notes is None:
        reading.notes.report(f"Reading {path}:")


def _read_file(
    path: Path | None, root: Path | None, format: str | None, reading: Reading
) -> Iterator[Document]:
    with opened(path, root) as source:
        yield from _READERS[format or detect(source, reading.column)](source, reading)


def _in_written_order(files: list[Path], reading: Reading) -> list[Path]:
    """Folder by folder; in a brat folder of our own, in the order of the documents written."""
    folders = {folder: at for at, folder in enumerate(dict.fromkeys(file.parent for file in files))}
    return sorted(
        files, key=lambda file: (folders[file.parent], brat_index.entry(file, reading).place)
    )
