"""From documents to a file, a folder or standard output."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike, replacing
from tfjoint.formats import brat_writer, label_studio, spert
from tfjoint.formats.fields import Record
from tfjoint.formats.json_records import encode
from tfjoint.notes import Notes

WRITERS = ("jsonl", "brat", "label-studio", "spert")

_ARRAYS = {"label-studio": label_studio.to_record, "spert": spert.to_record}


def write(
    documents: Iterable[Document],
    path: PathLike | None = None,
    to: str = "jsonl",
    *,
    notes: Notes | None = None,
) -> None:
    """Write documents as they come to a file, a new brat folder or, for None, standard output.

    A file or folder appears only once it is complete. Whatever the format cannot hold is counted
    in `notes`, or else logged as one summary.
    """
    if to not in WRITERS:
        raise InputError(f"Cannot write the format {to!r}. Choose from {', '.join(WRITERS)}.")
    tally = Notes() if notes is None else notes
    placed = _placed(documents, to, tally)
    if to in _ARRAYS:
        pieces = _array(_ARRAYS[to](document, where, tally) for document, where in placed)
    else:
        pieces = (encode(document.to_dict()) + b"\n" for document, _ in placed)
    target = None if path is None or path == "-" else Path(path)
    try:
        if target is None and to == "brat":
            raise InputError("brat needs a folder to write to. Name one with --out.")
        if target is None:
            _print(pieces)
        elif to == "brat":
            brat_writer.write(placed, target, tally)
        else:
            with replacing(target) as staged, staged.open("wb") as file:
                file.writelines(pieces)
    except BrokenPipeError:
        raise  # the reader has had enough, which is nobody's mistake
    except OSError as error:
        raise InputError(f"Cannot write {target or 'the output'}: {error.strerror}.") from error
    if notes is None:
        tally.report(f"Writing {target or to}:")


def _placed(documents: Iterable[Document], to: str, notes: Notes) -> Iterator[tuple[Document, str]]:
    for number, document in enumerate(documents, 1):
        where = document.source or f"document {number}"
        if document.parse and to != "jsonl":
            notes.add("parses left out: only JSON Lines holds them", where)
        yield document, where


def _array(records: Iterable[Record]) -> Iterator[bytes]:
    opening = b"[\n"
    for record in records:
        yield opening + encode(record)
        opening = b",\n"
    yield b"[]\n" if opening == b"[\n" else b"\n]\n"


def _print(pieces: Iterable[bytes]) -> None:
    """As bytes, so that the locale has no say; a notebook's output takes only strings."""
    sys.stdout.flush()
    binary = getattr(sys.stdout, "buffer", None)
    for piece in pieces:
        if binary is None:
            sys.stdout.write(piece.decode())
        else:
            binary.write(piece)
            binary.flush()  # the next program of a pipe may be waiting for this line
