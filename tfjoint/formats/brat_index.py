"""A hidden file in the brat folders that we write, for what standoff cannot hold.

It gives back each document's place in the order, its id, tokens and meta, and the labels that had
to be respelled. brat itself ignores it.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfjoint.formats.draft import Reading
from tfjoint.formats.fields import Record, mapping
from tfjoint.formats.json_records import records
from tfjoint.formats.source import opened

INDEX_NAME = ".tfjoint.jsonl"


@dataclass(slots=True)
class Entry:
    """A document that the index does not list has no `record`, and comes last."""

    place: float = math.inf
    record: Record = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)


def entry(path: Path, reading: Reading) -> Entry:
    if path.parent not in reading.brat_indexes:
        reading.brat_indexes[path.parent] = _load(path.parent / INDEX_NAME)
    labels, listed = reading.brat_indexes[path.parent]
    return listed.get(path.stem) or Entry(labels=labels)


def _load(path: Path) -> tuple[dict[str, Any], dict[str, Entry]]:
    """The respelled labels hold for the whole folder: a corrector may use any in any file."""
    labels: dict[str, Any] = {}
    listed = {}
    if path.is_file():
        with opened(path) as source:
            for place, (record, where) in enumerate(records(source)):
                labels.update(mapping(record.get("labels", {}), "labels", where))
                mapping(record.get("meta") or {}, "meta", where)
                listed[str(record.get("name"))] = Entry(place, record, labels)
    return labels, listed
