"""From tokens to the pairs that a setup asks about, and from the answers to entities and links."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfjoint.adel2017.queries import Labels
from tfjoint.adel2017.votes import tie_breaks
from tfjoint.models.adel.sentences import MAX_TOKENS
from tfjoint.models.flat import (
    UNTYPED,
    Found,
    Pairs,
    Passages,
    Spans,
    indices_of,
    look_up,
    ranges,
    span_keys,
    take,
)

# An entity of many spans is judged by this many of its last ones.
_SPANS_READ = 3


class Runs(NamedTuple):
    """Entities, and the first and last of the table's spans that make up each."""

    entities: Spans
    first: tf.Tensor
    last: tf.Tensor


class Cells(NamedTuple):
    """A filled table: the best `answers` `[pairs, 3]`, and `chances` `[pairs, 3, labels]`."""

    spans: Spans
    pairs: Pairs
    answers: tf.Tensor
    chances: tf.Tensor


def spans_to_ask(setup: int, passages: Passages, given: Spans | None) -> tuple[Spans, Runs | None]:
    """The table's spans, and where the given entities stand among them."""
    tokens = tf.range(tf.size(passages.first))
    singles = Spans(tokens, tokens, tf.fill(tf.shape(tokens), UNTYPED))
    if given is None:
        return singles, None
    within = given._replace(last=tf.minimum(given.last, take(passages.last, given.first)))
    if setup == 3:
        return singles, Runs(given, within.first, within.last)
    spans, places = within, tf.range(tf.size(given.first))
    if setup == 2:
        begun = tf.searchsorted(given.first, tokens, side="right")
        outside = take(singles, indices_of(begun == tf.searchsorted(tf.sort(within.last), tokens)))
        spans = Spans(*(tf.concat(both, axis=0) for both in zip(within, outside, strict=True)))
        order = tf.argsort(spans.first, stable=True)
        spans, places = take(spans, order), take(tf.math.invert_permutation(order), places)
    return spans, Runs(given, places, places)


def pairs_to_ask(spans: Spans, passages: Passages, both_orders: bool) -> Pairs:
    """As `make_table` pairs them. The bound on partners binds only where given spans overlap."""
    first, last = Passages.from_numbers(take(passages.first, spans.first))
    own = tf.range(tf.size(first))
    starts = tf.maximum(first, own - MAX_TOKENS) if both_orders else own
    left, right = ranges(starts, tf.minimum(last, own + MAX_TOKENS) + 1)
    return take(Pairs(left, right), indices_of((left != right) | take(first == last, left)))


class TableReader:
    """`classes` is as `signatures.allowed_classes` returns it."""

    def __init__(self, labels: Labels, classes: np.ndarray, directed: bool) -> None:
        self.types, self.relations = map(len, labels)
        self.tie_breaks = tie_breaks(labels.entities)
        self.classes, self.directed = classes, directed

    def __call__(
        self, cells: Cells, passages: Passages, runs: Runs | None, threshold: tf.Tensor
    ) -> Found:
        def by_span(ballots: tf.Tensor) -> tf.Tensor:
            ends = tf.stack(cells.pairs, axis=1)
            return tf.math.unsorted_segment_sum(ballots, ends, tf.size(cells.spans.first))

        votes = by_span(tf.one_hot(cells.answers[:, ::2], self.types))
        chances = by_span(cells.chances[:, ::2, : self.types])
        chances /= tf.reduce_sum(votes, axis=1, keepdims=True)
        if runs is None:
            winners = tf.argmax(votes + self.tie_breaks, axis=1, output_type=tf.int32)
            runs = _runs_of_one_type(winners - 1, passages)
        members = tf.maximum(runs.last[:, None] - tf.range(_SPANS_READ), runs.first[:, None])
        votes, chances = (tf.reduce_mean(take(v, members), 1)[:, 1:] for v in (votes, chances))
        # A given entity needs a type even if every vote says O.
        likeliest = tf.argmax(votes + chances, axis=1, output_type=tf.int32)
        is_open = runs.entities.type == UNTYPED
        entities = runs.entities._replace(type=tf.where(is_open, likeliest, runs.entities.type))
        scores = tf.reduce_sum(chances * tf.one_hot(entities.type, self.types - 1), axis=1)
        scores = tf.minimum(scores, 1.0)
        if self.relations == 1:
            nothing = tf.zeros([0], tf.int32)
            return Found(entities, scores, nothing, nothing, nothing, tf.zeros([0]))
        links = self._links(cells, entities, members, passages)
        _, _, classes, link_scores = links
        kept = indices_of((classes > 0) & (link_scores >= threshold))
        return Found(entities, scores, *take(links, kept))

    def _links(
        self, cells: Cells, entities: Spans, members: tf.Tensor, passages: Passages
    ) -> tuple[tf.Tensor, ...]:
        """For each pair of entities, the likeliest class that their types allow."""
        pairs = pairs_to_ask(entities, passages, both_orders=False)
        left, right = take(pairs, indices_of(pairs.left != pairs.right))
        keys = span_keys(*cells.pairs)
        table = tf.pad(cells.chances[:, 1, self.types + 1 :], [[1, 0], [0, 0]])

        def mean_chances(rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
            wanted = span_keys(take(members, rows)[:, :, None], take(members, columns)[:, None])
            places, present = look_up(keys, tf.reshape(wanted, [-1]))
            places = tf.reshape(tf.where(present, places + 1, 0), [-1, _SPANS_READ**2])
            return tf.reduce_mean(take(table, places), axis=1)

        forward = mean_chances(left, right)
        backward = mean_chances(right, left) if self.directed else forward
        types = tf.stack([take(entities.type, left), take(entities.type, right)], axis=1)
        classes = tf.reshape(tf.gather_nd(self.classes, types), [-1, 2 * (self.relations - 1)])
        chances = tf.where(classes > 0, tf.concat([forward, backward], axis=1), -1.0)
        best = tf.one_hot(tf.argmax(chances, axis=1), classes.shape[1], dtype=tf.int32)
        return left, right, tf.reduce_sum(best * classes, 1), tf.reduce_max(chances, axis=1)


def _runs_of_one_type(types: tf.Tensor, passages: Passages) -> Runs:
    """Setup 3's entities: the longest runs of tokens that were voted the same type."""
    tokens, around = tf.range(tf.size(types)), tf.pad(types, [[1, 1]])
    first = indices_of((types != UNTYPED) & ((types != around[:-2]) | (tokens == passages.first)))
    last = indices_of((types != UNTYPED) & ((types != around[2:]) | (tokens == passages.last)))
    return Runs(Spans(first, last, take(types, first)), first, last)
