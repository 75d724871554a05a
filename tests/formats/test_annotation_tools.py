"""Exports of Label Studio, doccano and Prodigy."""

import json

import pytest

from tfjoint import InputError

TEXT = "Ann left Rome."
LEFT = [("Ann", "left", "Rome")]


def region(id, start, end, text, *labels):
    value = {"start": start, "end": end, "text": text, "labels": list(labels)}
    return {"id": id, "type": "labels", "to_name": "text", "value": value}


def link(head="a", tail="b", **others):
    return {"type": "relation", "from_id": head, "to_id": tail, "labels": ["left"], **others}


def task(*results, text=TEXT, **others):
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": list(results)}], **others}


ANN, ROME = region("a", 0, 3, "Ann", "P"), region("b", 9, 13, "Rome", "L")


@pytest.mark.parametrize(
    ("direction", "heads"), [("right", ["Ann"]), ("left", ["Rome"]), ("bi", ["Ann", "Rome"])]
)
def test_label_studio_directions(parse, direction, heads):
    result = parse(json.dumps([task(link(direction=direction), ANN, ROME)]))
    assert [head for head, _, _ in result.relations] == heads


@pytest.mark.parametrize(
    ("text", "start"), [("😀😀 Rome!!", 3), ("😀😀 Rome!!", 5), ("😀😀 Rome", 5), ("a\r\nRome", 2)]
)
def test_label_studio_offsets_are_told_apart_by_the_mention(parse, text, start):
    result = parse([task(region("a", start, start + 4, "Rome", "L"), text=text)])
    assert result.entities == [("Rome", "L")]


def test_label_studio_escapes_line_breaks_in_mentions(parse):
    assert parse([task(region("a", 0, 3, "a\\nb", "L"), text="a\nb")]).entities == [("a\nb", "L")]


def test_label_studio_cancelled_tasks_and_suggestions_are_not_learned(parse):
    suggested = [{"model_version": "tfjoint", "result": [ROME]}]
    tasks = [
        task(ANN, predictions=suggested),
        task(annotations=[{"result": [ROME], "was_cancelled": True}]),
        task(annotations=[], predictions=suggested),
        {"data": {"text": TEXT}, "predictions": [{"result": [ROME]}]},
    ]
    result = parse(tasks)
    assert (result.texts, result.entities) == ([TEXT], [("Ann", "P")])
    kinds = ["cancelled", "not annotated", "suggestions"]
    assert [result.counted(kind) for kind in kinds] == [1, 2, 3]
    assert len(parse(tasks, labels=False).documents) == 4


def test_label_studio_takes_the_ground_truth_or_else_the_latest_annotation(parse):
    late = {"result": [ANN], "updated_at": "2024-02-01"}
    early = {"result": [ROME], "updated_at": "2024-01-01"}
    result = parse([task(annotations=[late, early])])
    assert (result.entities, result.counted("annotations left out")) == ([("Ann", "P")], 1)
    truth = {**early, "ground_truth": True}
    assert parse([task(annotations=[truth, late])]).entities == [("Rome", "L")]


def test_label_studio_strays(parse):
    choice = {"id": "a", "type": "choices", "value": {"choices": ["sure"]}}
    bare = region("c", 4, 8, "left")
    result = parse([task(choice, ANN, ROME, bare, link(), link(tail="c"), link(labels=[]))])
    assert result.relations == LEFT
    assert [result.counted(kind) for kind in ("neither", "no label", "one end")] == [1, 2, 1]
    with pytest.raises(InputError, match="record 1: relation 'left' points to entity 'b'"):
        parse(json.dumps([task(ANN, link())]))


def test_label_studio_text_may_stand_in_any_field(parse):
    data = {"title": "News", "body": TEXT}
    document = parse([task(ANN, data=data)]).documents[0]
    assert (document.text, document.meta) == (TEXT, {"title": "News"})
    with pytest.raises(InputError, match="--column"):
        parse([task(data=data)])
    assert parse([task(data=data)], column="title").texts == ["News"]


def test_label_studio_json_min_and_stored_annotations(parse):
    minimal = parse([{"id": 1, "text": TEXT, "ner": [ANN["value"]], "annotator": 1}])
    assert (minimal.entities, minimal.counted("JSON-MIN")) == ([("Ann", "P")], 1)
    stored = {"id": 5, "result": [ANN, ROME, link()], "task": {"id": 1, "data": {"text": TEXT}}}
    assert parse([stored]).relations == LEFT


def test_doccano_counts_utf16_and_names_entities_by_id(parse):
    entities = [
        {"id": 8, "start_offset": 12, "end_offset": 16, "label": "L"},
        {"id": 7, "start_offset": 0, "end_offset": 3, "label": "P"},
    ]
    relations = [{"id": 1, "from_id": 7, "to_id": 8, "type": "left"}]
    unlabelled = {"id": 1, "text": "Hi", "entities": [], "relations": []}
    text = "Ann 😀 left Rome"
    result = parse([unlabelled, {"text": text, "entities": entities, "relations": relations}])
    assert (result.relations, result.counted("UTF-16")) == (LEFT, 1)
    with pytest.raises(InputError, match="line 1: two entities have the id '8'"):
        parse([{"text": text, "entities": entities[:1] * 2}])


@pytest.mark.parametrize(
    "record",
    [
        {"text": "😀 Rome", "label": [[3, 7, "L"]], "Comments": []},
        {"data": "😀 Rome", "label": [[3, 7, "L"]]},
        {"text": "😀 Rome", "labels": [[3, 7, "L"]]},
        {"text": "😀 Rome", "annotations": [{"start_offset": 3, "end_offset": 7, "label": "L"}]},
    ],
)
def test_doccano_spans_of_every_release(parse, record):
    result = parse([record])
    assert (result.entities, result.documents[0].meta) == ([("Rome", "L")], None)


def test_prodigy_learns_accepted_tasks_only(parse):
    ann, rome = {"start": 0, "end": 3, "label": "P"}, {"start": 9, "end": 13, "label": "L"}
    token = {"start": 4, "end": 8, "label": None}
    relations = [
        {"head": 0, "child": 2, "head_span": ann, "child_span": rome, "label": "left"},
        {"head": 0, "child": 1, "head_span": ann, "child_span": token, "label": "does"},
    ]
    example = {"text": TEXT, "spans": [ann], "relations": relations, "_task_hash": 1}
    tasks = [{**example, "answer": answer} for answer in ("reject", "accept", "ignore")]
    result = parse(tasks)
    assert (result.entities, result.relations) == ([("Ann", "P"), ("Rome", "L")], LEFT)
    assert [result.counted(kind) for kind in ("tasks skipped", "no label", "one end")] == [2, 1, 1]
    assert len(parse(tasks, labels=False).documents) == 3
