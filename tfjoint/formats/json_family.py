"""Which JSON format a record is in. Each record is judged alone: the first may have no labels."""

from collections.abc import Iterator
from types import ModuleType

from tfjoint.documents import Document
from tfjoint.formats import jsonl, spert
from tfjoint.formats.draft import Reading
from tfjoint.formats.json_records import records
from tfjoint.formats.source import Source

PARSERS: dict[str, ModuleType] = {"jsonl": jsonl, "spert": spert}


def read(source: Source, reading: Reading, format: str | None = None) -> Iterator[Document]:
    for record, where in records(source):
        name = format or ("jsonl" if "text" in record else "spert")
        yield PARSERS[name].parse(record, where, reading)
