"""Label Studio's JSON, and its JSON-MIN, which has no relations.

[{"id": 1, "data": {"text": "..."}, "annotations": [{"result": [
  {"id": "a", "type": "labels", "value": {"start": 0, "end": 3, "text": "Ann", "labels": ["P"]}},
  {"type": "relation", "from_id": "a", "to_id": "b", "direction": "right", "labels": ["in"]}]}]}]
"""

from typing import Any

from tfjoint.documents import Document, Entity, Relation
from tfjoint.errors import InputError
from tfjoint.formats.draft import Draft, Reading
from tfjoint.formats.fields import Record, first_item, listed, mapping, other_fields, shown, wrong
from tfjoint.formats.offsets import LINE_END_AS_ONE, UTF16
from tfjoint.notes import Notes

MODEL_VERSION = "tfjoint"

_JSON_MIN_BOOKKEEPING = frozenset(
    {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
)


def recognises(record: Record) -> bool:
    if isinstance(record.get("data"), dict):
        return "text" not in record
    json_min = "lead_time" in record and "annotation_id" in record
    return json_min or _is_stored_annotation(record) or bool(_min_fields(record))


def parse(record: Record, where: str, reading: Reading) -> Document | None:
    task = _as_task(record, where, reading)
    results = _results(task, where, reading) if reading.labels else []
    if results is None:
        return None
    data = mapping(task.get("data"), "data", where)
    spans = [result for result in results if result.get("type") == "labels"]
    field = _text_field(data, spans, where, reading)
    own = {"meta": task["meta"], **data} if task.get("meta") else data
    meta = other_fields(own, {field, "document_id", "tokens"}, where)
    draft = Draft(data[field], where, reading, data.get("document_id", task.get("id")), meta)
    draft.keep_tokens(data.get("tokens"))
    target = field if any(span.get("to_name") == field for span in spans) else _target(spans)
    for result in results:
        key = str(result["id"]) if "id" in result else None
        if result.get("type") == "relation":
            _add_relation(result, draft)
        elif result.get("type") != "labels":
            draft.leave_out(key, "results left out: neither a span of text nor a relation")
        elif result.get("to_name") != target:
            draft.leave_out(key, "spans left out: marked in a second text of the task")
        else:
            _add_span(key, result, draft)
    return draft.finish([UTF16, LINE_END_AS_ONE])


def _is_stored_annotation(record: Record) -> bool:
    return "result" in record and isinstance(record.get("task"), dict)


def _min_fields(record: Record) -> list[str]:
    """The fields that hold spans in JSON-MIN, which are named after the project's tags."""
    return [
        field
        for field, value in record.items()
        if isinstance(span := first_item(value), dict) and {"start", "labels"} <= span.keys()
    ]


def _as_task(record: Record, where: str, reading: Reading) -> Record:
    """Bring the other two layouts into that of a full export."""
    if _is_stored_annotation(record):  # cloud storage gets one annotation a file
        return {**record["task"], "annotations": [record]}
    if isinstance(record.get("data"), dict):
        return record
    fields = _min_fields(record)
    result = [
        {"type": "labels", "value": value}
        for field in (fields if reading.labels else [])
        for value in listed(record[field], field, where)
    ]
    if result:
        reading.notes.add("tasks read from JSON-MIN, which has no relations: export JSON", where)
    not_data = _JSON_MIN_BOOKKEEPING.union(fields)
    return {
        "id": record.get("id"),
        "data": {key: value for key, value in record.items() if key not in not_data},
        "annotations": [{"result": result}] if result or record.get("annotation_id") else [],
    }


def _results(task: Record, where: str, reading: Reading) -> list[Record] | None:
    """What the task's annotation marks, or None if there is none to learn from."""
    note = reading.notes.add
    annotations = listed(task.get("annotations", task.get("completions")), "annotations", where)
    predictions = listed(task.get("predictions"), "predictions", where, of=object)
    first = first_item(predictions)
    # An export always lists annotations, so this is our own file on its way to be imported.
    ours = isinstance(first, dict) and first.get("model_version") == MODEL_VERSION
    if ours and "annotations" not in task:
        results = listed(first.get("result"), "result", where)
        if results:
            note("tasks read from tfjoint's own predictions, uncorrected", where)
        return results
    if predictions:
        note("model suggestions left out", where, len(predictions))
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    if not done:
        note(f"tasks skipped: {'cancelled' if annotations else 'not annotated'}", where)
        return None
    if len(annotations) > 1:
        kind = "annotations left out: the task's ground truth, or else its latest, was read"
        note(kind, where, len(annotations) - 1)
    return listed(max(reversed(done), key=_standing).get("result"), "result", where)


def _standing(annotation: Record) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _target(spans: list[Record]) -> Any:
    return spans[0].get("to_name") if spans else None


def _text_field(data: Record, spans: list[Record], where: str, reading: Reading) -> str:
    """An export names the tag that showed the text, but not the field that the tag read."""
    fields = [key for key, value in data.items() if isinstance(value, str) and key != "document_id"]
    if not fields:
        raise InputError(f"{where}: the task's data holds no text: {shown(data)}.")
    if reading.column:
        fields = [field for field in fields if field == reading.column]
    elif len(fields) > 1:
        quotes = [mapping(span.get("value"), "value", where).get("text") for span in spans]
        quotes = [quote for quote in quotes if isinstance(quote, str)]
        ranks = {
            field: (
                sum(quote in data[field] for quote in quotes),
                field == _target(spans),
                field.lower() == "text",
            )
            for field in fields
        }
        best = max(ranks.values())
        fields = [field for field in fields if ranks[field] == best]
    if len(fields) != 1:
        raise InputError(
            f"{where}: cannot tell which field of the task's data is the text: {shown(data)}. "
            "Name it with --column."
        )
    return fields[0]


def _add_span(key: str | None, result: Record, draft: Draft) -> None:
    value = mapping(result.get("value"), "value", draft.where)
    labels = listed(value.get("labels"), "labels", draft.where, of=str)
    if not labels and not draft.reading.untyped:
        draft.leave_out(key, "spans left out: no label")
        return
    start, end, quote = value.get("start"), value.get("end"), value.get("text")
    for label in labels or [None]:
        further = draft.has_entity(key)
        if further:
            draft.note("further labels of a span read as entities of their own")
        draft.entity(None if further else key, start, end, label, quote, result.get("score"))


def _add_relation(result: Record, draft: Draft) -> None:
    pair = str(result.get("from_id")), str(result.get("to_id"))
    direction = str(result.get("direction") or "right").lower()
    pairs = {"right": [pair], "left": [pair[::-1]], "bi": [pair, pair[::-1]]}.get(direction)
    if pairs is None:
        raise wrong(draft.where, "a relation's direction", "right, left or bi", direction)
    labels = listed(result.get("labels"), "labels", draft.where, of=str)
    if not labels:
        draft.note("relations left out: no label")
    elif direction == "bi":
        draft.note("two-way relations read as one in each direction")
    for label in labels:
        for head, tail in pairs:
            draft.relation(head, tail, label, result.get("score"))


def to_record(document: Document, where: str, notes: Notes) -> Record:
    """A task to import. What a model found is a prediction, so it is not taken for finished."""
    data = {
        "text": document.text,
        "document_id": document.id,
        "tokens": document.tokens,
        "meta": document.meta,
    }
    task: Record = {"data": {key: value for key, value in data.items() if value is not None}}
    result = [_span_result(index, entity) for index, entity in enumerate(document.entities)]
    links = _relation_results(document.relations)
    if len({(one.head, one.tail, one.score) for one in document.relations}) > len(links):
        notes.add("documents in which a pair's labels all got the first one's score", where)
    result += links
    if result and not any("score" in item for item in result):
        return {**task, "annotations": [{"result": result}]}
    return {**task, "predictions": [{"model_version": MODEL_VERSION, "result": result}]}


def _span_result(index: int, entity: Entity) -> Record:
    labels = [entity.type] if entity.type else []
    value = {"start": entity.start, "end": entity.end, "text": entity.text, "labels": labels}
    result = {"id": f"e{index}", "from_name": "label", "to_name": "text", "type": "labels"}
    return _scored({**result, "value": value}, entity.score)


def _relation_results(relations: list[Relation]) -> list[Record]:
    """The editor keeps one relation per pair of regions, so a pair's labels go together."""
    results: dict[tuple[int, int], Record] = {}
    for relation in relations:
        ends = {"from_id": f"e{relation.head}", "to_id": f"e{relation.tail}"}
        result: Record = {"type": "relation", **ends, "direction": "right", "labels": []}
        result = results.setdefault((relation.head, relation.tail), _scored(result, relation.score))
        result["labels"].append(relation.type)
    return list(results.values())


def _scored(result: Record, score: float | None) -> Record:
    return result if score is None else {**result, "score": score}
