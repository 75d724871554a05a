"""The labels that deserve a second look."""

import re
from collections.abc import Iterator

from tfjoint.notes import Notes

# A label with fewer training examples than this is seldom learned.
RARE_BELOW = 10
# Beyond this many labels, a finding gives only their number.
MAX_NAMED = 20
_NO_LABEL = re.compile(r"no[ _-]?(rel|relation|entity)|none|unrelated|n/?a|o", re.IGNORECASE)


def findings(kind: str, train: Notes, dev: Notes) -> Iterator[str]:
    """Warnings about the labels of one kind."""
    if rare := [label for label, count in train.counts.items() if count < RARE_BELOW]:
        yield f"train: {kind} labels with fewer than {RARE_BELOW} examples: {_name(rare, train)}"
    if absent := [label for label in dev.counts if label not in train.counts]:
        yield f"dev: {kind} labels absent from train, so always missed: {_name(absent, dev)}"
    if negative := list(filter(_NO_LABEL.fullmatch, train.counts)):
        yield (
            f"train: {kind} labels that seem to mean none: {_name(negative, train)}. They will be "
            "predicted and scored like the others. Remove them: what is unmarked counts as none."
        )

    spellings: dict[str, dict[str, str]] = {}
    for split, tally in {"train": train, "dev": dev}.items():
        for label, where in tally.examples.items():
            alike = spellings.setdefault(label.casefold().strip(), {})
            alike.setdefault(label, f"{label!r} (first in {split}: {where})")
    for alike in spellings.values():
        if len(alike) > 1:
            yield f"{kind} labels differ only in case or spacing: {', '.join(alike.values())}"


def _name(labels: list[str], tally: Notes) -> str:
    named = ", ".join(f"{label!r} ({tally.counts[label]:,})" for label in labels[:MAX_NAMED])
    more = f" and {len(labels) - MAX_NAMED:,} more" if len(labels) > MAX_NAMED else ""
    return f"{named}{more} (first: {tally.examples[labels[0]]})"
