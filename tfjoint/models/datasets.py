"""A `tf.data.Dataset` of batches, with a known length."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.models import batches
from tfjoint.models.augment import Augmenter
from tfjoint.models.rows import make_rows
from tfjoint.models.span.settings import HeadSettings
from tfjoint.models.spec import Spec
from tfjoint.models.words import WordFeatures, to_utf8
from tfjoint.notes import Notes

MAX_PASSES = 4
MIN_STEPS = 16
_VALIDATION_BATCH_TOKENS = 2048


def make_dataset(
    documents: list[Document], spec: Spec, features: WordFeatures, shuffle: bool
) -> tf.data.Dataset:
    notes = Notes()
    corpus = align_all(documents, notes)
    for document in corpus:
        spec.schema.restrict(document, notes)
    notes.report("In the training data:" if shuffle else "In the validation data:")
    rows, words = make_rows(corpus, spec.schema)
    if not rows:
        raise InputError(f"None of the {len(corpus):,} documents has any text.")
    characters, pieces = (
        np.pad(values.numpy(), [[1, 0], [0, 0]]) for values in features(tf.constant(to_utf8(words)))
    )

    tokens = sum(len(row.words) for row in rows)
    if shuffle:
        assert isinstance(spec.settings, HeadSettings)
        passes = int(np.clip(round(spec.settings.epoch_tokens / tokens), 1, MAX_PASSES))
        passes = max(passes, -(-MIN_STEPS // len(rows)))
        steps = max(tokens * passes // spec.settings.batch_tokens, MIN_STEPS)
        steps = min(steps, len(rows) * passes)
        augmenter = Augmenter(rows, words, spec.settings)
        seed = random.getrandbits(31) if spec.settings.seed is None else spec.settings.seed
        epochs = (
            augmenter.shuffled(passes, np.random.default_rng([seed, n])) for n in itertools.count()
        )
    else:
        steps = min(-(-tokens // _VALIDATION_BATCH_TOKENS), len(rows))
        epochs = (rows for _ in itertools.count())

    def generate() -> Iterator[dict[str, Any]]:
        for group in split_evenly(next(epochs), steps):
            yield batches.pad_rows(group, characters, pieces)

    return as_dataset(generate, batches.signature(), steps)


def as_dataset(
    generate: Callable[[], Iterator[dict[str, Any]]], signature: dict[str, Any], steps: int
) -> tf.data.Dataset:
    """`generate` is called once for each epoch, and yields exactly `steps` batches."""
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    dataset = tf.data.Dataset.from_generator(generate, output_signature=signature)
    dataset = dataset.apply(tf.data.experimental.assert_cardinality(steps))
    return dataset.prefetch(4).with_options(options)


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
