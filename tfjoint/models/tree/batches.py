"""Training batches of one sentence a row: padded outside the model, flat inside it."""

import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.batches import stack_padded
from tfjoint.models.datasets import MIN_STEPS, as_dataset, split_evenly
from tfjoint.models.flat import take
from tfjoint.models.spec import Spec
from tfjoint.models.tree import links as linking
from tfjoint.models.tree.corpus import forests_of, where, without_relations
from tfjoint.models.tree.features import TreeFeatures, Trees
from tfjoint.models.tree.settings import TreeSettings
from tfjoint.models.words import MAX_CHARACTERS
from tfjoint.notes import Notes
from tfjoint.trees.forest import Forest

_VALIDATION_BATCH_TOKENS = 2048

# All are int32, and every index is local to its row, so that a batch can be split over devices.
SHAPES: dict[str, list[int | None]] = {
    "words": [None],  # the same number for the same word; 0 is padding
    "characters": [None, MAX_CHARACTERS],
    "pieces": [None, None],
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


def model_inputs() -> dict[str, Any]:
    return {name: keras.Input(shape, dtype="int32", name=name) for name, shape in SHAPES.items()}


def make_dataset(
    documents: list[Document], spec: Spec, features: TreeFeatures, shuffle: bool
) -> tf.data.Dataset:
    settings = spec.settings
    assert isinstance(settings, TreeSettings)
    notes = Notes()
    documents = without_relations(documents, notes)
    gold = sum(document.entity_count for document in align_all(documents, Notes()))
    forests = forests_of(documents, settings.form, notes)
    classes = _classes(documents, forests, spec.schema.entity_types, notes)
    notes.report("In the training data:" if shuffle else "In the validation data:")
    words, labels, links = linking.flattened(documents, forests)
    trees = features.trees(words, labels, linking.columns(links))
    rows = _rows(trees, links, classes)
    # The first row answers for all gold entities, those without a node included.
    rows[0] = rows[0]._replace(entities=gold)
    per_word = {"characters": trees.characters, "pieces": trees.pieces, "table_rows": trees.rows}
    tables = {name: np.insert(values.numpy(), 0, 0, axis=0) for name, values in per_word.items()}

    if shuffle:
        steps = min(max(len(words) // settings.batch_tokens, MIN_STEPS), len(rows))
        seed = random.getrandbits(31) if settings.seed is None else settings.seed
        orders = (
            np.random.default_rng([seed, n]).permutation(len(rows)) for n in itertools.count()
        )
        epochs = ([rows[index] for index in order] for order in orders)
    else:
        steps = min(-(-len(words) // _VALIDATION_BATCH_TOKENS), len(rows))
        epochs = (rows for _ in itertools.count())

    def generate() -> Iterator[dict[str, Any]]:
        for group in split_evenly(next(epochs), steps):
            numbers = stack_padded([row.words for row in group])
            yield {
                "words": numbers,
                **{name: table[numbers] for name, table in tables.items()},
                "links": stack_padded([row.links for row in group]),
                "nodes": stack_padded([row.nodes for row in group]),
                "counts": np.array([(len(r.words), len(r.nodes), r.entities) for r in group]),
            }

    signature = {name: tf.TensorSpec([None, *shape], tf.int32) for name, shape in SHAPES.items()}
    return as_dataset(generate, signature, steps)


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
            place = f"{where(document, index)}, {entity.text[:40]!r}"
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
        distinct, words = tf.unique(tf.gather_nd(batch["words"], places))
        examples = tf.math.unsorted_segment_min(tf.range(tf.size(words)), words, tf.size(distinct))
        examples = take(places, examples)
        per_word = [
            tf.gather_nd(batch[n], examples) for n in ("characters", "pieces", "table_rows")
        ]
        places, _ = linking.counted_places(node_counts)
        labels, lexicons, classes = tf.unstack(tf.gather_nd(batch["nodes"], places), axis=1)
        links = linking.columns(linking.unpadded(batch["links"], token_counts, node_counts))
        return Trees(per_word[0], per_word[1], per_word[2], words, labels, lexicons, links), classes
