"""The paper's lenient score, as its released code computes it.

A relation is right whatever types were predicted. Spans are folded back into gold units, and an
item is right if any one of its spans or cells is. That holds for "no relation" too.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from tfjoint.adel2017.queries import Labels, Table
from tfjoint.adel2017.votes import vote
from tfjoint.errors import InputError
from tfjoint.scoring import CountedScore
from tfjoint.tables import table_lines


@dataclass(frozen=True, repr=False)
class LenientScores:
    """Scores from 0 to 1 for each label but O and N. It prints on the scale of 0 to 100."""

    entities: dict[str, CountedScore]
    relations: dict[str, CountedScore]

    @classmethod
    def from_counts(cls, counts: np.ndarray, labels: Labels) -> "LenientScores":
        scores = [CountedScore.from_counts(*row) for row in counts.tolist()]
        types = len(labels.entities)
        return cls(
            dict(zip(labels.entities[1:], scores[1:types], strict=True)),
            dict(zip(labels.relations[1:], scores[types + 1 :], strict=True)),
        )

    @property
    def ec(self) -> float:
        """Avg EC: the plain mean of the entity types' F1."""
        return _mean_f1(self.entities)

    @property
    def re(self) -> float:
        """Avg RE: the plain mean of the relation labels' F1."""
        return _mean_f1(self.relations)

    @property
    def avg(self) -> float:
        """Avg EC+RE, or Avg EC where there are no relation labels."""
        return (self.ec + self.re) / 2 if self.relations else self.ec

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "ec": self.ec, "re": self.re, "avg": self.avg}

    def __repr__(self) -> str:
        rows = [["", "Lenient F1", "Gold", "Predicted", "Correct"]]
        for task, name, mean in (self.entities, "EC", self.ec), (self.relations, "RE", self.re):
            for label, each in task.items():
                counts = each.gold, each.predicted, each.correct
                rows.append([f"  {label}", f"{100 * each.f1:.1f}", *(f"{n:,}" for n in counts)])
            rows += [[f"Avg {name}", f"{100 * mean:.1f}"], []] if task else []
        rows.append(["Avg EC+RE", f"{100 * self.avg:.1f}"])
        heading = "Scores are lenient and macro-averaged, by the rules of Adel and Schütze (2017)."
        return "\n".join([heading, "", *table_lines(rows)])


def lenient_score(tables: Iterable[Table]) -> LenientScores:
    """Pools the counts of tables that one call of `fill_tables` or `tables_of` returned."""
    tables = list(tables)
    if not all(isinstance(table, Table) for table in tables):
        raise InputError("Expected tables, such as model.fill_tables(documents) returns.")
    if len({(table.setup, table.labels) for table in tables}) != 1:
        raise InputError("Expected one or more tables, all with the same setup and labels.")
    counts = [count_items(t.units, t.pairs, t.gold, t.predicted, t.labels) for t in tables]
    return LenientScores.from_counts(np.sum(counts, axis=0), tables[0].labels)


def count_items(
    units: np.ndarray, pairs: np.ndarray, gold: np.ndarray, predicted: np.ndarray, labels: Labels
) -> np.ndarray:
    """Gold, predicted and correct items `[labels, 3]`: for the entity labels, then the others."""
    true_types, types = (vote(pairs, a, len(units), labels.entities) for a in (gold, predicted))
    left, right = units[pairs].astype(np.int64).T
    apart = left != right
    unit_pairs = left * (units.max(initial=0) + 1) + right
    return np.concatenate(
        [
            _fold(units, true_types, types, len(labels.entities)),
            _fold(unit_pairs[apart], gold[apart, 1], predicted[apart, 1], len(labels.relations)),
        ]
    )


def _fold(items: np.ndarray, gold: np.ndarray, predicted: np.ndarray, labels: int) -> np.ndarray:
    """An item is right if any of its parts is. Otherwise it takes its first part's label."""
    _, first_parts, item_of_part = np.unique(items, return_index=True, return_inverse=True)
    right = np.bincount(item_of_part, gold == predicted) > 0
    gold = gold[first_parts]
    columns = gold, np.where(right, gold, predicted[first_parts]), gold[right]
    return np.stack([np.bincount(column, minlength=labels) for column in columns], axis=1)


def _mean_f1(scores: dict[str, CountedScore]) -> float:
    return fmean([score.f1 for score in scores.values()] or [0.0])
