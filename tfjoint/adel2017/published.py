"""The test F1 in table 1 of Adel and Schütze (2017), and ours in the same rows."""

from statistics import fmean

from tfjoint.adel2017.scoring import LenientScores

ROWS = (
    *("Peop", "Org", "Loc", "Other", "Avg EC"),
    *("Located_In", "Work_For", "OrgBased_In", "Live_In", "Kill", "Avg RE"),
    "Avg EC+RE",
)
# fmt: off
TABLE_1 = {
    (1, "softmax"):
        (95.24, 88.94, 93.25, 90.38, 91.95, 55.03, 71.23, 53.25, 59.57, 74.70, 62.76, 77.36),
    (1, "crf"):
        (94.95, 87.56, 93.63, 89.54, 91.42, 57.72, 70.67, 59.38, 58.94, 79.55, 65.25, 78.33),
    (2, "softmax"):
        (93.99, 78.95, 90.69, 73.78, 84.35, 51.03, 52.89, 56.96, 64.29, 69.14, 58.86, 71.61),
    (2, "crf"):
        (94.47, 79.37, 90.80, 73.97, 84.65, 55.13, 61.42, 59.12, 60.12, 74.73, 62.10, 73.38),
    (3, "softmax"):
        (91.46, 67.29, 85.99, 62.67, 76.85, 44.96, 52.63, 46.15, 64.09, 82.93, 58.15, 67.50),
    (3, "crf"):
        (92.21, 67.91, 86.20, 61.19, 76.88, 52.29, 65.31, 57.65, 61.45, 75.86, 62.51, 69.69),
}
# fmt: on


def figures_of(scores: LenientScores) -> dict[str, float]:
    """CoNLL04 scores from 0 to 100: `ROWS`, then the averages of table 2, which omit Other."""
    f1 = {label: score.f1 for label, score in (scores.entities | scores.relations).items()}
    f1 |= {"Avg EC": scores.ec, "Avg RE": scores.re, "Avg EC+RE": scores.avg}
    named = fmean(f1[label] for label in ("Peop", "Org", "Loc"))
    figures = {row: f1[row] for row in ROWS}
    figures |= {"EC without Other": named, "EC+RE without Other": (named + scores.re) / 2}
    return {row: 100 * value for row, value in figures.items()}
