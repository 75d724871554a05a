"""Platt scaling: a line in log-odds that turns a network's scores into chances of being right."""

import numpy as np
import tensorflow as tf

UNCHANGED = (1.0, 0.0)
# With fewer right or wrong answers than this, the line would be mostly chance.
_FEWEST_OF_EACH = 15
_LEAST_SLOPE = 0.05


def log_odds(chances: tf.Tensor) -> tf.Tensor:
    return -tf.math.log(tf.maximum(1 / chances - 1, 0.0))


def calibrated(scores: tf.Tensor, line: tf.Tensor) -> tf.Tensor:
    slope, bias = tf.unstack(line)
    return tf.sigmoid(slope * log_odds(scores) + bias)


def uncalibrated(chances: tf.Tensor, line: tf.Tensor) -> tf.Tensor:
    slope, bias = tf.unstack(line)
    return tf.sigmoid((log_odds(chances) - bias) / slope)


def fit_line(logits: np.ndarray, predicted: np.ndarray, correct: np.ndarray) -> tuple[float, float]:
    """From how many answers had each of `logits`, and how many of those were right."""
    wrong = predicted - correct
    if min(correct.sum(), wrong.sum()) < _FEWEST_OF_EACH:
        return UNCHANGED
    from sklearn.linear_model import LogisticRegression

    labels = np.repeat([1, 0], len(logits))
    fitted = LogisticRegression().fit(np.tile(logits, 2)[:, None], labels, np.r_[correct, wrong])
    slope, bias = fitted.coef_.item(), fitted.intercept_.item()
    return (slope, bias) if slope >= _LEAST_SLOPE else UNCHANGED
