"""Rows as a `tf.data.Dataset` of batches, with a known length. A row is anything with `words`."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfjoint.models.batches import Shapes, signature
from tfjoint.models.settings import Settings

MIN_STEPS = 16
_UNSHUFFLED_BATCH_TOKENS = 2048


class Batcher(NamedTuple):
    """`pad` makes a batch of some rows, with the `shapes` of the model's inputs."""

    shapes: Shapes
    pad: Callable[[list[Any]], dict[str, Any]]

    def in_order(
        self, rows: list[Any], batch_tokens: int = _UNSHUFFLED_BATCH_TOKENS
    ) -> tf.data.Dataset:
        return self._dataset(lambda _: rows, steps_for(rows, batch_tokens))

    def drawn(
        self, draw: Callable[[np.random.Generator], list[Any]], steps: int, *seed: int
    ) -> tf.data.Dataset:
        """`draw` gives the rows of each epoch."""
        return self._dataset(lambda epoch: draw(np.random.default_rng([*seed, epoch])), steps)

    def shuffled(self, rows: list[Any], steps: int, *seed: int) -> tf.data.Dataset:
        return self.drawn(
            lambda chance: [rows[at] for at in chance.permutation(len(rows))], steps, *seed
        )

    def _dataset(self, rows_of: Callable[[int], list[Any]], steps: int) -> tf.data.Dataset:
        epochs = itertools.count()

        def generate() -> Iterator[dict[str, Any]]:
            return map(self.pad, split_evenly(rows_of(next(epochs)), steps))

        options = tf.data.Options()
        sharding = options.experimental_distribute
        sharding.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
        dataset = tf.data.Dataset.from_generator(generate, output_signature=signature(self.shapes))
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(steps))
        return dataset.prefetch(4).with_options(options)


def seed_of(settings: Settings) -> int:
    return random.getrandbits(31) if settings.seed is None else settings.seed


def steps_for(rows: list[Any], batch_tokens: int) -> int:
    return min(-(-sum(len(row.words) for row in rows) // batch_tokens), len(rows))


def split_evenly(rows: list[Any], steps: int) -> Iterator[list[Any]]:
    """Exactly `steps` groups with about equally many `words`. Too few rows are used again."""
    rows = rows * -(-steps // len(rows))
    totals = np.cumsum([len(row.words) for row in rows])
    start = 0
    for step in range(1, steps + 1):
        even = int(np.searchsorted(totals, totals[-1] * step / steps, side="right"))
        stop = min(max(even, start + 1), len(rows) - (steps - step))
        yield rows[start:stop]
        start = stop
