"""Texts that stand more than once. They are compared as tokens, as the model sees them."""

from collections.abc import Iterator

from tfjoint.alignment import Aligned
from tfjoint.audit.split import Split


def note_duplicates(split: Split) -> None:
    earliest: dict[str, Aligned] = {}
    for text, document in _texts(split.corpus):
        first = earliest.setdefault(text, document)
        if first is not document:
            agree = (first.mentions, first.links) == (document.mentions, document.links)
            labels = "the same" if agree else "conflicting"
            split.warnings.add(
                f"documents repeat an earlier text with {labels} labels", _both(document, first)
            )


def note_overlap(train: Split, dev: Split) -> None:
    texts = {document.text for document in train.documents}
    trained_on = dict(_texts(train.corpus[::-1]))  # reversed, so that the earliest is kept
    for document, aligned in zip(dev.documents, dev.corpus, strict=True):
        if earlier := trained_on.get(_tokens(aligned)):
            kind = (
                "also stand in train" if document.text in texts else "match train but for spacing"
            )
            dev.warnings.add(
                f"documents {kind}, which inflates dev scores", _both(aligned, earlier)
            )


def _tokens(document: Aligned) -> str:
    return " ".join(document.words)


def _texts(corpus: list[Aligned]) -> Iterator[tuple[str, Aligned]]:
    return ((_tokens(document), document) for document in corpus if document.words)


def _both(document: Aligned, earlier: Aligned) -> str:
    return f"{document.where}, which repeats {earlier.where}"
