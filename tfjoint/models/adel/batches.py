"""Batches of whole sentences, each with all its queries."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.adel2017.queries import Table
from tfjoint.alignment import Aligned
from tfjoint.errors import InputError
from tfjoint.layers.tracing import without_autograph
from tfjoint.models import batches
from tfjoint.models.adel.settings import AdelSettings
from tfjoint.models.datasets import as_dataset, split_evenly
from tfjoint.models.flat import Spans, take
from tfjoint.models.rows import Row, make_rows
from tfjoint.models.span.pairs import Pairs
from tfjoint.models.words import WordFeatures, to_utf8
from tfjoint.schema import Schema

SHAPES: dict[str, list[int | None]] = {
    **batches.SHAPES,
    "spans": [None, 3],  # first token, last token, unit + 1
    "queries": [None, 6],  # two spans; the gold type, relation and type; 1
    "batch_queries": [],  # how many the whole batch has, on all devices
}
SIGNATURE = {name: tf.TensorSpec([None, *shape], tf.int32) for name, shape in SHAPES.items()}
_UNSHUFFLED_BATCH_TOKENS = 512


class Example(NamedTuple):
    row: Row
    table: Table

    @property
    def words(self) -> np.ndarray:
        return self.row.words


class Batches:
    """`tables` are those of `sentences`, whose labels must fit the schema."""

    def __init__(
        self, sentences: list[Aligned], tables: list[Table], schema: Schema, features: WordFeatures
    ) -> None:
        rows, words = make_rows(sentences, schema)
        self.examples = [Example(*both) for both in zip(rows, tables, strict=True)]
        self.characters, self.pieces = (
            np.pad(values.numpy(), [[1, 0], [0, 0]])
            for values in features(tf.constant(to_utf8(words), tf.string))
        )

    def in_order(self) -> Iterator[dict[str, Any]]:
        steps = _steps(self.examples, _UNSHUFFLED_BATCH_TOKENS)
        return map(self._pad, split_evenly(self.examples, steps))

    def for_validation(self) -> tf.data.Dataset:
        steps = _steps(self.examples, _UNSHUFFLED_BATCH_TOKENS)
        return as_dataset(self.in_order, SIGNATURE, steps)

    def for_training(self, settings: AdelSettings) -> tf.data.Dataset:
        """Negatives are drawn once, as in the paper. Sentences are shuffled in every epoch."""
        seed = random.getrandbits(31) if settings.seed is None else settings.seed
        chance, epochs = np.random.default_rng(seed), itertools.count()
        drawn = (
            Example(row, table.subsampled(settings.negatives_kept, chance))
            for row, table in self.examples
        )
        examples = [example for example in drawn if len(example.table.pairs)]
        if not examples:
            raise InputError("There is nothing to learn: no sentence has an entity.")
        steps = _steps(examples, settings.batch_tokens)

        def generate() -> Iterator[dict[str, Any]]:
            order = np.random.default_rng([seed, 1, next(epochs)]).permutation(len(examples))
            return map(self._pad, split_evenly([examples[number] for number in order], steps))

        return as_dataset(generate, SIGNATURE, steps)

    def _pad(self, examples: Sequence[Example]) -> dict[str, Any]:
        rows, tables = zip(*examples, strict=True)
        queries = [np.column_stack([t.pairs, t.gold, np.ones(len(t.pairs), int)]) for t in tables]
        return batches.pad_rows(rows, self.characters, self.pieces) | {
            "spans": batches.stack_padded(
                [np.column_stack([t.spans, t.units + 1]) for t in tables]
            ),
            "queries": batches.stack_padded(queries),
            "batch_queries": np.full(len(rows), sum(map(len, queries)), np.int32),
        }


def _steps(examples: list[Example], batch_tokens: int) -> int:
    tokens = sum(len(example.words) for example in examples)
    return min(-(-tokens // batch_tokens), len(examples))


def model_inputs() -> dict[str, Any]:
    return {name: keras.Input(shape, dtype="int32", name=name) for name, shape in SHAPES.items()}


class Queries(NamedTuple):
    """Those of a batch, as in `Table`. `weights` makes their losses add up to the batch's mean."""

    spans: Spans
    units: tf.Tensor
    pairs: Pairs
    gold: tf.Tensor
    weights: tf.Tensor


class UnpadQueries(keras.layers.Layer):
    @without_autograph
    def call(self, batch: dict[str, tf.Tensor]) -> Queries:
        _, _, token_offsets = batches.real_places(batch["words"])
        places, rows, span_offsets = batches.real_places(batch["spans"][:, :, 2])
        shifted = tf.gather_nd(batch["spans"], places) + take(token_offsets, rows)[:, None]
        first, last, units = tf.unstack(shifted, axis=1)

        places, rows, _ = batches.real_places(batch["queries"][:, :, 5])
        queries = tf.gather_nd(batch["queries"], places)
        pairs = queries[:, :2] + take(span_offsets, rows)[:, None]
        gold = queries[:, 2:5]
        types = tf.math.unsorted_segment_max(gold[:, ::2], pairs, tf.size(first))
        spans = Spans(first, last, tf.maximum(types, 0) - 1)
        weights = 1 / tf.cast(take(batch["batch_queries"], rows), tf.float32)
        return Queries(spans, units, Pairs(*tf.unstack(pairs, axis=1)), gold, weights)
