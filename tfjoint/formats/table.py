"""CSV and TSV with a header row: one document a row, its text from a named column."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import shown
from tfjoint.formats.source import MAX_HELD, Source

SUFFIXES = (".csv", ".tsv")

_TITLE_LINES = 20
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"


class Header(NamedTuple):
    lines_above: int
    delimiter: str
    names: list[str]
    text: int


def read(source: Source, reading: Reading) -> Iterator[Document]:
    if not source.peek(1):
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_HELD))
    header = _header(source, reading.column or "text")
    filled = (number for number, line in source.lines() if not line.isspace())
    header_line = next(islice(filled, header.lines_above, None))
    if header.lines_above:
        reading.notes.add("lines above the header skipped", source.name, header.lines_above)
    id_name = next((name for name in header.names if name.lower() == "id"), None)
    for row, number in _rows(source, header, header_line):
        where = source.at(number)
        if any(row[len(header.names) :]) or len(row) <= header.text:
            raise InputError(
                f"{where}: this row has {len(row)} cells and the header {len(header.names)}: "
                f"{shown(row)}. A text that holds {header.delimiter!r} must be in double quotes."
            )
        others = dict(zip(header.names, row, strict=False))
        text = others.pop(header.names[header.text])
        id = others.pop(id_name, None) if id_name else number
        meta = {name: cell for name, cell in others.items() if cell or not name.startswith("#")}
        yield Draft(text, where, reading, id or number, meta or None).finish()


def _header(source: Source, column: str) -> Header:
    lines = source.peek(_TITLE_LINES)
    for lines_above, line in enumerate(lines):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(
                csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True)
            )
            names = [cell.strip() for cell in cells]
            found = [at for at, name in enumerate(names) if name == column] or [
                at for at, name in enumerate(names) if name.casefold() == column.strip().casefold()
            ]
            if len(found) > 1:
                raise InputError(f"{source.name}: {len(found)} columns are named {column!r}.")
            if found:
                delimiter = delimiter if len(names) > 1 else _NO_DELIMITER
                return Header(lines_above, delimiter, _distinct(names), found[0])
    raise InputError(
        f"{source.name} has no column {column!r}; its first line is {shown(lines[0])}. "
        "Name the column of texts with --column, or give --format lines if there is no header."
    )


def _distinct(names: list[str]) -> list[str]:
    """A column without a name of its own is called by its number."""
    first = {name: at for at, name in reversed(list(enumerate(names)))}
    return [name if name and first[name] == at else f"#{at + 1}" for at, name in enumerate(names)]


def _rows(source: Source, header: Header, header_line: int) -> Iterator[tuple[list[str], int]]:
    lines = (line for _, line in source.lines())
    rows = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    number = header_line + 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row):
                yield row, number
            number = header_line + rows.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source.at(number)}: the quotes of this row are broken ({error}). A cell that "
            'begins with " must end with one, and those inside it must be doubled.'
        ) from None
