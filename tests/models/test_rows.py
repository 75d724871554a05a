import numpy as np
import pytest

import tfjoint
from tfjoint import Document, Entity, Relation
from tfjoint.alignment import align_all
from tfjoint.models.datasets import split_evenly
from tfjoint.models.rows import make_rows
from tfjoint.models.span.augment import Augmenter
from tfjoint.models.span.settings import SpanSettings
from tfjoint.notes import Notes
from tfjoint.schema import Schema


def rows_of(documents):
    corpus = align_all(documents, Notes())
    return make_rows(corpus, Schema.learn(corpus))


@pytest.mark.parametrize("seed", range(5))
def test_each_annotation_of_a_long_text_is_scored_in_exactly_one_row(seed):
    generator = np.random.default_rng(seed)
    firsts = np.sort(generator.choice(1990, 400, replace=False))
    spans = [(first, first + generator.integers(6)) for first in firsts.tolist()]
    links = {(i, i + generator.integers(1, 5)) for i in generator.integers(390, size=200).tolist()}
    document = Document(
        " ".join(f"{n:04}" for n in range(2000)),
        [Entity(5 * first, 5 * last + 4, "T") for first, last in spans],
        [Relation(left, right, "r") for left, right in links],
    )
    rows, _ = rows_of([document])
    mentions, pairs = [], []
    for row in rows:
        places = [tuple(row.words[mention[:2]] - 1) for mention in row.mentions]
        owned = [row.scored[0] <= mention[0] < row.scored[1] for mention in row.mentions]
        mentions += [place for place, own in zip(places, owned, strict=True) if own]
        pairs += [(places[left], places[right]) for left, right, _ in row.links if owned[left]]
    assert len(rows) > 5
    assert mentions == spans
    assert pairs == sorted((spans[left], spans[right]) for left, right in links)
    assert np.sum([row.scored[2:] for row in rows], axis=0).tolist() == [400, len(links)]


def test_augmented_rows_keep_every_label_on_a_name_of_its_type():
    rows, words = rows_of(tfjoint.sample("dev"))

    def names(some):
        return [(kind, *r.words[a : b + 1]) for r in some for a, b, kind, _ in r.mentions]

    def triples(some):
        return sorted((r.mentions[a, 2], c, r.mentions[b, 2]) for r in some for a, b, c in r.links)

    augmenter = Augmenter(
        rows, words, SpanSettings(swap_entities=0.9, join_sentences=0.5, unrelated_parts=0.0)
    )
    varied = augmenter.shuffled(2, np.random.default_rng(0))
    assert len(varied) < 1.5 * len(rows)
    assert set(names(varied)) <= set(names(rows))
    assert sorted(names(varied)) != sorted(names(rows * 2))
    assert triples(varied) == triples(rows * 2)


@pytest.mark.parametrize("seed", range(3))
def test_an_unrelated_part_holds_whole_mentions_and_no_two_that_are_related(seed):
    generator, text, parts = np.random.default_rng(seed), " ".join(f"{n:04}" for n in range(30)), 0
    settings = SpanSettings(swap_entities=0.0, join_sentences=0.0, unrelated_parts=0.9)
    for _ in range(30):
        firsts = np.sort(generator.choice(27, 7, replace=False)).tolist()
        spans = [(first, first + int(generator.integers(4))) for first in firsts]
        links = [sorted(generator.choice(7, 2, replace=False).tolist()) for _ in range(2)]
        entities = [Entity(5 * first, 5 * last + 4, "T") for first, last in spans]
        rows, words = rows_of([Document(text, entities, [Relation(*ends, "r") for ends in links])])
        for row in Augmenter(rows, words, settings).shuffled(3, generator):
            if row is not rows[0]:
                parts += 1
                tokens = set((row.words - 1).tolist())
                touched = [(a, b) for a, b in spans if tokens & set(range(a, b + 1))]
                assert [tuple(row.words[mention[:2]] - 1) for mention in row.mentions] == touched
                assert len(touched) >= 2 and not len(row.links)
                assert not any(spans[a] in touched and spans[b] in touched for a, b in links)
    assert parts > 20


@pytest.mark.parametrize("steps", [1, 7, 79, 80])
def test_an_epoch_has_exactly_its_steps_and_every_row(steps):
    rows, _ = rows_of(tfjoint.sample("dev"))
    groups = list(split_evenly(rows, steps))
    assert len(groups) == steps and all(groups)
    assert [id(row) for group in groups for row in group] == list(map(id, rows))
