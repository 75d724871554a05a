"""The strict end-to-end score.

An entity is right when its offsets and type are. A relation is right when its label, its
direction and both its entities are.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from tfjoint.documents import Document, as_documents, place_of, require_ends, without_types
from tfjoint.errors import InputError
from tfjoint.tables import table_lines

# An entity or a relation: its label, then whatever else must match.
Item = tuple[Any, ...]
Verdict = tuple[float, bool]

STRICT = "Scores are strict: offsets, types and direction must match."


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
        rows = [
            *score_rows("Entities", self.entities),
            [],
            *score_rows("Relations", self.relations),
        ]
        return "\n".join([STRICT, "", *table_lines(rows)])


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Compare two annotations of the same texts, in the same order. Duplicates count once."""
    gold, predicted = as_documents(gold), as_documents(predicted)
    if len(gold) != len(predicted):
        raise InputError(
            f"There are {len(gold):,} gold documents but {len(predicted):,} predicted ones. "
            "Give one prediction for each gold document, in the same order."
        )
    entities, relations = _Tally(), _Tally()
    for index, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        where = place_of(truth, index)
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


def extract_to_score(
    model: Any, gold: list[Document], given_entities: bool = False, threshold: float | None = None
) -> list[Document]:
    """A model's answers for `gold`. One that finds no spans is given them, without their types."""
    if model.pipeline.needs_entities and not given_entities:
        gold, given_entities = without_types(gold), True
    return model.extract(gold, given_entities=given_entities, threshold=threshold)


def verdicts(
    gold: list[Document], predicted: list[Document]
) -> tuple[list[Verdict], list[Verdict]]:
    """Each predicted entity's, and each relation's, confidence and whether it is right.

    An item without a confidence has 1. Duplicates count once, with the highest.
    """
    tasks: tuple[list[Verdict], list[Verdict]] = [], []
    for truth, guess in zip(gold, predicted, strict=True):
        true, found = distinct_items(truth, truth.source), items_of(guess, guess.source)
        stated = [e.score for e in guess.entities], [r.score for r in guess.relations]
        for task, scores in enumerate(stated):
            confidences = [1.0 if each is None else each for each in scores]
            best = dict(sorted(zip(found[task], confidences, strict=True)))
            tasks[task].extend((value, item in true[task]) for item, value in best.items())
    return tasks


def relations_by_threshold(
    gold: list[Document], predicted: list[Document], thresholds: Iterable[float]
) -> list[CountedScore]:
    """The micro score of the predicted relations whose confidence reaches each threshold."""
    total = score(gold, predicted).relations.micro.gold
    found = sorted(verdicts(gold, predicted)[1])
    sides = [value for value, _ in found], [value for value, right in found if right]
    return [
        CountedScore.from_counts(total, *(len(side) - bisect_left(side, cut) for side in sides))
        for cut in thresholds
    ]


class _Tally:
    """Gold, predicted and correct items, counted by label."""

    def __init__(self) -> None:
        self.gold: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.correct: Counter[str] = Counter()

    def add(self, gold: set[Item], predicted: set[Item]) -> None:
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


def distinct_items(document: Document, where: str) -> tuple[set[Item], set[Item]]:
    """A document's entities and relations, in a form that does not depend on their order."""
    entities, relations = items_of(document, where)
    return set(entities), set(relations)


def items_of(document: Document, where: str) -> tuple[list[Item], list[Item]]:
    """Each entity as (type, start, end), and each relation as (label, head, tail)."""
    for entity in document.entities:
        if not entity.type:
            raise InputError(f"{where}: entity {entity.text!r} has no type to score.")
    require_ends(document, where)
    entities = [(each.type, each.start, each.end) for each in document.entities]
    return entities, [(r.type, entities[r.head], entities[r.tail]) for r in document.relations]


def _difference(gold: Document, predicted: Document) -> str:
    pairs = enumerate(zip(gold.text, predicted.text, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(gold.text), len(predicted.text)))
    return f"from character {at}: {gold.text[at : at + 30]!r} and {predicted.text[at : at + 30]!r}"


def score_rows(heading: str, task: TaskScores) -> list[list[str]]:
    named: list[tuple[str, Score]] = [*task.classes.items()]
    named += [("micro average", task.micro), ("macro average", task.macro)]
    rows = [[heading, "Precision", "Recall", "F1", "Gold", "Predicted", "Correct"]]
    for name, each in named:
        cells = [f"{100 * share:.1f}" for share in (each.precision, each.recall, each.f1)]
        if isinstance(each, CountedScore):
            cells += [f"{count:,}" for count in (each.gold, each.predicted, each.correct)]
        rows.append([f"  {name}", *cells])
    return rows
