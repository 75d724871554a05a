"""The three setups: which spans of a sentence are paired, and the right answer to each pair."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfjoint.adel2017.units import Sentence
from tfjoint.errors import InputError

SETUPS = 1, 2, 3


class Labels(NamedTuple):
    """Label names by number. Number 0 is O for entities and N for relations: none."""

    entities: tuple[str, ...] = ("O",)
    relations: tuple[str, ...] = ("N",)

    def with_those_of(self, sentences: Iterable[Sentence]) -> "Labels":
        types: set[str] = set()
        relations: set[str] = set()
        for sentence in sentences:
            types.update(unit.type for unit in sentence.units if unit.type)
            relations.update(sentence.relations.values())
        return Labels(
            (*self.entities, *sorted(types.difference(self.entities[1:]))),
            (*self.relations, *sorted(relations.difference(self.relations[1:]))),
        )


@dataclass(frozen=True, eq=False)
class Table:
    """The queries of one sentence, with their right answers and a model's.

    Attributes:
        spans: `[spans, 2]`, the first and last token of each.
        units: `[spans]`, the number of the unit that each span lies in.
        pairs: `[queries, 2]`, two span numbers. A span with no partner is paired with itself.
        gold, predicted: `[queries, 3]`, the numbers in `labels` of (type, relation, type).
    """

    words: list[str]
    setup: int
    labels: Labels
    spans: np.ndarray
    units: np.ndarray
    pairs: np.ndarray
    gold: np.ndarray
    predicted: np.ndarray

    def subsampled(self, share: float, chance: np.random.Generator) -> "Table":
        """Keeps `share` of the queries between two O spans, and all the others."""
        kept = self.gold.any(axis=1) | (chance.random(len(self.pairs)) < share)
        return replace(
            self, pairs=self.pairs[kept], gold=self.gold[kept], predicted=self.predicted[kept]
        )


def make_table(sentence: Sentence, setup: int, labels: Labels) -> Table:
    """The table before any model has filled it: every prediction is O or N.

    Setup 1 pairs entities in both orders, and a relation holds only from its head to its tail.
    Setup 2 pairs all units, and setup 3 all tokens, left to right and without direction.
    """
    if setup not in SETUPS:
        raise InputError(f"There is no setup {setup!r}. Choose from: 1, 2, 3.")
    types = np.array(
        [labels.entities.index(unit.type, 1) if unit.type else 0 for unit in sentence.units], int
    )
    spans = np.array([unit[:2] for unit in sentence.units], int).reshape(-1, 2)
    units = np.arange(len(spans))
    if setup == 1:
        spans, units = spans[types > 0], units[types > 0]
    elif setup == 3:
        units = units.repeat(spans[:, 1] - spans[:, 0] + 1)
        spans = np.arange(len(units))[:, None].repeat(2, axis=1)

    relations = np.zeros((len(types), len(types)), int)
    for ends, label in sorted(sentence.relations.items(), reverse=True):  # left to right wins
        relations[ends if setup == 1 else tuple(sorted(ends))] = labels.relations.index(label, 1)
    asked = ~np.eye(len(spans), dtype=bool) | (len(spans) == 1)
    pairs = np.argwhere(asked if setup == 1 else np.triu(asked))
    left, right = units[pairs].T
    gold = np.stack([types[left], relations[left, right], types[right]], axis=1)
    return Table(sentence.words, setup, labels, spans, units, pairs, gold, np.zeros_like(gold))
