"""Training batches of one sentence a row: padded outside the model, flat inside it."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.alignment import require_sound
from tfjoint.documents import Document, place_of
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.batches import WORD_SHAPES, Shapes, WordTables, distinct_words, stack_padded
from tfjoint.models.datasets import MIN_STEPS, Batcher, seed_of
from tfjoint.models.flat import take
from tfjoint.models.spec import Spec
from tfjoint.models.tree import links as linking
from tfjoint.models.tree.corpus import forests_of, without_relations
from tfjoint.models.tree.features import TreeFeatures, Trees
from tfjoint.models.tree.settings import TreeSettings
from tfjoint.notes import Notes
from tfjoint.scoring import distinct_items
from tfjoint.trees.forest import Forest

SHAPES: Shapes = {
    **WORD_SHAPES,
    "table_rows": [None],
    "links": [None, linking.COLUMNS],
    "nodes": [None, 3],  # label, lexicon bits, class
    "counts": [3],  # tokens, nodes, and the gold entities that this row answers for
}


class Row(NamedTuple):
    words: np.ndarray
    links: np.ndarray
    nodes: np.ndarray
    entities: int


def make_dataset(
    documents: list[Document], spec: Spec, features: TreeFeatures, shuffle: bool, notes: Notes
) -> tf.data.Dataset:
    settings = spec.settings
    assert isinstance(settings, TreeSettings)
    documents = without_relations(documents, notes)
    for index, document in enumerate(documents):
        require_sound(document, place_of(document, index))
    forests = forests_of(documents, settings.form, notes)
    classes = _classes(documents, forests, spec.schema.entity_types, notes)
    words, labels, links = linking.flattened(documents, forests)
    trees = features.trees(words, labels, linking.columns(links))
    rows = _rows(trees, links, classes)
    # The first row answers for all gold entities, those without a node included.
    gold = sum(len(distinct_items(document, "")[0]) for document in documents)
    rows[0] = rows[0]._replace(entities=gold)
    tables = WordTables(characters=trees.characters, pieces=trees.pieces, table_rows=trees.rows)

    def pad(group: list[Row]) -> dict[str, Any]:
        return tables.padded(group) | {
            "links": stack_padded([row.links for row in group]),
            "nodes": stack_padded([row.nodes for row in group]),
            "counts": np.array([(len(r.words), len(r.nodes), r.entities) for r in group]),
        }

    if not shuffle:
        return Batcher(SHAPES, pad).in_order(rows)
    steps = min(max(len(words) // settings.batch_tokens, MIN_STEPS), len(rows))
    return Batcher(SHAPES, pad).shuffled(rows, steps, seed_of(settings))


def _classes(
    documents: list[Document], forests: list[Forest], types: tuple[str, ...], notes: Notes
) -> np.ndarray:
    """For each node, the type of the entity with exactly its span, counted from 1, or else 0."""
    numbers = {name: number for number, name in enumerate(types, 1)}
    classes: list[int] = []
    for index, (document, forest) in enumerate(zip(documents, forests, strict=True)):
        spans = list(forest.spans())
        found = dict.fromkeys(spans, 0)
        for entity in document.entities:
            span, number = (entity.start, entity.end), numbers.get(entity.type or "")
            if span not in found:
                problem = "no node of the tree has that span"
            elif number is None:
                problem = f"the model has no type {entity.type!r}"
            elif found[span] not in (0, number):
                problem = "that span already has another type"
            else:
                found[span] = number
                continue
            place = f"{place_of(document, index)}, {entity.text[:40]!r}"
            notes.add(f"entities out of the model's reach: {problem}", place)
        classes += map(found.__getitem__, spans)
    return np.array(classes, np.int32)


def _rows(trees: Trees, links: tf.Tensor, classes: np.ndarray) -> list[Row]:
    roots = np.flatnonzero(linking.is_root(trees.links))
    first_tokens = take(trees.links.first, roots).numpy()
    sentence = linking.sentences(trees.links).numpy()
    local = linking.moved(links, -first_tokens[sentence], -roots[sentence]).numpy()
    nodes = np.stack([trees.labels, trees.lexicons, classes], axis=1)
    pieces = zip(
        np.split(trees.words.numpy() + 1, first_tokens[1:]),
        np.split(local, roots[1:]),
        np.split(nodes, roots[1:]),
        strict=True,
    )
    return [Row(*arrays, 0) for arrays in pieces]


class Unpad(keras.layers.Layer):
    """Joins the rows of a batch into one forest, and gives the gold class of each node."""

    @without_autograph
    def call(self, batch: dict[str, tf.Tensor]) -> tuple[Trees, tf.Tensor]:
        token_counts, node_counts, _ = tf.unstack(batch["counts"], axis=1)
        places, _ = linking.counted_places(token_counts)
        words, characters, pieces, rows = distinct_words(
            batch, places, "characters", "pieces", "table_rows"
        )
        places, _ = linking.counted_places(node_counts)
        labels, lexicons, classes = tf.unstack(tf.gather_nd(batch["nodes"], places), axis=1)
        links = linking.columns(linking.unpadded(batch["links"], token_counts, node_counts))
        return Trees(characters, pieces, rows, words, labels, lexicons, links), classes
