"""How far confidences are from the share of answers that are right."""

from collections import defaultdict

from tfjoint.documents import Document
from tfjoint.scoring import verdicts

BINS = 10


def calibration_errors(gold: list[Document], predicted: list[Document]) -> dict[str, float | None]:
    """The expected calibration error of the entities and of the relations; None without any.

    Answers are put in ten bins of confidence. The error is the gap between a bin's mean confidence
    and its precision, averaged over the answers.
    """
    errors = map(_expected_error, verdicts(gold, predicted))
    return dict(zip(("entities", "relations"), errors, strict=True))


def _expected_error(answers: list[tuple[float, bool]]) -> float | None:
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in answers:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - right
    return sum(map(abs, gaps.values())) / len(answers) if answers else None
