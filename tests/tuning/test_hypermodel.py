import dataclasses
import gc

import keras_tuner
import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

import tfjoint
from tfjoint.tuning.folder import SETTINGS, Folder

SPACE = {"learning_rate": [0.01, 0.02]}


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("the 1 2\nin 3 1\nof 0 5\n")
    return path


def test_it_has_both_public_names():
    assert tfjoint.HyperModel is tfjoint.tune.HyperModel
    assert issubclass(tfjoint.HyperModel, keras_tuner.HyperModel)


@pytest.mark.parametrize("preset", ["cnn", "adel2017"])
def test_a_trial_starts_as_build_model_would_without_reading_vectors_again(preset, corpus, vectors):
    hypermodel = tfjoint.HyperModel(*corpus, preset=preset, vectors=vectors)
    hp = keras_tuner.HyperParameters()
    expected = tfjoint.build_model(corpus[0], **hypermodel.settings(hp))
    hypermodel.fingerprint()
    vectors.unlink()
    for ours, theirs in zip(
        hypermodel.build(hp).get_weights(), expected.get_weights(), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


def test_the_objective_is_entity_f1_only_without_relations(corpus):
    bare = [dataclasses.replace(document, relations=[]) for document in corpus[0]]
    objectives = [tfjoint.HyperModel(*data).objective for data in (corpus, [bare])]
    assert [(o.name, o.direction) for o in objectives] == [
        ("val_relation_f1", "max"),
        ("val_entity_f1", "max"),
    ]


def test_a_search_from_before_a_setting_existed_goes_on_without_it(corpus, tiny):
    hypermodel = tfjoint.HyperModel(*corpus, space=SPACE, **tiny)
    today = hypermodel.fingerprint()[SETTINGS]
    hypermodel.resume_from(today)
    assert hypermodel.space.defaults["unrelated_parts"] == 0.3
    stored = {name: value for name, value in today.items() if name != "unrelated_parts"}
    hypermodel.resume_from(stored)
    assert hypermodel.fingerprint()[SETTINGS] == stored
    assert hypermodel.settings(keras_tuner.HyperParameters())["unrelated_parts"] == 0


def test_too_few_documents_to_compare_trials_on_are_refused(corpus):
    with pytest.raises(tfjoint.InputError, match="--dev"):
        tfjoint.HyperModel(corpus[0][:3])


def test_a_folder_refuses_any_other_search_and_says_what_differs(corpus, tiny, vectors, tmp_path):
    def fingerprint(train=corpus[0], dev=corpus[1], space=SPACE, **options):
        options = tiny | {"vectors": vectors, "epochs": 2} | options
        return tfjoint.HyperModel(train, dev, space=space, **options).fingerprint()

    folder = Folder(tmp_path / "search")
    with folder.claim(fingerprint()):
        stored = folder.identity.read_bytes()
    folder.require_same(fingerprint([dataclasses.replace(d, id="new") for d in corpus[0]]))
    vectors.write_text("the 9 2\nin 3 1\nof 0 5\n")
    unrelated = [dataclasses.replace(corpus[1][0], entities=[], relations=[]), *corpus[1][1:]]
    other = fingerprint(corpus[0][1:], unrelated, {"learning_rate": [0.01]}, epochs=3, seed=1)
    with pytest.raises(tfjoint.InputError) as refusal, folder.claim(other):
        pass
    for part in ("training data;", "dev data;", "space (learning_rate)", "(seed)", "; vectors"):
        assert part in str(refusal.value)
    assert "epochs (2 then, 3 now)" in str(refusal.value)
    assert folder.identity.read_bytes() == stored


class Rates(keras.callbacks.Callback):
    seen = []  # noqa: RUF012 (the tuner copies callbacks, but not their class)

    def on_epoch_end(self, epoch, logs=None):
        self.seen.append(float(self.model.optimizer.learning_rate))


def training_graphs():
    gc.collect()
    graphs = [item for item in gc.get_objects() if issubclass(type(item), tf.Graph)]
    return sum(getattr(graph, "name", "") == "train_function" for graph in graphs)


def test_keras_tuners_own_hyperband_returns_the_scored_model_and_frees_it(corpus, tiny, tmp_path):
    hypermodel = tfjoint.HyperModel(*corpus, space=SPACE, epochs=16, **tiny)
    tuner = keras_tuner.Hyperband(
        hypermodel, hypermodel.objective, max_epochs=16, factor=2, seed=1, directory=tmp_path
    )
    hp = tuner.oracle.get_space()
    hp.values |= {"tuner/epochs": 8, "tuner/initial_epoch": 0}
    trial = keras_tuner.engine.trial.Trial(hp, "0")
    graphs_before = training_graphs()
    (measures,) = tuner.run_trial(trial, callbacks=[Rates()])

    assert len(Rates.seen) == 8
    assert Rates.seen[-1] == pytest.approx(0.01 / 2, rel=0.05)  # halfway down the full schedule
    scores = tfjoint.score(corpus[1], tuner.load_model(trial).extract(corpus[1]))
    assert measures["val_entity_f1"] == scores.entities.micro.f1 > 0
    assert measures["val_relation_f1"] == scores.relations.micro.f1
    assert training_graphs() <= graphs_before


def test_the_winner_of_a_search_answers_as_its_trial_did(tiny, tmp_path, monkeypatch):
    hypermodel = tfjoint.HyperModel(
        tfjoint.sample("dev"), tfjoint.sample("train"), space=SPACE, epochs=5, **tiny
    )
    scored = []
    monkeypatch.setattr(
        hypermodel,
        "_measure",
        lambda model: scored.append(model) or tfjoint.HyperModel._measure(hypermodel, model),
    )

    def assert_same_confidences():
        tfjoint.tune.search(hypermodel, tmp_path, max_trials=1)
        (trial,), best = scored, tfjoint.load(tmp_path / "best.keras")
        assert (trial.calibration.numpy() != [1, 0]).all()
        np.testing.assert_allclose(best.calibration, trial.calibration, rtol=1e-4)
        np.testing.assert_allclose(best.threshold, trial.threshold, rtol=1e-4)

    assert_same_confidences()
    # As the releases that did not store the calibration wrote it.
    earlier = {"weights": list(scored[0].trainable_weights), "threshold": scored[0].threshold}
    tf.train.Checkpoint(**earlier).write(str(Folder(tmp_path).weights("0")))
    assert_same_confidences()
