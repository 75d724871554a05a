"""Training batches: padded and batch-first outside the model, flat inside it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import Passages, Spans, Text, take
from tfjoint.models.rows import Row
from tfjoint.models.words import MAX_CHARACTERS

# All are int32, and every index is local to its row, so that a batch can be split over devices.
SHAPES: dict[str, list[int | None]] = {
    "words": [None],  # the same number for the same word; 0 is padding
    "characters": [None, MAX_CHARACTERS],
    "pieces": [None, None],
    "mentions": [None, 4],  # first token, last token, type + 1, whether the offsets are exact
    "links": [None, 3],  # left mention, right mention, relation class
    "scored": [4],  # the range of tokens that this row scores; its gold entities and relations
}


class Gold(NamedTuple):
    """The annotations of a batch, and which of its tokens count towards the scores."""

    spans: Spans
    exact: tf.Tensor
    left: tf.Tensor
    right: tf.Tensor
    classes: tf.Tensor
    scored: tf.Tensor


def signature() -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([None, *shape], tf.int32) for name, shape in SHAPES.items()}


def model_inputs() -> dict[str, Any]:
    return {name: keras.Input(shape, dtype="int32", name=name) for name, shape in SHAPES.items()}


def pad_rows(rows: Sequence[Row], characters: np.ndarray, pieces: np.ndarray) -> dict[str, Any]:
    words = stack_padded([row.words for row in rows])
    return {
        "words": words,
        "characters": characters[words],
        "pieces": pieces[words],
        "mentions": stack_padded([row.mentions for row in rows]),
        "links": stack_padded([row.links for row in rows]),
        "scored": np.array([row.scored for row in rows], np.int32),
    }


def stack_padded(arrays: list[np.ndarray]) -> np.ndarray:
    stacked = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), np.int32)
    for row, values in zip(stacked, arrays, strict=True):
        row[: len(values)] = values
    return stacked


class Unpad(keras.layers.Layer):
    """Joins the rows of a batch into one run of tokens, and keeps each distinct word once."""

    @without_autograph
    def call(self, batch: dict[str, tf.Tensor]) -> tuple[Text, Gold]:
        places, token_rows, token_offsets = real_places(batch["words"])
        distinct, words = tf.unique(tf.gather_nd(batch["words"], places))
        examples = tf.math.unsorted_segment_min(tf.range(tf.size(words)), words, tf.size(distinct))
        examples = take(places, examples)
        text = Text(
            tf.gather_nd(batch["characters"], examples),
            tf.gather_nd(batch["pieces"], examples),
            words,
            Passages.from_numbers(token_rows),
            tf.constant(0),
        )
        start, stop, _, _ = tf.unstack(take(batch["scored"], token_rows), axis=1)
        scored = (places[:, 1] >= start) & (places[:, 1] < stop)

        places, rows, mention_offsets = real_places(batch["mentions"][:, :, 2])
        first, last, types, exact = tf.unstack(tf.gather_nd(batch["mentions"], places), axis=1)
        shift = take(token_offsets, rows)
        spans = Spans(first + shift, last + shift, types - 1)

        places, rows, _ = real_places(batch["links"][:, :, 2])
        left, right, classes = tf.unstack(tf.gather_nd(batch["links"], places), axis=1)
        shift = take(mention_offsets, rows)
        return text, Gold(spans, exact > 0, left + shift, right + shift, classes, scored)


def real_places(padded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The places that are not padding, their rows, and how many come before each row."""
    places = tf.cast(tf.where(padded > 0), tf.int32)
    counts = tf.reduce_sum(tf.sign(padded), axis=1)
    return places, places[:, 0], tf.cumsum(counts, exclusive=True)
