"""Setting documents aside for validation."""

import random
from collections import Counter, defaultdict

from tfjoint.documents import Document

SHARE = 0.1
MAX_HELD_OUT = 2000


def hold_out(documents: list[Document]) -> tuple[list[Document], list[Document]]:
    """Training and dev documents: the same ones every time, whatever the model's seed.

    Copies of a text stay together, and every label keeps an example in training. Fewer than ten
    texts give no dev documents.
    """
    copies = defaultdict(list)
    for document in documents:
        copies[document.text].append(document)
    remaining = _labels(documents)
    wanted = min(int(SHARE * len(copies)), MAX_HELD_OUT)
    held: set[str] = set()
    for text in random.Random(0).sample(list(copies), len(copies)):
        if len(held) == wanted:
            break
        labels = _labels(copies[text])
        if text.strip() and all(remaining[label] > count for label, count in labels.items()):
            remaining.subtract(labels)
            held.add(text)
    dev = [document for document in documents if document.text in held]
    if not any(document.entities for document in dev):
        return documents, []
    return [document for document in documents if document.text not in held], dev


def _labels(documents: list[Document]) -> Counter[tuple[str, str | None]]:
    return Counter(
        (kind, item.type)
        for document in documents
        for kind, items in (("entity", document.entities), ("relation", document.relations))
        for item in items
    )
