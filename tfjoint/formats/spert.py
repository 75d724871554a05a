"""SpERT's JSON array. Offsets count tokens, end exclusive.

[{"tokens": ["Ann", "left", "Rome"], "entities": [{"type": "Peop", "start": 0, "end": 1}, ...],
  "relations": [{"type": "Live_In", "head": 0, "tail": 1}], "orig_id": 7}]

A text that did not come as tokens is written beside them as `orig_text`, which SpERT ignores.
"""

import re
from bisect import bisect_left
from itertools import pairwise

from tfjoint.documents import Document, Entity, is_tokenized
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, listed, shown, wrong
from tfjoint.formats.jsonl import add_indexed_relations, parse_and_meta
from tfjoint.formats.offsets import token_starts
from tfjoint.notes import Notes

FIELDS = frozenset({"tokens", "entities", "relations", "orig_id", "id", "orig_text"})

_UNSPACED = "\u3040-\u9fff"  # kana and Han
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+|\S")


def parse(record: Record, where: str, reading: Reading) -> Document:
    if record.get("tokens") is None:
        raise wrong(where, "'tokens'", "a list", None)
    tokens = listed(record["tokens"], "tokens", where, of=str)
    id = record.get("orig_id", record.get("id"))
    parse, meta = parse_and_meta(record, FIELDS, where)
    draft = Draft.of_tokens(tokens, where, reading, id, meta)
    draft.document.parse = parse
    if reading.labels:
        for index, entity in enumerate(listed(record.get("entities"), "entities", where)):
            first, stop = entity.get("start"), entity.get("end")
            draft.token_entity(index, first, stop, entity.get("type"), entity.get("score"))
        add_indexed_relations(record, draft)
    document = draft.finish()
    if "orig_text" in record:
        _move_onto(Draft(record["orig_text"], where, reading).document.text, document)
    return document


def _move_onto(original: str, document: Document) -> None:
    """Give the document its text from before tokenizing, which differs in spaces alone."""
    if "".join(original.split()) != "".join(document.text.split()):
        raise InputError(f"{document.source}: the tokens do not spell {shown(original)}.")
    before, after = (
        [at for at, character in enumerate(text) if not character.isspace()]
        for text in (document.text, original)
    )
    for entity in document.entities:
        entity.start = after[bisect_left(before, entity.start)]
        entity.end = after[bisect_left(before, entity.end - 1)] + 1
        entity.text = original[entity.start : entity.end]
    document.text, document.tokens = original, None


def to_record(document: Document, where: str, notes: Notes) -> Record:
    spans = _token_spans(document)
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    tokens = [document.text[start:end] for start, end in spans]

    def in_tokens(entity: Entity) -> Record:
        first, stop = bisect_left(starts, entity.start), bisect_left(ends, entity.end + 1)
        fields = {"type": entity.type, "start": first, "end": stop}
        return fields if entity.score is None else {**fields, "score": entity.score}

    if document.tokens is not None and tokens != document.tokens:
        notes.add("documents whose tokens were cut where an entity begins or ends", where)
    record = {
        "tokens": tokens,
        "entities": [in_tokens(entity) for entity in document.entities],
        "relations": [relation.to_dict() for relation in document.relations],
        "orig_id": document.id,
        "orig_text": None if tokens == document.tokens else document.text,
        "meta": document.meta,
    }
    return {key: value for key, value in record.items() if value is not None}


def _token_spans(document: Document) -> list[tuple[int, int]]:
    if is_tokenized(document):
        words = [
            (start, after - 1) for start, after in pairwise(token_starts(document.tokens or ()))
        ]
    else:
        words = [match.span() for match in _WORD.finditer(document.text)]
    edges = {edge for entity in document.entities for edge in (entity.start, entity.end)}
    cuts = sorted(edges.difference(*words))
    if not cuts:
        return words
    return [
        piece
        for start, end in words
        for piece in pairwise(
            [start, *cuts[bisect_left(cuts, start) : bisect_left(cuts, end)], end]
        )
    ]
