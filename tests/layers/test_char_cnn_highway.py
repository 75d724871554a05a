import numpy as np
import pytest
import tensorflow as tf

from tfjoint.layers import CharCNNHighway

ALPHABET = 6


def built(**arguments):
    layer = CharCNNHighway(ALPHABET, **arguments)
    layer.build([None, None])
    rng = np.random.default_rng(0)
    layer.set_weights([rng.normal(0, 0.3, weight.shape) for weight in layer.weights])
    return layer


def as_published(layer, word):
    """One word's vector, step by step as Li et al. (2017) describe it."""
    table = layer.embeddings.numpy() if layer.character_size else np.eye(ALPHABET + 2)
    *letters, start, end = table
    characters = [letters[number - 1] for number in word[: layer.max_characters]]
    padding = [0 * start] * (layer.max_characters - len(characters))
    ending = [*padding, end] if layer.end_after_padding else [end, *padding]
    matrix = np.array([start, *characters, *ending])
    features = []
    for filters in layer.filters:
        height = filters.shape[0]
        windows = [matrix[i : i + height] for i in range(len(matrix) - height + 1)]
        responses = [np.tensordot(window, filters.numpy()) for window in windows]
        features.extend(np.maximum(responses, 0).max(axis=0))
    u = np.array(features)
    t = 1 / (1 + np.exp(-(u @ layer.gate_kernel.numpy() + layer.gate_offset.numpy())))
    return (1 - t) * u + t * np.maximum(u @ layer.value_kernel.numpy() + layer.value_offset, 0)


def padded(words):
    width = max(map(len, words))
    return np.array([[*word, *[0] * (width - len(word))] for word in words], np.int32)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"end_after_padding": False},
        {"character_size": 5, "kernels": 3},
        {"character_size": 5, "end_after_padding": False, "max_height": 5, "max_characters": 3},
    ],
    ids=str,
)
def test_equals_the_published_network(arguments):
    layer, rng = built(**arguments), np.random.default_rng(1)
    words = [rng.integers(1, ALPHABET + 1, size) for size in (1, 2, 7, 17, 18, 19, 30)]
    expected = [as_published(layer, word) for word in words]
    np.testing.assert_allclose(layer(padded(words)), expected, atol=1e-4)
    np.testing.assert_allclose(layer(padded(words[:2])), expected[:2], atol=1e-4)


def test_the_defaults_are_the_published_sizes():
    layer = CharCNNHighway(ALPHABET)
    assert layer(padded([[1]])).shape == (1, 240)
    assert [each.shape for each in layer.filters] == [(1, 8, 40), (2, 8, 80), (3, 8, 120)]
    assert layer.count_params() == 8 * (40 + 160 + 360) + 2 * (240 * 240 + 240)
    assert np.mean(layer.gate_offset) == pytest.approx(-2, abs=0.05)
    assert np.std(layer.gate_offset) == pytest.approx(0.1, abs=0.04)


def test_a_word_of_padding_gives_zeros_and_is_masked():
    layer, words = built(), padded([[1, 2], []])
    assert np.any(layer(words), axis=1).tolist() == [True, False]
    assert layer.compute_mask(words).numpy().tolist() == [True, False]


@pytest.mark.parametrize("character_size", [None, 5])
def test_any_shape_in_a_graph(character_size):
    layer = built(kernels=2, character_size=character_size)
    graph = tf.function(layer, input_signature=[tf.TensorSpec([None] * 3, tf.int64)])
    assert graph.get_concrete_function().output_shapes.as_list() == [None, None, 12]
    words = np.random.default_rng(2).integers(1, ALPHABET + 1, (2, 3, 4))
    expected = [[as_published(layer, word) for word in row] for row in words]
    np.testing.assert_allclose(graph(words), expected, atol=1e-5)
    for shape in [(0, 3, 4), (2, 0, 4), (2, 3, 0)]:
        empty = graph(np.zeros(shape, np.int64))
        np.testing.assert_array_equal(empty, np.zeros((*shape[:2], 12), np.float32), strict=True)


def test_character_numbers_given_as_floats_survive_half_precision():
    # keras.Input is float32 unless told otherwise, and bfloat16 cannot tell 256 from 257.
    layer = CharCNNHighway(300, kernels=2, dtype="mixed_bfloat16")
    words = np.array([[257, 299]])
    np.testing.assert_array_equal(layer(words.astype(np.float32)), layer(words))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alphabet_size": 0}, "`alphabet_size` must be at least 1, not 0"),
        ({"character_size": 0}, "`character_size` must be at least 1, not 0"),
        ({"kernels": -1}, "`kernels` must be at least 1, not -1"),
        ({"max_characters": 1, "max_height": 4}, "`max_height` 4 exceeds a word's 3 positions"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        CharCNNHighway(**{"alphabet_size": ALPHABET, **arguments})
