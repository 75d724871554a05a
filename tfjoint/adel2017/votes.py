"""A span is typed once in every query that holds it. The majority settles its type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tfjoint.adel2017.queries import Table

_WINNERS_OF_TIES = "Loc", "Peop", "Org", "Other"


def tie_breaks(types: Sequence[str]) -> np.ndarray:
    """A fraction of a vote for each type: the paper's order, then other types, then O."""
    known = len(_WINNERS_OF_TIES)
    ranks = [
        _WINNERS_OF_TIES.index(name) if name in _WINNERS_OF_TIES else known + number
        for number, name in enumerate(types[1:])
    ]
    return 1 / (2 + np.array([known + len(types), *ranks], np.float32))


def count_votes(pairs: np.ndarray, answers: np.ndarray, spans: int, types: int) -> np.ndarray:
    """`[spans, types]`: how often `answers` give each span each type, in either slot."""
    ballots = (pairs * types + answers[:, ::2]).ravel()
    return np.bincount(ballots, minlength=spans * types).reshape(spans, types)


def vote(pairs: np.ndarray, answers: np.ndarray, spans: int, types: Sequence[str]) -> np.ndarray:
    return (count_votes(pairs, answers, spans, len(types)) + tie_breaks(types)).argmax(axis=1)


@dataclass(frozen=True, repr=False)
class Disagreement:
    """Out of `spans` in all, each one whose vote was split has its share in `dissent`."""

    spans: int
    dissent: tuple[float, ...]

    def __repr__(self) -> str:
        if not self.dissent:
            return f"The votes on all {self.spans:,} spans are unanimous."
        return (
            f"The votes on {len(self.dissent):,} of {self.spans:,} spans "
            f"({len(self.dissent) / self.spans:.2%}) are not unanimous. Their share of dissent is "
            f"{min(self.dissent):.0%} to {max(self.dissent):.0%}, "
            f"median {np.median(self.dissent):.0%}."
        )


def disagreement(tables: Iterable[Table]) -> Disagreement:
    """How often a span's queries give it different types. Spans voted O count too."""
    spans, dissent = 0, []
    for table in tables:
        types = len(table.labels.entities)
        votes = count_votes(table.pairs, table.predicted, len(table.spans), types)
        total, majority = votes.sum(axis=1), votes.max(axis=1)
        split = majority < total
        spans += len(votes)
        dissent += (1 - majority[split] / total[split]).tolist()
    return Disagreement(spans, tuple(dissent))
