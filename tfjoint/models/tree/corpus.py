"""Annotated documents as forests, and what a model learns to know from them."""

import dataclasses
from collections import Counter

from tfjoint.documents import Document, place_of
from tfjoint.errors import InputError
from tfjoint.models.tree.features import MAX_LABELS, MAX_WORDS, Known
from tfjoint.models.tree.lexicons import read_lexicons
from tfjoint.models.tree.settings import TreeSettings
from tfjoint.notes import Notes
from tfjoint.trees.forest import NO_PARSE, PYRAMID_LABEL, Forest, TreeForm, forest_or_error


def without_relations(documents: list[Document], notes: Notes) -> list[Document]:
    for index, document in enumerate(documents):
        if document.relations:
            kind = "relations left out: this preset finds entities only"
            notes.add(kind, place_of(document, index), len(document.relations))
    return [dataclasses.replace(document, relations=[]) for document in documents]


def forests_of(documents: list[Document], form: TreeForm, notes: Notes) -> list[Forest]:
    """A document without a parse gets an empty forest, as long as some other has one."""
    forests = []
    for index, document in enumerate(documents):
        forest, error = forest_or_error(document, form)
        if error == NO_PARSE:
            notes.add("documents left out: no parse", place_of(document, index))
        elif error:
            raise InputError(f"{place_of(document, index)}: {error}.")
        forests.append(forest)
    if not any(forest.links for forest in forests):
        raise InputError(
            f"{place_of(documents[0], 0) if documents else 'No documents'}: {NO_PARSE}."
        )
    return forests


def learn_known(documents: list[Document], settings: TreeSettings) -> Known:
    """The same whatever the form of the trees, so that the trials of a search can share it."""
    forests = forests_of(documents, TreeForm(binarize=False, pyramid=False), Notes())
    pairs = zip(documents, forests, strict=True)
    words = Counter(word for document, forest in pairs for word in forest.words(document.text))
    labels = Counter(label for forest in forests for label in forest.labels)
    notes = Notes()
    for name, counts, limit in [("words", words, MAX_WORDS), ("labels", labels, MAX_LABELS - 1)]:
        if len(counts) > limit:
            rarest = repr(counts.most_common()[limit][0])
            notes.add(f"rare {name} read as unknown: over {limit:,}", rarest, len(counts) - limit)
    notes.report("In the training data:")
    return Known(
        words=[word for word, _ in words.most_common(MAX_WORDS)],
        labels=[*(label for label, _ in labels.most_common(MAX_LABELS - 1)), PYRAMID_LABEL],
        lexicons=read_lexicons(settings.lexicons),
    )
