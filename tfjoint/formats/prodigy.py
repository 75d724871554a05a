"""Prodigy's JSONL, as `prodigy db-out` writes it.

{"text": "...", "spans": [{"start": 0, "end": 3, "label": "P"}], "answer": "accept",
 "relations": [{"head_span": {"start": 0, "end": 3}, "child_span": {...}, "label": "lives_in"}]}
"""

from tfjoint.documents import Document
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, first_item, integer, listed, mapping, other_fields
from tfjoint.formats.offsets import UTF16

_FIELDS = frozenset({"id", "text", "spans", "relations", "tokens", "answer"})
_ANSWERS = {"accept": "accepted", "reject": "rejected", "ignore": "ignored"}

Span = tuple[int, int]


def recognises(record: Record) -> bool:
    relation = first_item(record.get("relations"))
    return "text" in record and (
        "spans" in record
        or "_input_hash" in record
        or _answer(record, default="") in _ANSWERS
        or (isinstance(relation, dict) and "head_span" in relation)
    )


def parse(record: Record, where: str, reading: Reading) -> Document | None:
    if reading.labels and (answer := _answer(record)) != "accept":
        reading.notes.add(f"tasks skipped: {_ANSWERS.get(answer, 'not accepted')}", where)
        return None
    bookkeeping = {key for key in record if key.startswith("_")}
    meta = other_fields(record, _FIELDS | bookkeeping, where)
    draft = Draft(record.get("text"), where, reading, record.get("id"), meta)
    if reading.labels:
        for span in listed(record.get("spans"), "spans", where):
            _add_span(span, draft)
        for relation in listed(record.get("relations"), "relations", where):
            _add_relation(relation, draft)
    return draft.finish([UTF16])


def _answer(item: Record, default: str = "accept") -> str:
    return str(item.get("answer") or default).strip().lower()


def _offsets(span: Record, where: str) -> Span:
    start = integer(span.get("start"), "a span's start", where)
    return start, integer(span.get("end"), "a span's end", where)


def _add_span(span: Record, draft: Draft) -> None:
    offsets = _offsets(span, draft.where)
    if _answer(span) != "accept":
        draft.leave_out(offsets, "spans left out: rejected or ignored")
    elif not span.get("label") and not draft.reading.untyped:
        draft.leave_out(offsets, "spans left out: no label")
    else:
        key = None if draft.has_entity(offsets) else offsets
        draft.entity(key, *offsets, span.get("label"), span.get("text"))


def _add_relation(relation: Record, draft: Draft) -> None:
    if _answer(relation) != "accept" or not relation.get("label"):
        draft.note("relations left out: rejected or without a label")
        return
    ends = []
    for field in ("head_span", "child_span"):
        span = mapping(relation.get(field), field, draft.where)
        ends.append(_offsets(span, draft.where))
        if not draft.knows(ends[-1]):  # a relation may join any tokens, listed as spans or not
            _add_span(span, draft)
    draft.relation(ends[0], ends[1], relation["label"])
