"""From documents to a file, a folder or standard output."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike, replacing
from tfjoint.formats import spert
from tfjoint.formats.fields import Record
from tfjoint.notes import Notes

WRITERS = ("jsonl", "spert")

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write(
    documents: Iterable[Document],
    path: PathLike | None = None,
    to: str = "jsonl",
    *,
    notes: Notes | None = None,
) -> None:
    if to == "jsonl":
        pieces: Iterable[str] = (_encode(document.to_dict()) + "\n" for document in documents)
    else:
        pieces = _array(spert.to_record(d, d.source, notes or Notes()) for d in documents)
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        return
    try:
        with replacing(path) as staged, Path(staged).open("wb") as file:
            file.writelines(piece.encode() for piece in pieces)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _array(records: Iterable[Record]) -> Iterator[str]:
    opening = "[\n"
    for record in records:
        yield opening + _encode(record)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"
