"""The paper's dev score, and the learning rate that follows it."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import keras

from tfjoint.adel2017.queries import Labels
from tfjoint.adel2017.scoring import LenientScores, count_items
from tfjoint.models.adel.batches import Queries
from tfjoint.models.metrics import Unsaved

_LOWEST_RATE = 1e-5


class LenientF1(Unsaved, keras.metrics.Metric):
    """Avg EC+RE. It calls the NumPy scorer, so that the paper's rules are written only once."""

    def __init__(self, labels: Labels) -> None:
        super().__init__(name="lenient_f1", dtype="float32")
        self.label_names = tuple(map(tuple, labels))
        self.counts = self.add_weight("counts", [sum(map(len, labels)), 3], initializer="zeros")

    def update_state(self, queries: Queries, answers: tf.Tensor) -> None:
        def count(*arrays: np.ndarray) -> np.ndarray:
            units, pairs, gold, predicted = arrays
            labels = Labels(*self.label_names)
            return count_items(units, pairs, gold, predicted, labels).astype(np.float32)

        arrays = [queries.units, tf.stack(queries.pairs, axis=1), queries.gold, answers]
        self.counts.assign_add(tf.numpy_function(count, arrays, tf.float32))

    def result(self) -> tf.Tensor:
        def average(counts: np.ndarray) -> np.float32:
            return np.float32(LenientScores.from_counts(counts, Labels(*self.label_names)).avg)

        return tf.reshape(tf.numpy_function(average, [self.counts], tf.float32), [])

    def reset_state(self) -> None:
        self.counts.assign(tf.zeros(self.counts.shape))


class Halving(keras.callbacks.Callback):
    """Halves the rate after a bad epoch, and stops training once little of it is left.

    An epoch is bad if its dev score drops or, with `needs_best`, if it sets no record. Without
    validation data, the training loss stands in for that score.
    """

    def __init__(self, rate: float, needs_best: bool) -> None:
        super().__init__()
        self.first_rate, self.needs_best = rate, needs_best

    def on_train_begin(self, logs: Any = None) -> None:
        self.rate, self.bar, self.validated = self.first_rate, -math.inf, False

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        score = self.model.validation_score(logs)
        if score is None and self.validated:
            return  # `validation_freq` skipped this epoch
        self.validated = score is not None
        score = -logs["loss"] if score is None else score
        if score < self.bar or (self.needs_best and score == self.bar):
            self.rate /= 2
            self.model.optimizer.learning_rate = self.rate
            self.model.stop_training |= self.rate < _LOWEST_RATE
        self.bar = max(self.bar, score) if self.needs_best else score

    def on_train_end(self, logs: Any = None) -> None:
        self.model.optimizer.learning_rate = self.first_rate
