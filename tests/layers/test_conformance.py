"""What every public layer must do in someone else's model."""

import doctest
import json

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras

from tfjoint import layers

# No value is a default, so a setting that `get_config` drops is noticed.
ARGUMENTS = {
    "CharCNNHighway": {
        "alphabet_size": 9,
        "character_size": 4,
        "kernels": 4,
        "max_height": 2,
        "max_characters": 5,
        "end_after_padding": False,
        "gate_bias": -1.0,
        "bias_initializer": "ones",
    },
    "KMaxPooling": {"k": 2},
    "LinearChainCRF": {"transition_initializer": "ones"},
    "TreeRecursion": {
        "units": 4,
        "depth": 2,
        "directions": "up",
        "dropout": 0.01,
        "kernel_initializer": "ones",
        "bias_initializer": "ones",
    },
}
SENTENCES = np.array(
    [
        [[1, 2, 3], [4, 0, 0], [5, 6, 0]],
        [[7, 8, 9], [0, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 0], [0, 0, 0]],
    ],
    np.int32,
)
each_layer = pytest.mark.parametrize("name", layers.__all__)


def make(name, /, **more):
    return getattr(layers, name)(**ARGUMENTS[name], **more)


def strangers_model():
    """All the layers in a row, with the mask left to Keras."""
    keras.utils.set_random_seed(0)
    characters = keras.Input([None, None], dtype="int32")
    words = make("CharCNNHighway")(characters)
    chain = tf.zeros_like(characters[:, :, 0]) + tf.range(tf.shape(characters)[1]) - 1
    states = layers.TreeRecursion(8, directions="down")(words, chain)
    tags = make("LinearChainCRF")(keras.layers.Dense(3)(states))
    pooled = make("KMaxPooling")(tags)
    return keras.Model(characters, [words, tags, pooled])


@pytest.fixture
def policy(request):
    keras.mixed_precision.set_global_policy(request.param)
    yield keras.mixed_precision.global_policy()
    keras.mixed_precision.set_global_policy("float32")


@each_layer
def test_config_survives_json(name):
    layer = make(name, name="mine", trainable=False)
    copy = keras.layers.deserialize(json.loads(json.dumps(keras.layers.serialize(layer))))
    assert (type(copy), copy.name, copy.trainable) == (type(layer), "mine", False)
    for argument, value in ARGUMENTS[name].items():
        kept = getattr(copy, argument)
        assert isinstance(kept, keras.initializers.Ones) if value == "ones" else kept == value


@each_layer
def test_the_declared_shape_is_the_real_one(name):
    inputs = SENTENCES if name == "CharCNNHighway" else SENTENCES.astype(np.float32)
    layer = make(name)
    more = [np.tile([-1, 0, 0], (3, 1))] if name == "TreeRecursion" else []
    assert layer.compute_output_shape(inputs.shape) == layer(inputs, *more).shape


@each_layer
def test_the_docstring_example_runs(name):
    layer = getattr(layers, name)
    names = {"tf": tf, "keras": keras, name: layer}
    example = doctest.DocTestParser().get_doctest(layer.__doc__, names, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_padding_and_neighbours_change_nothing():
    model = strangers_model()
    words, tags, pooled = model(np.pad(SENTENCES, [(0, 0), (2, 3), (0, 4)]))
    for row, length in enumerate([3, 1]):
        alone = model(SENTENCES[row : row + 1, :length])
        real = words[row, 2 : 2 + length], tags[row, 2 : 2 + length], pooled[row]
        for found, expected in zip(real, alone, strict=True):
            np.testing.assert_allclose(found, expected[0], atol=1e-6)
    assert not any(np.any(output[2]) for output in (words, tags, pooled))


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16", "mixed_float16"], indirect=True)
def test_fit_save_and_load(policy, tmp_path):
    model = strangers_model()
    dtypes = [output.dtype.name for output in model.outputs]
    assert dtypes == [policy.compute_dtype, "float32", policy.compute_dtype]
    before = model.get_weights()
    assert {weight.dtype.name for weight in before} == {"float32"}

    trainer = keras.Model(model.input, model.outputs[-1])
    trainer.compile(keras.optimizers.SGD(0.5), "mse")
    batches = tf.data.Dataset.from_tensors((SENTENCES, np.tile([1.0, 0, 0], (3, 2, 1)))).repeat(3)
    losses = trainer.fit(batches, epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0]
    for weight, start in zip(model.weights, before, strict=True):
        assert np.isfinite(weight).all() and (weight.numpy() != start).any(), weight.name

    crf = next(layer for layer in model.layers if isinstance(layer, layers.LinearChainCRF))
    clear = tf.one_hot([[2, 0, 1]], 3, 50.0, dtype=tf.float32)
    assert crf.decode(tf.cast(clear, policy.compute_dtype)).numpy().tolist() == [[2, 0, 1]]

    model.save(tmp_path / "model.keras")
    keras.mixed_precision.set_global_policy("float32")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    for found, expected in zip(loaded(SENTENCES), model(SENTENCES), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
