"""doccano's JSONL, with relations or with spans alone. Offsets count UTF-16 units.

{"id": 1, "text": "...", "entities": [{"id": 4, "start_offset": 0, "end_offset": 3, "label": "P"}],
 "relations": [{"id": 1, "from_id": 4, "to_id": 5, "type": "lives_in"}]}
{"id": 2, "text": "...", "label": [[0, 3, "P"]]}
"""

from tfjoint.documents import Document
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, first_item, listed, other_fields, wrong
from tfjoint.formats.offsets import UTF16

# Where one release or another puts the spans.
_SPAN_FIELDS = ("entities", "label", "labels", "annotations")


def recognises(record: Record) -> bool:
    for field in _SPAN_FIELDS:
        span = first_item(record[field]) if field in record else None
        if span is None:
            continue
        if isinstance(span, dict) and "start_offset" in span:
            return True
        if isinstance(span, list) and (field != "entities" or "username" in record):
            return True
    old_text = "text" not in record and isinstance(record.get("data"), str)
    return "Comments" in record or record.get("label") == [] or (old_text and "label" in record)


def parse(record: Record, where: str, reading: Reading) -> Document:
    text_field = "data" if "text" not in record and "data" in record else "text"
    span_fields = [field for field in _SPAN_FIELDS if _holds_spans(record, field)]
    known = {"id", text_field, "relations", *span_fields}
    if not record.get("Comments"):
        known.add("Comments")
    meta = other_fields(record, known, where)
    draft = Draft(record.get(text_field), where, reading, record.get("id"), meta)
    if reading.labels:
        for field in span_fields:
            for span in listed(record[field], field, where, of=object):
                _add_span(span, draft)
        for relation in listed(record.get("relations"), "relations", where):
            head, tail = str(relation.get("from_id")), str(relation.get("to_id"))
            draft.relation(head, tail, _name(relation.get("type")))
        draft.convert_offsets(UTF16)
    return draft.finish()


def _holds_spans(record: Record, field: str) -> bool:
    """`label` may instead hold the classes of the whole text."""
    value = record.get(field)
    if field == "entities":
        return value is not None
    return value == [] or isinstance(first_item(value), list | dict)


def _add_span(span: object, draft: Draft) -> None:
    if isinstance(span, list) and len(span) == 3:
        draft.entity(None, span[0], span[1], _name(span[2]))
    elif isinstance(span, dict):
        key = str(span["id"]) if "id" in span else None
        draft.entity(
            key, span.get("start_offset"), span.get("end_offset"), _name(span.get("label"))
        )
    else:
        raise wrong(draft.where, "a span", "an object or [start, end, label]", span)


def _name(label: object) -> object:
    """Early releases export a label's number in place of its name."""
    return str(label) if type(label) is int else label
