"""The tensors that pass between a model's parts. All are flat, so nothing computes on padding."""

from typing import NamedTuple

import tensorflow as tf

UNTYPED = -1
IMPOSSIBLE = -1e4  # the logit of a label that is ruled out
_KEY_BASE = 2**31


class Passages(NamedTuple):
    """For each token, the first and last token of the passage it stands in."""

    first: tf.Tensor
    last: tf.Tensor

    @classmethod
    def from_numbers(cls, numbers: tf.Tensor) -> "Passages":
        """`numbers` rises from each passage to the next."""
        return cls(
            tf.searchsorted(numbers, numbers), tf.searchsorted(numbers, numbers, side="right") - 1
        )


class Text(NamedTuple):
    """Tokens. `words` indexes the rows of `characters` and `pieces`, one per distinct word.

    `before` is how much of the first passage a window left out, by `WordFeatures.sizes`.
    """

    characters: tf.Tensor
    pieces: tf.Tensor
    words: tf.Tensor
    passages: Passages
    before: tf.Tensor | int = 0


class Spans(NamedTuple):
    """Sorted runs of tokens, both ends included. A type may be UNTYPED."""

    first: tf.Tensor
    last: tf.Tensor
    type: tf.Tensor


class Pairs(NamedTuple):
    """Sorted indices of two mentions, `left` < `right`. Direction is part of the class."""

    left: tf.Tensor
    right: tf.Tensor


class Found(NamedTuple):
    """A model's answer. Each link joins the spans `left` < `right` with a relation class."""

    spans: Spans
    span_scores: tf.Tensor
    left: tf.Tensor
    right: tf.Tensor
    classes: tf.Tensor
    link_scores: tf.Tensor


def indices_of(flags: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reshape(tf.where(flags), [-1]), tf.int32)


def take(structure: tf.Tensor | tuple, indices: tf.Tensor) -> tf.Tensor:
    return tf.nest.map_structure(lambda values: tf.gather(values, indices), structure)


def ranges(starts: tf.Tensor, limits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Every `(i, value)` with `starts[i] <= value < limits[i]`, in order."""
    sizes = limits - starts
    within = tf.range(tf.maximum(tf.reduce_max(sizes), 0)) < sizes[:, None]
    owners, steps = tf.unstack(tf.cast(tf.where(within), tf.int32), 2, axis=1)
    return owners, tf.gather(starts, owners) + steps


def span_keys(first: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
    """One int64 for two numbers, which sorts as they do."""
    return tf.cast(first, tf.int64) * _KEY_BASE + tf.cast(last, tf.int64)


def span_ends(keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The two numbers that `span_keys` joined."""
    return tf.cast(keys // _KEY_BASE, tf.int32), tf.cast(keys % _KEY_BASE, tf.int32)


def look_up(keys: tf.Tensor, wanted: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Where each of `wanted` stands in the sorted `keys`, and whether it is there at all."""
    places = tf.searchsorted(keys, wanted)
    return places, tf.gather(tf.concat([keys, [-1]], axis=0), places) == wanted


def values_at(keys: tf.Tensor, values: tf.Tensor, wanted: tf.Tensor, default: int) -> tf.Tensor:
    places, present = look_up(keys, wanted)
    return tf.where(present, tf.gather(tf.pad(values, [[0, 1]]), places), default)
