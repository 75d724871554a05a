import itertools

import pytest

from tfjoint import Document, Entity, InputError, Relation
from tfjoint.alignment import Arrow, Mention, align_all
from tfjoint.documents import MAX_CHARACTERS
from tfjoint.notes import Notes

TEXT = "Ann joined the Paris-based Bank of China."
ANN, PARIS = (0, 3, "Person"), (15, 20, "Place")
BANK, CHINA = (27, 40, "Org"), (35, 40, "Place")


def aligned(entities, relations=(), text=TEXT):
    notes = Notes()
    document = Document(text, [Entity(*e) for e in entities], [Relation(*r) for r in relations])
    return align_all([document], notes)[0], notes


def test_mentions_are_sorted_and_links_keep_their_direction():
    document, notes = aligned([CHINA, BANK, PARIS, ANN], [(3, 1, "works"), (1, 2, "based")])
    assert document.words == [
        "Ann",
        "joined",
        "the",
        "Paris",
        "-",
        "based",
        *TEXT[27:-1].split(),
        ".",
    ]
    assert document.mentions == [
        Mention(0, 0, "Person", True),
        Mention(3, 3, "Place", True),
        Mention(6, 8, "Org", True),
        Mention(8, 8, "Place", True),
    ]
    assert document.links == {(0, 2): {Arrow("works", True)}, (1, 2): {Arrow("based", False)}}
    assert [document.gap(0, 1), document.gap(2, 3)] == [2, -1]
    assert notes.lines() == []


def test_every_span_gets_the_tokens_that_it_touches():
    text, tokens = " ab,c  de ", [(1, 3), (3, 4), (4, 5), (7, 9)]
    for start, end in itertools.combinations(range(len(text) + 1), 2):
        touched = [i for i, (a, b) in enumerate(tokens) if set(range(a, b)) & {*range(start, end)}]
        document, notes = aligned([(start, end, "X")], text=text)
        if touched:
            exact = (start, end) == (tokens[touched[0]][0], tokens[touched[-1]][1])
            assert document.mentions == [Mention(touched[0], touched[-1], "X", exact)]
            kinds = [] if exact else ["entities moved to the nearest token boundaries"]
        else:
            assert document.mentions == []
            kinds = ["entities left out: only whitespace"]
        assert list(notes.counts) == kinds


def test_one_pair_holds_several_labels_and_both_directions():
    document, _ = aligned([ANN, BANK], [(0, 1, "works"), (0, 1, "owns"), (1, 0, "owns")])
    assert document.links == {(0, 1): {("works", True), ("owns", True), ("owns", False)}}


def test_duplicates_count_once():
    document, notes = aligned([ANN, BANK, ANN], [(0, 1, "works"), (2, 1, "works")])
    assert (len(document.mentions), document.entity_count, document.relation_count) == (2, 2, 1)
    assert notes.lines() == []


def test_a_second_type_on_a_span_is_left_out_but_still_counts_as_gold():
    document, notes = aligned([CHINA, (35, 40, "Org")])
    assert (document.mentions, document.entity_count) == ([Mention(8, 8, "Place", True)], 2)
    assert notes.lines() == [
        "1 entity left out: its tokens already have another type (first: document 0, 'China')"
    ]


@pytest.mark.parametrize("tail", [ANN, (0, 2, "Person"), (3, 4, "Person")])
def test_a_relation_needs_two_separate_mentions(tail):
    document, notes = aligned([ANN, tail], [(0, 1, "knows")])
    assert (document.links, document.relation_count) == ({}, 1)
    assert notes.counts["relations left out: their ends are not two separate mentions"] == 1


def test_blank_lines_number_the_paragraphs():
    document, _ = aligned([(0, 1, "X"), (2, 3, "X"), (5, 6, "X")], text="a\nb\n\nc")
    assert document.paragraphs == [0, 0, 1]
    assert [document.crosses_blank_line(0, 1), document.crosses_blank_line(1, 2)] == [False, True]


def test_a_document_is_named_by_its_source_or_its_index():
    corpus = align_all([Document("a", source="a.jsonl:4"), Document("")], Notes())
    assert [document.where for document in corpus] == ["a.jsonl:4", "document 1"]


@pytest.mark.parametrize(
    ("entities", "relations", "message"),
    [
        ([(35, 42, "X")], [], "entity 35:42 is not a span of this text, which has 41 characters"),
        ([(-1, 3, "X")], [], "entity -1:3 is not a span"),
        ([(3, 3, "X")], [], "entity 3:3 is not a span"),
        ([(0, 3)], [], "entity 'Ann' has no type"),
        ([ANN], [(0, 1, "r")], "relation 'r' points to entity 1, but there are 1 entities"),
        ([ANN], [(-1, 0, "r")], "relation 'r' points to entity -1"),
    ],
)
def test_unsound_annotations_are_refused(entities, relations, message):
    with pytest.raises(InputError, match=f"document 0: {message}"):
        aligned(entities, relations)


def test_the_length_limit():
    assert len(aligned([], text="a" * MAX_CHARACTERS)[0].words) == 1
    with pytest.raises(InputError, match="1,000,001 characters and the limit is 1,000,000"):
        aligned([], text="a" * (MAX_CHARACTERS + 1))


@pytest.mark.parametrize("wrong", [TEXT, [TEXT], Document(TEXT), [{"text": TEXT}]])
def test_anything_but_documents_is_refused(wrong):
    with pytest.raises(InputError, match="Expected a list of documents"):
        align_all(wrong, Notes())


def test_a_path_in_place_of_documents_is_refused(tmp_path):
    with pytest.raises(InputError, match="Expected a list of documents"):
        align_all(tmp_path, Notes())


def test_an_iterator_of_documents_is_not_lost():
    assert len(align_all(iter([Document(TEXT)]), Notes())) == 1


def test_an_exact_entity_is_preferred_to_one_that_was_moved_onto_its_tokens():
    document, _ = aligned([(35, 39, "Person"), CHINA])
    assert document.mentions == [Mention(8, 8, "Place", True)]
