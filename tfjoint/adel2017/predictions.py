"""Any model's entities and relations as tables, so that the paper's rules can score them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tfjoint.adel2017.queries import Labels, Table, make_table
from tfjoint.adel2017.units import Sentence, to_sentence
from tfjoint.alignment import align_all, tokens_of
from tfjoint.documents import Document, Entity, as_documents
from tfjoint.errors import InputError
from tfjoint.notes import Notes
from tfjoint.scoring import score

MAX_TOKENS = 1000  # a table grows with the square


def as_units(documents: Iterable[Document]) -> list[Document]:
    """What setup 1 gives a model: the text and its entity units, without types."""
    documents = as_documents(documents)
    given = []
    for document, sentence in zip(documents, _sentences(documents), strict=True):
        starts, ends, _ = tokens_of(document, own_tokens=True)
        entities = [
            Entity(int(starts[unit.first]), int(ends[unit.last]))
            for unit in sentence.units
            if unit.type
        ]
        given.append(replace(document, entities=entities, relations=[]))
    return given


def tables_of(gold: Iterable[Document], predicted: Iterable[Document], setup: int) -> list[Table]:
    """One table for each gold sentence, filled from what `model.extract` returned for it.

    A span takes the predicted entity that covers most of its characters. Of several relations
    between two entities, the one with the highest score counts.
    """
    gold, predicted = as_documents(gold), as_documents(predicted)
    strict = score(gold, predicted)  # which also checks that the two lists belong together
    labels = Labels(("O", *strict.entities.classes), ("N", *strict.relations.classes))
    return [
        _filled(make_table(sentence, setup, labels), truth, guess)
        for sentence, truth, guess in zip(_sentences(gold), gold, predicted, strict=True)
    ]


def _sentences(documents: list[Document]) -> list[Sentence]:
    notes, sentences = Notes(), []
    for document in align_all(documents, notes, own_tokens=True):
        if len(document.words) > MAX_TOKENS:
            raise InputError(
                f"{document.where}: the paper's rules score single sentences, but this text has "
                f"{len(document.words):,} tokens and the limit is {MAX_TOKENS:,}."
            )
        sentences.append(to_sentence(document, notes))
    notes.report("In the paper's units:")
    return sentences


def _filled(table: Table, gold: Document, predicted: Document) -> Table:
    starts, ends, _ = tokens_of(gold, own_tokens=True)
    entities = [Entity(0, 0), *predicted.entities]  # number 0 is none
    overlaps = np.minimum.outer(ends[table.spans[:, 1]], [entity.end for entity in entities])
    overlaps -= np.maximum.outer(starts[table.spans[:, 0]], [entity.start for entity in entities])
    left, right = overlaps.clip(0).argmax(axis=1)[table.pairs].T

    types = np.array([table.labels.entities.index(e.type, 1) if e.type else 0 for e in entities])
    relations = np.zeros((len(entities), len(entities)), int)
    for relation in sorted(predicted.relations, key=lambda relation: relation.score or 0):
        label = table.labels.relations.index(relation.type, 1)
        relations[relation.head + 1, relation.tail + 1] = label
        if table.setup != 1:
            relations[relation.tail + 1, relation.head + 1] = label
    answers = np.stack([types[left], relations[left, right], types[right]], axis=1)
    return replace(table, predicted=answers)
