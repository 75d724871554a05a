"""DyGIE's JSONL. Offsets count tokens through the whole document, end inclusive.

{"doc_key": "a", "sentences": [["Ann", "left", "Rome"]], "ner": [[[0, 0, "P"], [2, 2, "L"]]],
 "relations": [[[0, 0, 2, 2, "lives_in"]]]}
"""

from typing import Any

from tfjoint.documents import Document
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, first_item, integer, listed, other_fields, wrong

_LEFT_OUT = {
    "clusters": "coreference clusters left out",
    "events": "events left out",
    "predicted_ner": "model suggestions left out",
    "predicted_relations": "model suggestions left out",
    "predicted_clusters": "model suggestions left out",
    "predicted_events": "model suggestions left out",
}
_FIELDS = frozenset({"doc_key", "sentences", "ner", "relations", *_LEFT_OUT})


def recognises(record: Record) -> bool:
    if "sentences" not in record:
        return False
    tokenized = isinstance(first_item(record["sentences"]), list)
    return "doc_key" in record or (tokenized and ("ner" in record or "text" not in record))


def parse(record: Record, where: str, reading: Reading) -> Document:
    if record.get("sentences") is None:
        raise wrong(where, "'sentences'", "a list", None)
    tokens = _of_all_sentences(record, "sentences", where, of=str)
    meta = other_fields(record, _FIELDS, where)
    draft = Draft.of_tokens(tokens, where, reading, record.get("doc_key"), meta)
    if reading.labels:
        for entity in _of_all_sentences(record, "ner", where):
            first, last = span = _positions(entity, 2, where)
            draft.token_entity(None if draft.has_entity(span) else span, first, last + 1, entity[2])
        for relation in _of_all_sentences(record, "relations", where):
            positions = _positions(relation, 4, where)
            draft.relation(positions[:2], positions[2:], relation[4])
        for field, kind in _LEFT_OUT.items():
            groups = listed(record.get(field), field, where, of=list)
            draft.note(kind, len(groups) if "clusters" in field else sum(map(len, groups)))
    return draft.finish()


def _of_all_sentences(record: Record, field: str, where: str, of: type = list) -> list[Any]:
    sentences = listed(record.get(field), field, where, of=list)
    return listed([item for sentence in sentences for item in sentence], field, where, of)


def _positions(item: list[Any], count: int, where: str) -> tuple[int, ...]:
    if len(item) <= count:
        raise wrong(where, "an annotation", f"{count} token positions and a label", item)
    return tuple(integer(position, "a token position", where) for position in item[:count])
