"""A tally of whatever reading or training leaves out or alters."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("tfjoint")

_NOUN = re.compile(r"^((?:[\w-]+ )??\w+?)(ies|s)\b")
_VERB = r"(?: also| partly| that)? (?:are|differ|match|open|overlap|repeat|span|stand)\b"
# Quoted labels are matched only to be passed over.
_AGREEING = re.compile(rf"""^{_VERB}|\bthey{_VERB}|\b(?:their|them)\b|(?<!\w)(['"]).*?\1""")
_SINGULAR = {"are": "is", "match": "matches", "they": "it", "them": "it", "their": "its"}
_SINGULAR |= {word: word for word in ("", "also", "partly", "that")}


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
            f"{count:,} {_singular(kind) if count == 1 else kind} (first: {self.examples[kind]})"
            for kind, count in self.counts.most_common()
        ]

    def report(self, heading: str) -> None:
        """Log one short summary, or nothing if there is nothing to say."""
        if self.counts:
            logger.warning("%s\n  %s", heading, "\n  ".join(self.lines()))


def _singular(kind: str) -> str:
    """The phrase's noun, which is its first or second word, and the words that agree with it."""
    noun = _NOUN.match(kind)
    if not noun:
        return kind

    def agree(found: re.Match[str]) -> str:
        words = found[0].split(" ")
        return found[0] if found[1] else " ".join(_SINGULAR.get(w, f"{w}s") for w in words)

    return noun[1] + "y" * (noun[2] == "ies") + _AGREEING.sub(agree, kind[noun.end() :])
