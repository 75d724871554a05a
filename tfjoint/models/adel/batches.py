"""Batches of whole sentences, each with all its queries."""

from collections.abc import Sequence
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
from tfjoint.models.datasets import Batcher, seed_of, steps_for
from tfjoint.models.flat import Pairs, Spans, take
from tfjoint.models.rows import Row, make_rows
from tfjoint.models.words import WordFeatures
from tfjoint.schema import Schema

SHAPES: batches.Shapes = {
    **batches.SHAPES,
    "spans": [None, 3],  # first token, last token, unit + 1
    "queries": [None, 6],  # two spans; the gold type, relation and type; 1
    "batch_queries": [],  # how many the whole batch has, on all devices
}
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
        self.word_tables = batches.WordTables.of(words, features)
        self.batcher = Batcher(SHAPES, self._pad)

    def in_order(self) -> tf.data.Dataset:
        return self.batcher.in_order(self.examples, _UNSHUFFLED_BATCH_TOKENS)

    def for_training(self, settings: AdelSettings) -> tf.data.Dataset:
        """Negatives are drawn once, as in the paper. Sentences are shuffled in every epoch."""
        seed = seed_of(settings)
        chance = np.random.default_rng(seed)
        drawn = (
            Example(row, table.subsampled(settings.negatives_kept, chance))
            for row, table in self.examples
        )
        examples = [example for example in drawn if len(example.table.pairs)]
        if not examples:
            raise InputError("There is nothing to learn: no sentence has an entity.")
        return self.batcher.shuffled(examples, steps_for(examples, settings.batch_tokens), seed, 1)

    def _pad(self, examples: Sequence[Example]) -> dict[str, Any]:
        rows, tables = zip(*examples, strict=True)
        queries = [np.column_stack([t.pairs, t.gold, np.ones(len(t.pairs), int)]) for t in tables]
        return batches.pad_rows(rows, self.word_tables) | {
            "spans": batches.stack_padded(
                [np.column_stack([t.spans, t.units + 1]) for t in tables]
            ),
            "queries": batches.stack_padded(queries),
            "batch_queries": np.full(len(rows), sum(map(len, queries)), np.int32),
        }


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
