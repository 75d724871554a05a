"""A tally of whatever reading or training leaves out or alters."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("tfjoint")


@contextmanager
def filtering(log: logging.Logger, keep: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Within the block, `log` passes on only the records that `keep` accepts."""
    log.addFilter(keep)
    try:
        yield
    finally:
        log.removeFilter(keep)


class Notes:
    """Counts events by kind and remembers where the first of each kind happened."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}

    def add(self, kind: str, where: str, count: int = 1) -> None:
        """`kind` is a plural phrase that says what was done, such as "tasks skipped: cancelled"."""
        self.counts[kind] += count
        self.examples.setdefault(kind, where)

    def lines(self) -> list[str]:
        return [
            f"{count:,} {kind} (first: {self.examples[kind]})"
            for kind, count in self.counts.most_common()
        ]

    def report(self, heading: str) -> None:
        """Log one short summary, or nothing if there is nothing to say."""
        if self.counts:
            logger.warning("%s\n  %s", heading, "\n  ".join(self.lines()))
