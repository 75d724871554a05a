"""Relations as a table with one row for each: a pandas frame, or a CSV file."""

import csv
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tfjoint.display.gallery import name_of
from tfjoint.documents import Document, Entity, as_documents, require_ends
from tfjoint.files import PathLike, replacing
from tfjoint.notes import Notes
from tfjoint.tables import spreadsheet_cell

if TYPE_CHECKING:
    import pandas

_NAMES = "head", "head_type", "relation", "tail", "tail_type"
_SCORES = "score", "head_score", "tail_score"
_OFFSETS = "head_start", "head_end", "tail_start", "tail_end"
COLUMNS = "document", "id", *_NAMES, *_SCORES, *_OFFSETS


def to_frame(documents: Iterable[Document], *, lone_entities: bool = False) -> "pandas.DataFrame":
    """One row for each relation. `document` is the index of its document.

    Args:
        lone_entities: also give each entity that is in no relation a row, as a head alone.
    """
    import pandas

    rows = list(_rows(as_documents(documents), lone_entities, Notes()))
    # As objects first, or one missing id would turn the others into floats.
    frame = pandas.DataFrame(rows, columns=COLUMNS, dtype=object)
    kinds = {"document": "int64"} | dict.fromkeys(_NAMES, "string")
    return frame.astype(
        kinds | dict.fromkeys(_SCORES, "float64") | dict.fromkeys(_OFFSETS, "Int64")
    )


def to_csv(
    documents: Iterable[Document],
    path: PathLike,
    *,
    lone_entities: bool = False,
    notes: Notes | None = None,
) -> None:
    """Write the rows of `to_frame` as they come, safe to open in a spreadsheet.

    The entities that get no row are counted in `notes`, or else logged.
    """
    tally = Notes() if notes is None else notes
    rows = _rows(
        documents if isinstance(documents, Iterator) else as_documents(documents),
        lone_entities,
        tally,
    )
    # Without the byte order mark, Excel does not read the file as UTF-8.
    with (
        replacing(path) as staged,
        staged.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        writer.writerows(map(spreadsheet_cell, row) for row in rows)
    if notes is None:
        tally.report(f"Writing {path}:")


def _rows(documents: Iterable[Document], lone_entities: bool, notes: Notes) -> Iterator[list[Any]]:
    for index, document in enumerate(documents):
        as_documents([document])
        where, entities = name_of(document, index), document.entities
        require_ends(document, where)
        related = set()
        for relation in document.relations:
            related |= {relation.head, relation.tail}
            head, tail = entities[relation.head], entities[relation.tail]
            yield [index, document.id, *_row(head, relation.type, relation.score, tail)]
        lone = [entity for at, entity in enumerate(entities) if at not in related]
        if lone_entities:
            yield from ([index, document.id, *_row(entity, None, None, None)] for entity in lone)
        elif lone:
            notes.add("entities without a row: in no relation", where, len(lone))


def _row(head: Entity, label: str | None, score: float | None, tail: Entity | None) -> list[Any]:
    text, kind, certainty, start, end = (
        (tail.text, tail.type, tail.score, tail.start, tail.end) if tail else [None] * 5
    )
    names = [head.text, head.type, label, text, kind]
    return [*names, score, head.score, certainty, head.start, head.end, start, end]
