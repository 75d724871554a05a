"""Corpora unlike news sentences: each must be learned."""

import random
import re

import pytest

import tfjoint
from tfjoint import Document, Entity, Relation
from tfjoint.models.span import triples


def marked(source, *relations):
    """`[words|Type]` marks an entity, and may nest; entities are numbered as they close."""
    text, opened, entities = "", [], []
    for part in re.findall(r"\[|\|\w+\]|[^[|]+", source):
        if part == "[":
            opened.append(len(text))
        elif part[0] == "|":
            entities.append(Entity(opened.pop(), len(text), part[1:-1]))
        else:
            text += part
    return Document(text, entities, [Relation(h, t, label) for h, label, t in relations])


HARD = {
    "part of a word": marked("[Acme|Org] is a [Paris|Place]-based firm.", (0, "based_in", 1)),
    "nested": marked("The [Bank of [China|Place]|Org] grew.", (1, "based_in", 0)),
    "two labels": marked(
        "[Ann|Person] founded and runs [Zeta|Org].", (0, "made", 1), (0, "runs", 1)
    ),
    "both ways": marked("[Bo|Person] wed [Cy|Person].", (0, "spouse", 1), (1, "spouse", 0)),
    "two sentences": marked("[Di|Person] is new. She runs [Orb|Org].", (0, "runs", 1)),
    "one word, two types": marked("[Jordan|Person] flew to [Jordan|Place].", (0, "visits", 1)),
    "Chinese": marked("[李明|Person]去了[北京|Place]。", (0, "visits", 1)),
    "Japanese": marked("[田中|Person]さんは[トヨタ|Org]を経営する。", (0, "runs", 1)),
    "Russian": marked("[Анна|Person] посетила [Москву|Place].", (0, "visits", 1)),
    "Spanish": marked("¿[Íñigo|Person] 😀 visitó [A Coruña|Place]?", (0, "visits", 1)),
    "no entities": marked("Nothing is marked here."),
    "no text": marked(""),
}


def f1(model, gold):
    scores = tfjoint.score(gold, model.extract([document.text for document in gold]))
    return scores.entities.micro.f1, scores.relations.micro.f1


@pytest.fixture(scope="module")
def hard_model(small):
    spaced = marked("[Eve |Person]runs [Kite|Org].", (0, "runs", 1))
    return tfjoint.train([*HARD.values(), spaced] * 2, [], epochs=20, **small)


@pytest.mark.parametrize("name", HARD)
def test_hard_annotations_are_learned(hard_model, name):
    (found,) = hard_model.extract([HARD[name].text])
    scores = tfjoint.score([HARD[name]], [found])
    for counts in (scores.entities.micro, scores.relations.micro):
        assert counts.gold == counts.predicted == counts.correct


def test_a_span_with_a_trailing_space_is_learned_without_it(hard_model):
    assert f1(hard_model, [marked("[Eve|Person] runs [Kite|Org].", (0, "runs", 1))]) == (1, 1)


def test_one_document_without_relations(small, tmp_path):
    only = [marked("[Ann|Person] and [Bo|Person] left [Rome|Place] on Monday.")]
    tfjoint.train(only, epochs=10, out=tmp_path / "m.keras", **small)
    assert f1(tfjoint.load(tmp_path / "m.keras"), only) == (1, 0)


def test_relations_in_a_tenth_of_long_documents_and_across_blank_lines(small):
    generator = random.Random(0)

    def document():
        parts, relations = [], []
        for number in range(60):
            verb = "moved.\n\nTo" if number % 10 == 0 else generator.choice(["saw", "drew"])
            person, place = generator.choice(["Ann", "Bo Li"]), generator.choice(["Rome", "Oslo"])
            parts.append(f"[{person}|Person] {verb} [{place}|Place].")
            relations += [(2 * number, "lives_in", 2 * number + 1)] * (number % 10 == 0)
        return marked(" ".join(parts), *relations)

    model = tfjoint.train([document() for _ in range(10)], epochs=4, **small)
    assert not model.spec.schema.blank_lines_split
    assert min(f1(model, [document()])) > 0.95


def test_150_types_with_pairs_taken_a_few_at_a_time(small, monkeypatch):
    monkeypatch.setattr(triples, "_FLOATS_AT_ONCE", 20 * 153**2)
    names = [a + b for a in "BCDFGHJKLMNPRST" for b in "aeiouylrhw"]
    generator = random.Random(0)

    def document():
        a, b, c = (f"[{name}|Type{name}]" for name in generator.sample(names, 3))
        return marked(f"{a} feeds {b} near {c}", (0, "feeds", 1))

    model = tfjoint.train([document() for _ in range(600)], [], epochs=8, **small)
    assert len(model.spec.schema.entity_types) == 150
    assert min(f1(model, [document() for _ in range(100)])) > 0.8
