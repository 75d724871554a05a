"""Our own JSON Lines.

{"id": "a1", "text": "Ann left Rome.", "entities": [{"start": 0, "end": 3, "type": "Peop"}, ...],
 "relations": [{"head": 0, "tail": 1, "type": "Live_In"}]}
"""

from typing import Any

from tfjoint.documents import Document
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, first_item, integer, listed, other_fields

FIELDS = frozenset({"id", "text", "entities", "relations", "tokens"})


def parse(record: Record, where: str, reading: Reading) -> Document:
    parse, meta = parse_and_meta(record, FIELDS, where)
    draft = Draft(record.get("text"), where, reading, record.get("id"), meta)
    draft.document.parse = parse
    if "tokens" in record:
        draft.keep_tokens(record["tokens"])
    if reading.labels:
        for index, entity in enumerate(_entities(record, where)):
            label = entity.get("type", entity.get("label"))
            start, end = entity.get("start"), entity.get("end")
            draft.entity(index, start, end, label, entity.get("text"), entity.get("score"))
        add_indexed_relations(record, draft)
    return draft.finish()


def parse_and_meta(record: Record, known: frozenset[str], where: str) -> tuple[Any, Record | None]:
    """A field `parse` that holds no parse is the user's own, and goes to `meta`."""
    if _is_parse(record.get("parse")):
        return record["parse"], other_fields(record, known | {"parse"}, where)
    return None, other_fields(record, known, where)


def _is_parse(value: Any) -> bool:
    if isinstance(value, dict) and "heads" in value:
        return all(
            isinstance(column, list) and not {list, dict}.intersection(map(type, column))
            for column in value.values()
        )
    return isinstance(value, str) and value.lstrip().startswith("(")


def add_indexed_relations(record: Record, draft: Draft) -> None:
    for relation in listed(record.get("relations"), "relations", draft.where):
        draft.relation(
            integer(relation.get("head"), "a relation's head", draft.where),
            integer(relation.get("tail"), "a relation's tail", draft.where),
            relation.get("type", relation.get("label")),
            relation.get("score"),
        )


def _entities(record: Record, where: str) -> list[Record]:
    entities = record.get("entities")
    if isinstance(first_item(entities), list):
        triples = listed(entities, "entities", where, of=list)  # as spaCy's users write them
        return [dict(zip(("start", "end", "type"), triple, strict=False)) for triple in triples]
    return listed(entities, "entities", where)
