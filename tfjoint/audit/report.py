"""What an audit found, as data and as text."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tfjoint.tables import table_lines


@dataclass(frozen=True)
class Counts:
    """The gold entities, or relations, of one split. Duplicates in a document count once.

    Attributes:
        reachable: how many a model trained on the training split could get strictly right.
        reachable_share: that as a share from 0 to 1, or None if there are none to reach.
    """

    labels: dict[str, int]
    total: int
    reachable: int
    reachable_share: float | None


@dataclass(frozen=True)
class OnNodes:
    """The share, from 0 to 1, of the gold entities whose span is a node of the parse."""

    as_parsed: float
    binarized: float
    with_pyramid: float


@dataclass(frozen=True)
class Summary:
    """The size of one split. `entities_on_nodes` is None for one without parses."""

    documents: int
    entities: Counts
    relations: Counts
    entities_on_nodes: OnNodes | None = None


@dataclass(repr=False)
class Report:
    """What `check` returns.

    Attributes:
        splits: a summary for "train" and, if given, for "dev".
        errors: what would stop training.
        warnings: what would lower a score or make it misleading.
        notes: what is worth knowing and may well be intended.
    """

    splits: dict[str, Summary] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        findings = {"Note": self.notes, "Warning": self.warnings, "Error": self.errors}
        lines = [f"{level}: {text}" for level, texts in findings.items() for text in texts]
        verdict = f"Errors: {len(self.errors)}. Warnings: {len(self.warnings)}."
        blocks = [_table(self.splits), lines, [verdict]]
        return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(splits: dict[str, Summary]) -> list[str]:
    if not splits:
        return []
    summaries = splits.values()
    rows = [
        ["", *splits],
        ["Documents", *(f"{summary.documents:,}" for summary in summaries)],
        *_rows("Entities", [summary.entities for summary in summaries]),
        *_node_rows([summary.entities_on_nodes for summary in summaries]),
        *_rows("Relations", [summary.relations for summary in summaries]),
    ]
    return table_lines(rows)


def _rows(heading: str, columns: list[Counts]) -> list[list[str]]:
    labels = dict.fromkeys(label for counts in columns for label in counts.labels)
    return [
        [heading, *(f"{counts.total:,}" for counts in columns)],
        *([f"  {label}", *(f"{c.labels.get(label, 0):,}" for c in columns)] for label in labels),
        [f"{heading} within the model's reach", *(_percent(c.reachable_share) for c in columns)],
    ]


def _node_rows(columns: list[OnNodes | None]) -> list[list[str]]:
    headings = {
        "as_parsed": "Entities that match a node of the parse",
        "binarized": "  once binarised",
        "with_pyramid": "  and with pyramid nodes",
    }
    return [
        [heading, *(_percent(getattr(shares, name, None)) for shares in columns)]
        for name, heading in headings.items()
        if any(columns)
    ]


def _percent(share: float | None) -> str:
    # Rounded down, so that 100% means all of them.
    return "-" if share is None else f"{int(1000 * share + 1e-9) / 10:.1f}%"
