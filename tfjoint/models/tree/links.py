"""Arithmetic on the `Links` of many nodes at once."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfjoint.documents import Document
from tfjoint.models.flat import ranges, take
from tfjoint.models.words import to_utf8
from tfjoint.trees.forest import NONE, Forest, Links

COLUMNS = len(Links._fields)
_NUMBERS_TOKENS = np.array([name in ("first", "last", "head") for name in Links._fields], np.int32)


def moved(links: tf.Tensor, tokens: tf.Tensor, nodes: tf.Tensor) -> tf.Tensor:
    """`[nodes, COLUMNS]` renumbered, as when `tokens` and `nodes` more stand before each."""
    tokens, nodes = (tf.cast(count, tf.int32)[..., None] for count in (tokens, nodes))
    shift = tokens * _NUMBERS_TOKENS + nodes * (1 - _NUMBERS_TOKENS)
    return tf.where(links == NONE, NONE, links + shift)


def flattened(
    documents: Sequence[Document], forests: Sequence[Forest]
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The words, labels and links of several forests as those of one."""
    pairs = zip(documents, forests, strict=True)
    words = to_utf8(word for document, forest in pairs for word in forest.words(document.text))
    labels = to_utf8(label for forest in forests for label in forest.labels)
    sizes = np.array([(len(f.starts), len(f.links)) for f in forests], np.int32).reshape(-1, 2)
    before = np.repeat(sizes.cumsum(axis=0) - sizes, sizes[:, 1], axis=0)
    values = (value for forest in forests for node in forest.links for value in node)
    links = moved(tf.constant(np.fromiter(values, np.int32).reshape(-1, COLUMNS)), *before.T)
    return tf.constant(words, tf.string), tf.constant(labels, tf.string), links


def columns(links: tf.Tensor) -> Links:
    return Links(*tf.unstack(links, COLUMNS, axis=1))


def is_root(links: Links) -> tf.Tensor:
    return (links.parent == NONE) & (links.left_part == NONE)


def sentences(links: Links) -> tf.Tensor:
    """The sentence of each node, counted from 0."""
    return tf.cumsum(tf.cast(is_root(links), tf.int32)) - 1


def is_leaf(links: Links) -> tf.Tensor:
    children = tf.math.unsorted_segment_sum(
        tf.ones_like(links.parent), links.parent, tf.size(links.parent)
    )
    return (children == 0) & (links.left_part == NONE)


def siblings(parents: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The left and the right sibling of each node, or -1."""
    order = tf.argsort(parents, stable=True)
    ordered = take(parents, order)
    related = (ordered[1:] == ordered[:-1]) & (ordered[1:] != NONE)
    places = tf.math.invert_permutation(order)
    left = tf.concat([[NONE], tf.where(related, order[:-1], NONE)], axis=0)
    right = tf.concat([tf.where(related, order[1:], NONE), [NONE]], axis=0)
    return take(left, places), take(right, places)


def or_none(values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """`values[indices]`, and -1 where the index is -1."""
    return take(tf.concat([[NONE], values], axis=0), indices + 1)


def counted_places(counts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first `counts` places of each padded row, and the row of each."""
    places = tf.stack(ranges(tf.zeros_like(counts), counts), axis=1)
    return places, places[:, 0]


def unpadded(links: tf.Tensor, token_counts: tf.Tensor, node_counts: tf.Tensor) -> tf.Tensor:
    """`[batch, nodes, COLUMNS]`, numbered within each row, as the links of one forest."""
    places, rows = counted_places(node_counts)
    before = (take(tf.cumsum(n, exclusive=True), rows) for n in (token_counts, node_counts))
    return moved(tf.gather_nd(links, places), *before)
