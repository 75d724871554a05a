import numpy as np
import pytest
import tensorflow as tf

import tfjoint
from tfjoint.calibration import calibration_errors
from tfjoint.models.confidence import UNCHANGED, calibrated, uncalibrated
from tfjoint.models.metrics import Items, StrictF1


def counted(scores, right):
    metric = StrictF1("f1")
    metric.update_state(Items(tf.constant(scores, tf.float32), np.ones(len(right)), right), 1)
    return metric.counts()


def test_a_known_line_is_found_again():
    random = np.random.default_rng(0)
    logits = random.uniform(-4, 10, 50_000)
    right = random.random(len(logits)) < 1 / (1 + np.exp(-(0.4 * logits - 1)))
    assert counted(1 / (1 + np.exp(-logits)), right).calibration() == pytest.approx(
        (0.4, -1), abs=0.04
    )


@pytest.mark.parametrize("right", [np.arange(100) >= 3, np.arange(100) < 50])
def test_too_few_mistakes_or_scores_that_mislead_change_nothing(right):
    assert counted(np.linspace(0.1, 0.9, 100), right).calibration() == UNCHANGED


def test_a_threshold_maps_back_exactly_and_the_ends_stay():
    line, scores = tf.constant([0.5, -1.0]), tf.constant([0, 0.2, 0.5, 0.99, 1])
    chances = calibrated(scores, line).numpy()
    assert chances[[0, 2, 4]] == pytest.approx([0, 1 / (1 + np.e), 1])
    assert uncalibrated(tf.constant(chances), line).numpy() == pytest.approx(
        scores.numpy(), abs=1e-5
    )


def test_fit_brings_confidence_nearer_to_precision_and_the_file_keeps_it(model_file):
    model, dev = tfjoint.load(model_file), tfjoint.sample("dev")
    fitted = calibration_errors(dev, model.extract(dev, threshold=0.02))["relations"]
    above = [r.score for d in model.extract(dev, threshold=0.6) for r in d.relations]
    every = [r.score for d in model.extract(dev, threshold=0) for r in d.relations]
    assert above == pytest.approx([score for score in every if score >= 0.6], abs=1e-4) != []
    cut = float(model.network_threshold(0.02))
    model.calibration.assign([UNCHANGED] * 2)
    assert fitted < calibration_errors(dev, model.extract(dev, threshold=cut))["relations"]


def test_a_higher_threshold_is_more_precise(model):
    test = tfjoint.sample("test")
    found = [tfjoint.score(test, model.extract(test, threshold=t)) for t in (0.02, 0.3, 0.7)]
    low, middle, high = (scores.relations.micro.precision for scores in found)
    assert low < middle < high
