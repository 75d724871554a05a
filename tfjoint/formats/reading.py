"""From a path to documents."""

from collections.abc import Iterator
from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.formats import json_family
from tfjoint.formats.draft import Reading
from tfjoint.formats.source import opened
from tfjoint.notes import Notes

FORMATS = tuple(json_family.PARSERS)


def read(
    path: PathLike,
    format: str | None = None,
    *,
    column: str | None = None,
    notes: Notes | None = None,
) -> list[Document]:
    documents = list(stream(path, format, column=column, notes=notes))
    if not documents:
        raise InputError(f"{path} holds no documents.")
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
    reading = Reading(notes or Notes(), column, labels, untyped)
    with opened(None if path == "-" else Path(path)) as source:
        yield from json_family.read(source, reading, format)
    reading.require_sound_quotes()
    if notes is None:
        reading.notes.report(f"Reading {path}:")
