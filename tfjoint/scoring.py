"""The strict end-to-end score.

An entity is right when its offsets and type are. A relation is right when its label, its
direction and both its entities are.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.tables import table_lines

# An entity or a relation: its label, then whatever else must match.
_Item = tuple[Any, ...]


@dataclass(frozen=True)
class Score:
    """Precision, recall and F1, each from 0 to 1."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class CountedScore(Score):
    """A score with the counts that it comes from. A ratio of nothing is 0."""

    gold: int
    predicted: int
    correct: int

    @classmethod
    def from_counts(cls, gold: int, predicted: int, correct: int) -> "CountedScore":
        return cls(
            precision=correct / max(predicted, 1),
            recall=correct / max(gold, 1),
            f1=2 * correct / max(gold + predicted, 1),
            gold=gold,
            predicted=predicted,
            correct=correct,
        )


@dataclass(frozen=True)
class TaskScores:
    """The scores of entities, or of relations.

    Attributes:
        micro: from the counts of all labels together.
        macro: the plain mean of each figure over `classes`.
        classes: one score for each label that is in the gold or the predicted documents.
    """

    micro: CountedScore
    macro: Score
    classes: dict[str, CountedScore]


@dataclass(frozen=True, repr=False)
class Scores:
    """What `score` returns. It prints as a table, on the usual scale of 0 to 100."""

    entities: TaskScores
    relations: TaskScores

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        rows = [*_rows("Entities", self.entities), [], *_rows("Relations", self.relations)]
        lines = table_lines(rows)
        return "\n".join(
            ["Scores are strict: offsets, types and direction must match.", "", *lines]
        )


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Compare two annotations of the same texts, in the same order. Duplicates count once."""
    gold, predicted = _documents(gold, "gold"), _documents(predicted, "predicted")
    if len(gold) != len(predicted):
        raise InputError(
            f"There are {len(gold):,} gold documents but {len(predicted):,} predicted ones. "
            "Give one prediction for each gold document, in the same order."
        )
    entities, relations = _Tally(), _Tally()
    for index, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        where = truth.source or f"document {index}"
        if truth.text != guess.text:
            raise InputError(
                f"{where}: the gold and predicted texts differ {_difference(truth, guess)}. "
                "Give predictions for the same texts, in the same order."
            )
        true_entities, true_relations = distinct_items(truth, where)
        found_entities, found_relations = distinct_items(
            guess, guess.source or f"prediction {index}"
        )
        entities.add(true_entities, found_entities)
        relations.add(true_relations, found_relations)
    return Scores(entities.scores(), relations.scores())


class _Tally:
    """Gold, predicted and correct items, counted by label."""

    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()

    def add(self, gold: set[_Item], predicted: set[_Item]) -> None:
        self.gold.update(item[0] for item in gold)
        self.predicted.update(item[0] for item in predicted)
        self.correct.update(item[0] for item in gold & predicted)

    def scores(self) -> TaskScores:
        counters = self.gold, self.predicted, self.correct
        classes = {
            label: CountedScore.from_counts(*(counter[label] for counter in counters))
            for label in sorted(self.gold | self.predicted)
        }
        micro = CountedScore.from_counts(*(counter.total() for counter in counters))
        averaged = list(classes.values()) or [micro]
        macro = Score(
            precision=fmean(each.precision for each in averaged),
            recall=fmean(each.recall for each in averaged),
            f1=fmean(each.f1 for each in averaged),
        )
        return TaskScores(micro, macro, classes)


def _documents(documents: Iterable[Document], role: str) -> list[Document]:
    if isinstance(documents, Iterable) and not isinstance(documents, str):
        listed = list(documents)
        if all(isinstance(document, Document) for document in listed):
            return listed
    raise InputError(
        f"Expected the {role} documents as a list, such as tfjoint.read or model.extract returns."
    )


def distinct_items(document: Document, where: str) -> tuple[set[_Item], set[_Item]]:
    """A document's entities and relations, in a form that does not depend on their order."""
    for entity in document.entities:
        if not entity.type:
            raise InputError(f"{where}: entity {entity.text!r} has no type to score.")
    entities = dict(enumerate((each.type, each.start, each.end) for each in document.entities))
    try:
        relations = {(r.type, entities[r.head], entities[r.tail]) for r in document.relations}
    except KeyError as missing:
        raise InputError(
            f"{where}: a relation points to entity {missing}, but there are "
            f"{len(entities)} entities. Entity indices start at 0."
        ) from None
    return set(entities.values()), relations


def _difference(gold: Document, predicted: Document) -> str:
    pairs = enumerate(zip(gold.text, predicted.text, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(gold.text), len(predicted.text)))
    return f"from character {at}: {gold.text[at : at + 30]!r} and {predicted.text[at : at + 30]!r}"


def _rows(heading: str, task: TaskScores) -> list[list[str]]:
    named: list[tuple[str, Score]] = [*task.classes.items()]
    named += [("micro average", task.micro), ("macro average", task.macro)]
    rows = [[heading, "Precision", "Recall", "F1", "Gold", "Predicted", "Correct"]]
    for name, each in named:
        cells = [f"{100 * share:.1f}" for share in (each.precision, each.recall, each.f1)]
        if isinstance(each, CountedScore):
            cells += [f"{count:,}" for count in (each.gold, each.predicted, each.correct)]
        rows.append([f"  {name}", *cells])
    return rows
