"""Training batches: padded and batch-first outside the model, flat inside it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph
from tfjoint.models.flat import Passages, Spans, Text, take
from tfjoint.models.rows import Row
from tfjoint.models.words import WORD_CHARACTERS, WordFeatures, to_utf8

Shapes = dict[str, list[int | None]]

# All are int32, and every index is local to its row, so that a batch can be split over devices.
WORD_SHAPES: Shapes = {
    "words": [None],  # the same number for the same word; 0 is padding
    "characters": [None, WORD_CHARACTERS],
    "pieces": [None, None],
}
SHAPES: Shapes = {
    **WORD_SHAPES,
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


class WordTables:
    """What the model reads of each word of a corpus, by input name. Words are numbered from 1."""

    def __init__(self, **features: tf.Tensor) -> None:
        self.tables = {name: np.insert(rows, 0, 0, axis=0) for name, rows in features.items()}

    @classmethod
    def of(cls, words: list[str], features: WordFeatures) -> "WordTables":
        characters, pieces = features(tf.constant(to_utf8(words), tf.string))
        return cls(characters=characters, pieces=pieces)

    def padded(self, rows: Sequence[Any]) -> dict[str, np.ndarray]:
        words = stack_padded([row.words for row in rows])
        return {"words": words} | {name: table[words] for name, table in self.tables.items()}


def signature(shapes: Shapes) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([None, *shape], tf.int32) for name, shape in shapes.items()}


def model_inputs(shapes: Shapes) -> dict[str, Any]:
    return {name: keras.Input(shape, dtype="int32", name=name) for name, shape in shapes.items()}


def pad_rows(rows: Sequence[Row], tables: WordTables) -> dict[str, Any]:
    return tables.padded(rows) | {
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
        words, characters, pieces = distinct_words(batch, places, "characters", "pieces")
        text = Text(characters, pieces, words, Passages.from_numbers(token_rows), tf.constant(0))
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


def distinct_words(batch: dict[str, tf.Tensor], places: tf.Tensor, *names: str) -> list[tf.Tensor]:
    """The distinct word at each of `places`, then the inputs `names` with a row for each word."""
    distinct, words = tf.unique(tf.gather_nd(batch["words"], places))
    firsts = tf.math.unsorted_segment_min(tf.range(tf.size(words)), words, tf.size(distinct))
    examples = take(places, firsts)
    return [words, *(tf.gather_nd(batch[name], examples) for name in names)]


def real_places(padded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The places that are not padding, their rows, and how many come before each row."""
    places = tf.cast(tf.where(padded > 0), tf.int32)
    counts = tf.reduce_sum(tf.sign(padded), axis=1)
    return places, places[:, 0], tf.cumsum(counts, exclusive=True)
