"""The strict end-to-end score, counted in the graph."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.models.batches import Gold
from tfjoint.models.confidence import fit_line, log_odds
from tfjoint.models.flat import Found, look_up, span_keys, take, values_at
from tfjoint.schema import Schema

THRESHOLDS = np.arange(100) / 100
LOWEST_SCORE = 0.01
# Scores crowd near 1, so they are counted by their log-odds.
_STEP = 0.05
_LOG_ODDS = np.arange(-100, 300) * _STEP
_BINS = len(_LOG_ODDS)


class Items(NamedTuple):
    """For each span or link: its score, how many labels it holds, and how many are right."""

    scores: tf.Tensor
    predicted: tf.Tensor
    correct: tf.Tensor


class Counts(NamedTuple):
    """How many answers, and how many right ones, had each score; how many gold items there are."""

    predicted: np.ndarray
    correct: np.ndarray
    gold: float

    def by_threshold(self) -> np.ndarray:
        """F1 at each of `THRESHOLDS`."""
        bins = np.searchsorted(1 / (1 + np.exp(-_LOG_ODDS[1:])), THRESHOLDS, side="right")
        predicted, correct = (v[::-1].cumsum()[::-1][bins] for v in (self.predicted, self.correct))
        return 2 * correct / np.maximum(predicted + self.gold, 1)

    def calibration(self) -> tuple[float, float]:
        return fit_line(_LOG_ODDS + _STEP / 2, self.predicted, self.correct)


class Unsaved:
    """Keeps a metric's running counts out of the model file."""

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        pass


class MeanLoss(Unsaved, keras.metrics.Mean):
    pass


class StrictF1(Unsaved, keras.metrics.Metric):
    """Micro F1 from counts that are binned by confidence, so that any threshold can be read."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.predicted = self.add_weight("predicted", [_BINS], initializer="zeros")
        self.correct = self.add_weight("correct", [_BINS], initializer="zeros")
        self.gold = self.add_weight("gold", [], initializer="zeros")
        self.kept = self.add_weight("kept", [2], initializer="zeros")

    def update_state(
        self,
        items: Items,
        gold: tf.Tensor,
        threshold: tf.Tensor | float = 0.0,
    ) -> None:
        scores, predicted, correct = items
        bins = tf.searchsorted(_LOG_ODDS[1:].astype(np.float32), log_odds(scores), side="right")
        counts = tf.stack([tf.cast(predicted, tf.float32), tf.cast(correct, tf.float32)], axis=1)
        binned = tf.math.unsorted_segment_sum(counts, bins, _BINS)
        self.predicted.assign_add(binned[:, 0])
        self.correct.assign_add(binned[:, 1])
        self.gold.assign_add(tf.cast(gold, tf.float32))
        self.kept.assign_add(tf.reduce_sum(tf.where((scores >= threshold)[:, None], counts, 0), 0))

    def result(self) -> tf.Tensor:
        return tf.math.divide_no_nan(2 * self.kept[1], self.kept[0] + self.gold)

    def counts(self) -> Counts:
        return Counts(self.predicted.numpy(), self.correct.numpy(), self.gold.numpy())

    def reset_state(self) -> None:
        for variable in self.variables:
            variable.assign(tf.zeros(variable.shape))


def match(found: Found, gold: Gold, schema: Schema) -> tuple[Items, Items]:
    """The entities and the relations."""
    spans = found.spans
    places, present = look_up(span_keys(*gold.spans[:2]), span_keys(spans.first, spans.last))
    reachable_types = tf.pad(tf.where(gold.exact, gold.spans.type, -1), [[0, 1]])
    right = present & (take(reachable_types, places) == spans.type)
    counted = take(gold.scored, spans.first)

    pairs = span_keys(take(places, found.left), take(places, found.right))
    gold_classes = values_at(span_keys(gold.left, gold.right), gold.classes, pairs, 0)
    classes = list(map(set, schema.relation_classes))
    shared = np.array([[len(a & b) for b in classes] for a in classes], np.int32)
    pair_counted = take(counted, found.left)
    ends_right = pair_counted & take(right, found.left) & take(right, found.right)
    labels = tf.where(pair_counted, tf.gather(shared.diagonal(), found.classes), 0)
    hits = tf.where(ends_right, tf.gather_nd(shared, tf.stack([found.classes, gold_classes], 1)), 0)
    entities = Items(found.span_scores, counted, counted & right)
    return entities, Items(found.link_scores, labels, hits)
