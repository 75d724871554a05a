from dataclasses import replace

import pytest

from tfjoint import InputError
from tfjoint.alignment import Aligned, Arrow, Mention
from tfjoint.notes import Notes
from tfjoint.schema import MAX_ENTITY_TYPES, MAX_NEIGHBOURS, MAX_REACH, MAX_WIDTH, Schema

TO, FROM, OWNS = Arrow("r", True), Arrow("r", False), Arrow("owns", True)


def document(spans, links=None, blank_line_before=None):
    """Spans are (first, last) or (first, last, type); links map a pair to its arrows."""
    mentions = [Mention(first, last, "".join(label) or "A", True) for first, last, *label in spans]
    length = max((mention.last for mention in mentions), default=0) + 1
    paragraphs = [int(index >= (blank_line_before or length)) for index in range(length)]
    links = {pair: set(arrows) for pair, arrows in (links or {}).items()}
    relations = sum(map(len, links.values()))
    return Aligned("here", ["x"] * length, paragraphs, mentions, links, len(spans), relations)


def pair(gap, arrows=(TO,), **more):
    return document([(0, 0), (gap + 1, gap + 1)], {(0, 1): arrows}, **more)


def restricted(schema, each):
    notes = Notes()
    schema.restrict(each, notes)
    return {kind.replace(" out of the model's reach", ""): n for kind, n in notes.counts.items()}


def test_labels_and_limits_come_from_the_corpus_with_a_margin():
    corpus = [document([(0, 2, "B"), (4, 4), (8, 8)], {(0, 2): [TO]})]
    assert Schema.learn(corpus) == Schema(
        entity_types=("A", "B"),
        relation_classes=((), (FROM,), (TO,)),
        width=3 + 2,
        reach=5 + 8,
        neighbours=2 + 2,
        nested=False,
        crossing=False,
        blank_lines_split=True,
    )


def test_each_set_of_labels_on_a_pair_is_one_class():
    schema = Schema.learn([pair(0, [TO, OWNS]), pair(0, [TO, FROM])])
    singles = {(Arrow(label, way),) for label in ("owns", "r") for way in (False, True)}
    assert set(schema.relation_classes[1:]) == {*singles, (OWNS, TO), (FROM, TO)}
    assert schema.relation_types == ("owns", "r")


def test_without_relations_no_pairs_are_made():
    schema = Schema.learn([document([(0, 0), (2, 2)])])
    assert (schema.relation_classes, schema.reach, schema.neighbours) == (((),), 0, 0)


@pytest.mark.parametrize(
    ("spans", "nested", "crossing"),
    [
        ([(0, 1), (2, 3)], False, False),
        ([(0, 0), (0, 2)], True, False),
        ([(0, 2), (2, 2)], True, False),
        ([(0, 1), (1, 2)], False, True),
        ([(0, 3), (1, 1), (3, 4)], True, True),
    ],
)
def test_overlaps(spans, nested, crossing):
    schema = Schema.learn([document(spans)])
    assert (schema.nested, schema.crossing) == (nested, crossing)


def test_a_relation_across_a_blank_line_turns_splitting_off():
    assert not Schema.learn([pair(1, blank_line_before=1)]).blank_lines_split
    assert Schema.learn([document([(0, 0), (2, 2)], blank_line_before=1)]).blank_lines_split


def test_an_outlier_beyond_a_limit_does_not_stretch_the_schema():
    usual, outliers = pair(3), [pair(MAX_REACH + 1), document([(0, MAX_WIDTH)])]
    assert Schema.learn([usual, *outliers]) == Schema.learn([usual])


def test_margins_stop_at_the_limits():
    crowd = document([(i, i) for i in range(MAX_NEIGHBOURS + 1)], {(0, MAX_NEIGHBOURS): [TO]})
    schema = Schema.learn([pair(MAX_REACH), document([(0, MAX_WIDTH - 1)]), crowd])
    assert (schema.width, schema.reach, schema.neighbours) == (MAX_WIDTH, MAX_REACH, MAX_NEIGHBOURS)


def test_a_base_keeps_its_numbers_and_its_limits():
    base = Schema.learn([document([(0, 6, "Z"), (1, 1, "Z")]), pair(30, blank_line_before=1)])
    schema = Schema.learn([document([(0, 0, "B"), (1, 1)], {(0, 1): [OWNS]})], base)
    classes = (*base.relation_classes, (Arrow("owns", False),), (OWNS,))
    assert schema == replace(base, entity_types=("A", "Z", "B"), relation_classes=classes)
    assert Schema.learn([document([])], base) == base


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([document([])], "none of the 1 documents has an entity"),
        (
            [document([(0, 0, str(n))]) for n in range(MAX_ENTITY_TYPES + 1)],
            "1,001 entity types; the limit is 1,000",
        ),
        ([pair(0, [Arrow(str(n), True)]) for n in range(600)], "directed relation labels"),
    ],
)
def test_a_corpus_that_cannot_be_learned(corpus, message):
    with pytest.raises(InputError, match=message):
        Schema.learn(corpus)


SMALL = Schema(("A",), ((), (FROM,), (TO,)), 2, 3, 2, False, False, True)
IN_A_ROW = [(0, 0), (1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize(
    "each", [document([(0, 1)]), pair(3), document(IN_A_ROW, {(0, 2): [FROM]})]
)
def test_what_stands_at_a_limit_is_kept(each):
    before = replace(each)
    assert restricted(SMALL, each) == {}
    assert each == before


@pytest.mark.parametrize(
    ("each", "problem"),
    [
        (document([(0, 0, "B")]), "the model has no type 'B'"),
        (document([(0, 2)]), "longer than 2 tokens"),
        (document([(0, 1)], blank_line_before=1), "they span a blank line"),
    ],
)
def test_entities_out_of_reach(each, problem):
    assert restricted(SMALL, each) == {f"entities: {problem}": 1}
    assert each.mentions == []


@pytest.mark.parametrize(
    ("each", "problem"),
    [
        (pair(0, [OWNS]), "the model has no label 'owns'"),
        (pair(4), "more than 3 tokens apart"),
        (document(IN_A_ROW, {(0, 3): [TO]}), "more than 2 entities apart"),
        (pair(1, blank_line_before=1), "they cross a blank line"),
    ],
)
def test_relations_out_of_reach(each, problem):
    assert restricted(SMALL, each) == {f"relations: {problem}": 1}
    assert each.links == {}


def test_links_are_renumbered_when_an_entity_goes():
    each = document([(0, 0), (1, 1, "B"), (2, 2), (3, 3)], {(0, 1): [TO, FROM], (0, 3): [TO]})
    assert restricted(SMALL, each)["relations: so is one of their entities"] == 2
    assert [mention.first for mention in each.mentions] == [0, 2, 3]
    assert each.links == {(0, 2): {TO}}


@pytest.mark.parametrize("spans", [[(0, 1), (1, 1)], [(0, 1), (1, 2)]])
def test_a_flat_schema_cannot_hold_both_of_two_overlapping_entities(spans):
    each = document(spans)
    restricted(SMALL, each)
    assert len(each.mentions) == 1


def test_a_known_label_stays_when_its_pair_also_has_an_unknown_one():
    each = pair(0, [TO, OWNS])
    restricted(SMALL, each)
    assert each.links == {(0, 1): {TO}}
