"""One split's documents, and what has been found in them."""

from collections.abc import Iterator

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.notes import Notes
from tfjoint.scoring import distinct_items


class Split:
    """Raises `InputError` if the documents cannot be trained or scored on.

    Attributes:
        corpus: the documents in tokens, in the same order.
        labels: for "entity" and "relation", how often each label stands and where it first does.
    """

    def __init__(self, name: str, documents: list[Document]) -> None:
        self.name = name
        if isinstance(documents, Iterator):
            documents = list(documents)
        self.documents = documents
        self.warnings, self.notes = Notes(), Notes()
        self.corpus = align_all(documents, self.warnings)
        if not self.corpus:
            raise InputError("There are no documents.")
        self.labels = {"entity": Notes(), "relation": Notes()}
        for document, aligned in zip(documents, self.corpus, strict=True):
            items = distinct_items(document, aligned.where)
            for tally, found in zip(self.labels.values(), items, strict=True):
                for label in sorted(item[0] for item in found):
                    tally.add(label, aligned.where)
