import random
from dataclasses import replace

import pytest

import tfjoint
from tfjoint import Document, Entity, InputError
from tfjoint.models import extraction, windows
from tfjoint.models.extraction import Extraction

SENTENCE = "Nadia Ferreira works for Brightwater Labs in Lisbon."


def facts(document, shift=0):
    spans = [(e.start + shift, e.end + shift, e.type) for e in document.entities]
    return [*spans, *((spans[r.head], r.type, spans[r.tail]) for r in document.relations)]


def named(document):
    names = [(entity.text, entity.type) for entity in document.entities]
    return names, [(names[r.head][0], r.type, names[r.tail][0]) for r in document.relations]


def scores(document):
    return [item.score for item in (*document.entities, *document.relations)]


@pytest.fixture(scope="module")
def texts():
    return [document.text for document in tfjoint.sample("test")]


def test_the_sample_is_learned(model):
    test = tfjoint.sample("test")
    found = tfjoint.score(test, model.extract([document.text for document in test]))
    assert found.entities.micro.f1 > 0.85
    assert found.relations.micro.f1 > 0.55
    assert ("Nadia Ferreira", "works_for", "Brightwater Labs") in named(
        model.extract([SENTENCE])[0]
    )[1]


@pytest.mark.parametrize("inputs", [[], [""], ["  "], ["Hi"], ["", SENTENCE, " \n", "Hi", ""]])
def test_one_result_for_each_input(model, inputs):
    results = model.extract(inputs)
    assert [result.text for result in results] == inputs
    assert all(result.entities for result in results if result.text == SENTENCE)


def test_a_text_gives_the_same_alone_and_in_any_batch(model, texts, monkeypatch):
    together = model.extract([*texts[:33], SENTENCE * 10])
    monkeypatch.setattr(extraction, "_BATCH_CHARACTERS", 300)
    in_small_batches = model.extract(iter(texts[:33]))
    for text, first, second in zip(texts[:33], together, in_small_batches, strict=False):
        (alone,) = model.extract([text])
        assert facts(alone) == facts(first) == facts(second)
        assert scores(alone) == pytest.approx(scores(first), abs=1e-4)


def test_spacing_around_punctuation_changes_nothing(model):
    a, b = model.extract(["Ann Reyes lives in Rome.\n", "Ann Reyes lives in Rome ."])
    assert named(a) == named(b) != ([], [])
    assert scores(a) == pytest.approx(scores(b), abs=1e-5)


@pytest.mark.parametrize(
    "opening", ["😀 ", "\ufeff", "\r\n\t\xa0", "Zoe\u0308 left. ", "\ud83d ", "\x00", "北京。"]
)
def test_offsets_count_code_points(model, opening):
    (found,) = model.extract([opening + SENTENCE])
    assert "Lisbon" in [found.text[entity.start : entity.end] for entity in found.entities]


def test_the_same_word_twice_is_two_mentions(model):
    (found,) = model.extract(["Ann Reyes moved from Lisbon to Porto, and then back to Lisbon."])
    assert [entity.start for entity in found.entities if entity.text == "Lisbon"] == [21, 55]


def test_abbreviations_do_not_end_the_text_for_relations(model):
    text = "Dr. Lee joined Acme Inc. in St. Louis."
    marked = [Entity(4, 7, "Person"), Entity(15, 24, "Organization"), Entity(28, 37, "Place")]
    (found,) = model.extract([Document(text, marked)], given_entities=True, threshold=0)
    assert {frozenset((r.head, r.tail)) for r in found.relations} == {
        frozenset(pair) for pair in [(0, 1), (0, 2), (1, 2)]
    }


@pytest.mark.parametrize("blank", ["\n\n", "\r\n \r\n"])
def test_sentences_joined_by_blank_lines_give_what_they_give_alone(model, texts, blank):
    texts = texts * 4  # more than one window
    expected, shift = set(), 0
    for alone in model.extract(texts):
        expected.update(facts(alone, shift))
        shift += len(alone.text) + len(blank)
    found = facts(model.extract([blank.join(texts)])[0])
    assert len(found) == len(expected)
    assert set(found) == expected


def test_windows_give_the_answer_of_a_single_pass(model, texts, monkeypatch):
    joined = " ".join(texts * 2)
    long = [joined, "Hi", joined.replace(".", "")]
    answers = []
    for core in (10**6, 1):
        monkeypatch.setattr(windows, "CORE_TOKENS", core)
        fresh = Extraction(model.pipeline)
        answers.append(fresh.all(long, False, 0.05))
    assert 4 * model.radius < len(joined.split()) / 2
    for whole, windowed in zip(*answers, strict=True):
        assert facts(whole) == facts(windowed)
        assert scores(whole) == pytest.approx(scores(windowed), abs=1e-4)


@pytest.mark.parametrize("stop", [".", " and"])
def test_the_last_entity_of_150_000_words_is_found_once(model, stop):
    text = f"Ann Reyes lives in Rome{stop} " * 30_000 + SENTENCE
    (found,) = model.extract([text])
    assert found.entities[-1].text == "Lisbon"
    assert all(a.end <= b.start for a, b in zip(found.entities, found.entities[1:], strict=False))
    assert sum("Rome" in entity.text for entity in found.entities) >= 29_990


def test_a_list_of_names_and_one_huge_word(model):
    generator = random.Random(0)
    people = [e.text for d in tfjoint.sample() for e in d.entities if e.type == "Person"]
    listed, huge = model.extract([", ".join(generator.choices(people, k=2000)), "x" * 100_000])
    assert len(listed.entities) > 1000
    assert len(huge.entities) <= 1


@pytest.mark.parametrize("wrong", [SENTENCE, SENTENCE.encode(), Document(SENTENCE), [None], [1]])
def test_anything_but_a_list_of_texts_is_refused(model, wrong):
    with pytest.raises(InputError, match="xpected a"):
        model.extract(wrong)


def test_an_over_long_text_is_refused_by_its_place(model):
    inputs = [SENTENCE, "a " * 500_001]
    with pytest.raises(InputError, match=r"Text 1: .*1,000,000 characters"):
        model.extract(inputs)
    answered, refused = model.extraction.stream(inputs)
    assert answered.entities and not answered.error
    assert refused.error and not refused.entities


def test_a_higher_threshold_keeps_a_subset(model, texts):
    low, high = (model.extract(texts, threshold=value) for value in (0.01, 0.9))
    assert sum(len(d.relations) for d in low) > sum(len(d.relations) for d in high) > 0
    for many, few in zip(low, high, strict=True):
        kept = [r for r in many.relations if r.score >= 0.9]
        assert few.relations == [replace(r, score=pytest.approx(r.score, abs=1e-5)) for r in kept]
    with pytest.raises(InputError, match="between 0 and 1"):
        model.extract(texts, threshold=50)


def test_annotations_in_the_input_are_ignored_and_ids_kept(model):
    sent = Document(SENTENCE, [Entity(0, 3, "Place")], id="a1", meta={"page": 2})
    found, plain = model.extract([sent, SENTENCE])
    assert (facts(found), found.id, found.meta) == (facts(plain), "a1", {"page": 2})
    assert sent.entities == [Entity(0, 3, "Place", "Nad")]


def test_given_entities_are_kept_as_they_are_typed_and_related(model):
    marked = [Entity(45, 51, "City"), Entity(25, 42), Entity(0, 14, "Person"), Entity(1, 14)]
    _, found = model.extract([Document(""), Document(SENTENCE, marked)], given_entities=True)
    assert [(e.start, e.end, e.type) for e in found.entities] == [
        (45, 51, "City"),
        (25, 42, "Organization"),
        (0, 14, "Person"),
        (1, 14, "Person"),
    ]
    assert (2, "works_for", 1) in [(r.head, r.type, r.tail) for r in found.relations]


def test_given_entities_work_across_windows(model):
    (found,) = model.extract([f"{SENTENCE}\n\n" * 800])
    (again,) = model.extract([found], given_entities=True)
    assert facts(again) == facts(found)


@pytest.mark.parametrize("span", [(0, 999), (-1, 4), (5, 6), (4, 4), (0, 2**40)])
def test_a_given_entity_that_is_no_span_is_refused(model, span):
    with pytest.raises(InputError, match="given entity"):
        model.extract([Document(SENTENCE, [Entity(*span)])], given_entities=True)
