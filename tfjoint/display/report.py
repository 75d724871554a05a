"""The error report: scores, confusions, and the worst documents with gold beside predicted."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from tfjoint.display.drawing import Drawing, Flags, Palette
from tfjoint.display.gallery import MAX_MARKUP, name_of
from tfjoint.display.lines import isolated, pointing
from tfjoint.display.markup import Picture, remark, tag
from tfjoint.display.mistakes import (
    WRONG_LABEL,
    WRONG_TYPE,
    Mistake,
    entity_mistakes,
    relation_mistakes,
)
from tfjoint.documents import Document, as_documents
from tfjoint.errors import InputError
from tfjoint.scoring import STRICT, Item, TaskScores, distinct_items, items_of, score, score_rows
from tfjoint.tables import shortened

MAX_MATRIX_LABELS = 25
MAX_COMMON_MISTAKES = 15
_HALF_WIDTH = 74
_NONE = "(none)"


def error_report(
    gold: Iterable[Document], predicted: Iterable[Document], *, worst: int = 20, note: str = ""
) -> Picture:
    """Where the predictions go wrong, by the strict score.

    Args:
        worst: how many of the documents with the most mistakes to draw.
        note: a line for the top of the report, such as which model and data it is about.
    """
    if not isinstance(worst, int) or worst < 0:
        raise InputError(f"`worst` must be a number of documents, from 0 up, not {worst!r}.")
    gold, predicted = as_documents(gold), as_documents(predicted)
    scores = score(gold, predicted)
    entities, relations = _Task("Entities", scores.entities), _Task("Relations", scores.relations)
    counts = {}
    for index, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
        (true, true_links), (found, found_links) = (distinct_items(d, "") for d in (truth, guess))
        count = entities.add(entity_mistakes(true, found), truth.text)
        count += relations.add(relation_mistakes(true_links, found_links, true & found), truth.text)
        if count:
            counts[index] = count
    tasks = [entities, relations] if relations.scores.classes else [entities]

    parts = [tag("h1", "Error report"), *([tag("p", note)] if note else [])]
    parts += [tag("h2", "Scores"), remark(STRICT), _beside(task.score_table() for task in tasks)]
    parts += [tag("h2", "Confusions"), _beside(task.matrix() for task in tasks)]
    parts.append(
        remark(
            f"Rows are gold and columns predicted. An item counts against {_NONE} unless the "
            "other side has one on exactly the same words that is right or has another label."
        )
    )
    if counts:
        parts += [tag("h2", "Mistakes"), _beside(task.kinds() for task in tasks)]
        parts += [task.commonest() for task in tasks]
    ranked = heapq.nlargest(worst, counts, key=counts.__getitem__)
    drawn = list(_comparisons(gold, predicted, {index: counts[index] for index in ranked}))
    summary = (
        f"Documents with a mistake: {len(counts):,} of {len(gold):,}. Shown: {len(drawn):,}. "
        "A dashed line and ✗ mark what the other side does not have."
    )
    parts += [tag("h2", "Worst documents"), remark(summary), *drawn]
    return Picture.of("Error report", parts)


class _Task:
    """The tables of entities, or of relations."""

    def __init__(self, name: str, scores: TaskScores) -> None:
        self.name, self.scores = name, scores
        # By kind, gold label and predicted label. No label is "", so that stands for none.
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self.examples: dict[tuple[str, str, str], str] = {}

    def add(self, mistakes: Iterable[Mistake], text: str) -> int:
        count = 0
        for kind, gold, predicted in mistakes:
            key = kind, gold[0] if gold else "", predicted[0] if predicted else ""
            self.counts[key] += 1
            count += 1
            if key not in self.examples:
                quotes = dict.fromkeys(_quote(item, text) for item in (gold, predicted) if item)
                self.examples[key] = ", found as ".join(quotes)
        return count

    def score_table(self) -> Markup:
        heading, *rows = score_rows(self.name, self.scores)
        return _table("", heading, [[*row, *[""] * (len(heading) - len(row))] for row in rows])

    def matrix(self) -> Markup:
        if len(self.scores.classes) > MAX_MATRIX_LABELS:
            return remark(f"{self.name}: too many labels for a matrix. See the mistakes below.")
        cells = Counter({(name, name): s.correct for name, s in self.scores.classes.items()})
        for (kind, gold, predicted), count in self.counts.items():
            if kind in (WRONG_TYPE, WRONG_LABEL):
                cells[gold, predicted] += count
            else:
                cells[gold, ""] += count
                cells["", predicted] += count
        del cells["", ""]
        most = max((count for (a, b), count in cells.items() if a != b), default=1)

        def cell(gold: str, predicted: str) -> Markup:
            count = cells[gold, predicted]
            if not count:
                return tag("td", "·")
            fill = "140 60% 45% / .25"
            if gold != predicted:
                fill = f"0 80% 55% / {0.1 + 0.4 * count / most:.2f}"
            return tag("td", f"{count:,}", style=f"background:hsl({fill})")

        labels = [*self.scores.classes, ""]
        rows = [[gold or _NONE, *(cell(gold, other) for other in labels)] for gold in labels]
        return _table("", [self.name, *(label or _NONE for label in labels)], rows)

    def kinds(self) -> Markup:
        totals: Counter[str] = Counter()
        for (kind, _, _), count in self.counts.items():
            totals[kind] += count
        rows = [[kind, f"{count:,}"] for kind, count in totals.most_common()]
        return _table("", [self.name, "Count"], rows)

    def commonest(self) -> Markup:
        rows = [
            [*key, self.examples[key], f"{count:,}"]
            for key, count in self.counts.most_common(MAX_COMMON_MISTAKES)
        ]
        caption = f"{self.name}: the commonest {len(rows)} of {len(self.counts):,}"
        heading = ["Mistake", "Gold", "Predicted", "First example", "Count"]
        return _table(caption, heading, rows, words=4) if rows else Markup()


def _quote(item: Item, text: str) -> str:
    if isinstance(item[1], tuple):
        return pointing(_quote(item[1], text), _quote(item[2], text))
    return f"“{isolated(shortened(text[item[1] : item[2]], 40))}”"


def _table(
    caption: str, heading: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1
) -> Markup:
    """The first `words` columns hold words and the others figures. Markup is a finished cell."""

    def line(name: str, cells: Sequence[str]) -> Markup:
        made = (
            cell
            if isinstance(cell, Markup)
            else tag(name, shortened(cell, 200), class_="tfj-words" * (at < words))
            for at, cell in enumerate(cells)
        )
        return tag("tr", *made)

    head, body = tag("thead", line("th", heading)), tag("tbody", *(line("td", r) for r in rows))
    return tag("table", tag("caption", caption) if caption else "", head, body)


def _beside(parts: Iterable[Markup]) -> Markup:
    return tag("div", *(tag("div", part) for part in parts), class_="tfj-beside")


def _comparisons(
    gold: list[Document], predicted: list[Document], counts: dict[int, int]
) -> Iterator[Markup]:
    palette, size = Palette(), 0
    for index, count in counts.items():
        truth, guess = gold[index], predicted[index]
        sides = {
            "Gold": Drawing(truth, _HALF_WIDTH, palette, _flags(truth, guess, "missed")),
            "Predicted": Drawing(guess, _HALF_WIDTH, palette, _flags(guess, truth, "wrong")),
        }
        heading = f"{name_of(truth, index)}: {count:,} mistake{'s' * (count > 1)}"
        part = tag("h4", heading, class_="tfj-heading")
        part += _beside(remark(name) + drawing.markup() for name, drawing in sides.items())
        yield part
        if (size := size + len(part)) >= MAX_MARKUP:
            return


def _flags(document: Document, other: Document, word: str) -> Flags:
    entities, relations = (
        {at for at, item in enumerate(own) if item not in theirs}
        for own, theirs in zip(items_of(document, ""), distinct_items(other, ""), strict=True)
    )
    return Flags(word, entities, relations)
