"""The checks that all formats share, seen through our own JSON Lines."""

import json

import pytest

from tfjoint import Document, Entity, InputError, Relation

TEXT = "Ann left Rome."
ANN, ROME = {"start": 0, "end": 3, "type": "P"}, {"start": 9, "end": 13, "type": "L"}
LEFT = {"head": 0, "tail": 1, "type": "left"}


def record(entities=(ANN, ROME), relations=(LEFT,), text=TEXT, **others):
    return {"text": text, "entities": list(entities), "relations": list(relations), **others}


def test_every_field_is_read(parse):
    result = parse([record([{**ANN, "score": 0.5}, ROME], id="a", url="u", meta={"year": 1})])
    entities = [Entity(0, 3, "P", "Ann", 0.5), Entity(9, 13, "L", "Rome")]
    meta = {"year": 1, "url": "u"}
    assert result.documents == [Document(TEXT, entities, [Relation(0, 1, "left")], "a", None, meta)]
    assert result.documents[0].source.endswith("data, line 1")
    assert not result.notes.counts


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (record([ANN, {**ROME, "end": 99}]), "9 to 99.*at most 14"),
        (record([ANN, {**ROME, "start": -1}]), "-1 to 13"),
        (record([ANN, {**ROME, "end": 2}]), "9 to 2"),
        (record([ANN, {**ROME, "end": 12.5}]), "whole number.*12.5"),
        (record([ANN, {**ROME, "end": True}]), "whole number.*True"),
        (record([ANN, {"start": 9, "end": 13}]), "type must be a name"),
        (record([ANN, "Rome"]), "an object.*'Rome'"),
        (record(relations=[{**LEFT, "tail": 7}]), "'left' points to entity 7"),
        (record(relations=[{**LEFT, "tail": -1}]), "points to entity -1"),
        (record(relations=[{**LEFT, "type": " "}]), "type must be a name"),
        (record(text=5), "must be a string.*5"),
        ({"body": TEXT}, "no text among.*'body'.*--column"),
        ("just a string", "expected an object"),
    ],
)
def test_a_broken_record_is_named_with_its_value(parse, broken, message):
    with pytest.raises(InputError, match=f"data, line 2: .*{message}"):
        parse([record(), broken])


def test_nested_spans_parts_of_words_and_several_labels_on_a_pair_are_kept(parse):
    spans = [(0, 5, "L"), (12, 25, "O"), (20, 25, "L")]
    relations = [(1, 0, "in"), (1, 0, "near"), (0, 1, "in")]
    result = parse(
        [
            record(
                [{"start": start, "end": end, "type": label} for start, end, label in spans],
                [{"head": head, "tail": tail, "type": label} for head, tail, label in relations],
                "Paris-based Bank of China",
            )
        ]
    )
    assert result.entities == [("Paris", "L"), ("Bank of China", "O"), ("China", "L")]
    assert [(r.head, r.tail, r.type) for r in result.documents[0].relations] == relations


def test_strays_are_mended_or_left_out_and_counted(parse):
    entities = [{**ANN, "start": 3, "end": 4}, {**ANN, "end": 4}, ROME, ROME]
    relations = [LEFT, {**LEFT, "head": 1, "tail": 2}, {**LEFT, "head": 1, "tail": 3}]
    result = parse([record(entities, relations)])
    assert result.entities == [("Ann", "P"), ("Rome", "L")]
    assert result.relations == [("Ann", "left", "Rome")]
    kinds = ["only spaces", "trimmed", "repeated entities", "repeated relations", "one end"]
    assert [result.counted(kind) for kind in kinds] == [1] * 5


def test_one_mention_at_odds_with_its_offsets_is_a_stray_but_many_are_an_error(parse):
    sound = record([{**ANN, "text": "Ann"}, {**ROME, "text": "Rome"}])
    odd = record([{**ANN, "text": "Ann"}, {**ROME, "text": "Oslo"}])
    result = parse([sound, odd])
    assert (len(result.entities), result.counted("do not fit")) == (3, 1)
    for records in ([odd], [odd, sound, odd]):
        with pytest.raises(InputError, match=r"line 1: 'Oslo' is marked at 9 to 13.*'Rome'"):
            parse(records)


def test_other_spellings_read_like_the_clean_record(parse):
    clean = parse([record()]).documents
    numbers = [{"start": "0", "end": 3.0, "label": "P"}, {**ROME, "type": "L "}]
    assert parse([record(numbers)]).documents == clean
    assert parse([record([[0, 3, "P"], [9, 13, "L"]])]).documents == clean
    assert parse([{key.title(): value for key, value in record().items()}]).documents == clean


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_and_objects_one_after_another_read_alike(parse, indent):
    lines = parse([record(), record()]).documents
    assert parse(json.dumps([record(), record()], indent=indent)).documents == lines
    assert parse(json.dumps(record(), indent=indent) * 2).documents == lines


def test_a_list_that_is_not_read_as_annotation_is_pointed_out(parse):
    assert parse([{"text": TEXT, "entitys": [ANN]}]).counted("not read as annotation") == 1


def test_offsets_that_could_count_tokens_or_characters_need_the_format(parse):
    ambiguous = [{"text": "Al left", "tokens": ["Al", "left"], "entities": [{**ANN, "end": 2}]}]
    with pytest.raises(InputError, match="--format jsonl"):
        parse(ambiguous)
    assert parse(ambiguous, "jsonl").entities == [("Al", "P")]
    assert parse(ambiguous, "spert").entities == [("Al left", "P")]


def test_half_a_surrogate_pair_is_replaced_and_offsets_stay(parse):
    result = parse([record(text="Ann lef\ud83d Rome.")])
    assert result.texts == ["Ann lef\ufffd Rome."]
    assert (result.entities[1][0], result.counted("surrogate")) == ("Rome", 1)


def test_without_labels_broken_annotation_is_ignored(parse):
    result = parse([{"text": TEXT, "entities": 5, "relations": [LEFT]}], labels=False)
    assert result.documents == [Document(TEXT)]


def test_untyped_entities_are_allowed_on_request(parse):
    assert parse([record([{"start": 0, "end": 3}], [])], untyped=True).entities == [("Ann", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n\n{"text": "b",}\n', "line 3: broken JSON at '}'"),
        ('[{"text": "a"},\n{"text": "b"}', "line 2: broken JSON.*cut short"),
        ('[{"text": "a"} {"text": "b"}]', "line 1: broken JSON"),
        ("{'text': 'a'}", "double quotes"),
        ('{"text": "a", "x": ' + "[" * 200 + "]" * 200 + "}", "deeper than 100"),
        ('{"text": "a", "x": ' + "[" * 100_000 + "}", "deeper than 100"),
        ('{"text": "a", "x": ' + "1" * 100_000 + "}", "too many digits"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_json(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)
