import math

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

import tfjoint
from tfjoint import Document, Entity, InputError, Relation
from tfjoint.layers import CharCNNHighway, KMaxPooling, LinearChainCRF


@pytest.fixture(scope="module")
def few():
    return tfjoint.sample("train")[:40]


def test_the_model_is_functional_with_several_inputs_and_the_three_layers(model):
    assert isinstance(model, keras.Model)
    assert len(model.inputs) > 1
    assert {CharCNNHighway, KMaxPooling, LinearChainCRF} <= set(map(type, model.layers))


def test_the_logs_equal_the_strict_scorer(model):
    dev = tfjoint.sample("dev")
    long = Document(" ".join(d.text for d in dev))
    shift = 0
    for document in dev:
        before = len(long.entities)
        long.entities += [Entity(e.start + shift, e.end + shift, e.type) for e in document.entities]
        long.relations += [
            Relation(r.head + before, r.tail + before, r.type) for r in document.relations
        ]
        shift += len(document.text) + 1
    unreachable = Document(
        "Ann Reyes lives in Lisbon.",
        [Entity(0, 9, "Person"), Entity(19, 24, "Place"), Entity(10, 15, "Verb")],
        [Relation(0, 1, "lives_in"), Relation(0, 2, "does")],
    )
    for gold, tolerance in [([*dev, unreachable], 1e-6), ([long], 0.02)]:
        logs = model.evaluate(model.dataset(gold), verbose=0, return_dict=True)
        scores = tfjoint.score(gold, model.extract(gold))
        assert logs["entity_f1"] == pytest.approx(scores.entities.micro.f1, abs=tolerance)
        assert logs["relation_f1"] == pytest.approx(scores.relations.micro.f1, abs=tolerance)


def test_every_weight_gets_a_gradient_and_padding_changes_no_loss(model, few):
    batch = next(iter(model.dataset(few)))
    with tf.GradientTape() as tape:
        loss = model.total_loss(model(batch, training=False))
    for weight, gradient in zip(
        model.trainable_weights, tape.gradient(loss, model.trainable_weights), strict=True
    ):
        assert tf.reduce_any(tf.convert_to_tensor(gradient) != 0), weight.name
    parts = [next(iter(model.dataset(part))) for part in (few[:1], few[1:])]
    apart = sum(model.total_loss(model(part, training=False)) for part in parts)
    assert float(apart) == pytest.approx(float(loss), rel=1e-4)


def test_stock_callbacks_and_the_best_epoch(few, small, tmp_path):
    class Crash(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            if epoch == 2:
                raise RuntimeError("power cut")

    class Ruin(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            if len(self.model.history.epoch) >= 3:
                for weight in self.model.trainable_weights:
                    weight.assign(weight * 0)

    def callbacks():
        watch = {"monitor": "val_entity_f1", "mode": "max"}
        return [
            keras.callbacks.BackupAndRestore(str(tmp_path / "backup")),
            keras.callbacks.ModelCheckpoint(f"{tmp_path}/best.keras", save_best_only=True, **watch),
            keras.callbacks.ModelCheckpoint(f"{tmp_path}/last.h5", save_weights_only=True),
            keras.callbacks.EarlyStopping(patience=3, **watch),
            keras.callbacks.TensorBoard(tmp_path / "logs"),
        ]

    model = tfjoint.build_model(few, **small)
    train, dev = model.dataset(few, shuffle=True), model.dataset(few)
    options = {"validation_data": dev, "epochs": 20, "verbose": 0}
    with pytest.raises(RuntimeError, match="power cut"):
        model.fit(train, callbacks=[*callbacks(), Crash()], **options)
    history = model.fit(train, callbacks=[*callbacks(), Ruin()], **options)

    scores = history.history["val_entity_f1"]
    assert history.epoch[0] == 2 and history.epoch[-1] < 19
    assert scores[history.epoch.index(history.best_epoch - 1)] == max(scores)
    assert set(history.history) == {"loss", "val_loss", "val_entity_f1", "val_relation_f1"}
    assert scores[-1] == 0 < model.evaluate(dev, verbose=0, return_dict=True)["entity_f1"]
    saved = tfjoint.load(tmp_path / "best.keras")
    assert tfjoint.score(few, saved.extract(few)).entities.micro.f1 == pytest.approx(max(scores))
    assert list((tmp_path / "logs" / "validation").glob("events*"))


def test_the_same_seed_gives_the_same_weights_from_fit_and_from_train(few, small):
    model = tfjoint.build_model(few, **small)
    model.fit(model.dataset(few, shuffle=True), epochs=2, verbose=0)
    again = tfjoint.train(few, [], epochs=2, **small)
    for first, second in zip(model.trainable_weights, again.trainable_weights, strict=True):
        np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_fits_extracts_and_exports(few, small, policy, tmp_path):
    (tmp_path / "v.txt").write_text("the 1 0\nin 0 1\n")
    keras.mixed_precision.set_global_policy(policy)
    try:
        model = tfjoint.build_model(few, **small | {"vectors": tmp_path / "v.txt"})
    finally:
        keras.mixed_precision.set_global_policy("float32")
    losses = model.fit(model.dataset(few, shuffle=True), epochs=3, verbose=0).history["loss"]
    assert math.isfinite(losses[0]) and losses[-1] < losses[0]
    assert any(document.entities for document in model.extract(few))
    assert tfjoint.export(model, tmp_path / "serving").name == "1"


def test_going_on_keeps_what_was_learned_and_adds_labels(model, model_file):
    text = "Ann Reyes owns ßß, a boat."
    new = Document(text, [Entity(0, 9, "Person"), Entity(15, 17, "Boat")], [Relation(0, 1, "owns")])
    grown = tfjoint.build_model([new], init=model_file, learning_rate=3e-3)
    assert grown.spec.schema.entity_types == (*model.spec.schema.entity_types, "Boat")
    assert grown.spec.alphabet == model.spec.alphabet + "ß"
    dev = tfjoint.sample("dev")
    kept = tfjoint.score(model.extract(dev), grown.extract(dev))
    assert kept.entities.micro.f1 > 0.95 and kept.relations.micro.f1 > 0.9

    grown.fit(grown.dataset([new] * 10 + dev, shuffle=True), epochs=12, verbose=0)
    assert tfjoint.score([new], grown.extract([new])).relations.micro.f1 == 1
    with pytest.raises(InputError, match="context_filters = 48; it cannot become 64"):
        tfjoint.build_model([new], init=model, context_filters=64)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dropuot": 0.1}, "Did you mean 'dropout'"),
        ({"dropout": 1.5}, "dropout = 1.5"),
        ({"k": "3"}, "k = '3'"),
        ({"preset": "rnn"}, "no preset 'rnn'"),
    ],
)
def test_bad_settings_are_named(few, settings, message):
    with pytest.raises(InputError, match=message):
        tfjoint.build_model(few, **settings)
