from pathlib import Path

import keras_tuner
import pytest

import tfjoint
from tfjoint.config import read_toml
from tfjoint.models import PRESETS, parse_settings
from tfjoint.tuning.space import Choices, Range, bundled_space

EXAMPLES = Path(__file__).parents[2] / "tuning"


@pytest.fixture
def space_of(corpus, tmp_path):
    def read(text, **options):
        path = tmp_path / "space.toml"
        path.write_text(text, encoding="utf-8")
        return tfjoint.HyperModel(*corpus, space=path, **options).space

    return read


def test_lists_ranges_and_fixed_values(space_of):
    space = space_of("""
        seed = 7
        k = [1, 3, 3]
        context_layers = { min = 2, max = 4 }
        dropout = { min = 0, max = 0.3, step = 0.1 }
        word_dropout = [0, 0.5]
        learning_rate = { min = 1e-4, max = 1, log = true }
    """)
    assert space.defaults == parse_settings("cnn", {"seed": 7}).model_dump()
    assert space.searched == {
        "k": Choices((1, 3)),
        "context_layers": Range(2, 4),
        "dropout": Choices((0.0, 0.1, 0.2, 0.3)),
        "word_dropout": Choices((0.0, 0.5)),
        "learning_rate": Range(1e-4, 1.0, log=True),
    }
    hp = keras_tuner.HyperParameters()
    space.draw(hp)
    assert [type(item).__name__ for item in hp.space] == "Choice Int Choice Choice Float".split()  # noqa: SIM905


def test_drawn_numbers_are_short_and_stay_in_range(space_of):
    space, hp = space_of("dropout = { min = 0.1, max = 0.9999 }"), keras_tuner.HyperParameters()
    space.draw(hp)
    for drawn, used in ((0.123456, 0.123), (0.9998, 0.9999)):
        hp.values["dropout"] = drawn
        assert space.draw(hp)["dropout"] == used


def test_options_win_over_the_file(space_of):
    space = space_of("k = [1, 2]\nseed = [1, 2]", seed=5)
    assert (list(space.searched), space.defaults["seed"]) == (["k"], 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("context_filter = [8]", "Did you mean 'context_filters'"),
        ("k = [1]\ndropot = 0.1", "Did you mean 'dropout'"),
        ("k = []", "is empty"),
        ("k = { min = 3, max = 1 }", "range of k is empty"),
        ("k = { min = 1 }", "not a range"),
        ("k = { min = 1, max = 3, stop = 1 }", "min, max, stop"),
        ("[space]\nk = [1, 2]", "under no heading"),
        ("k = [1, 99999]", "k = 99999"),
        ("k = [1, '2']", "k = '2'"),
        ("k = [[1]]", r"k = \[1\]"),
        ("k = { min = 1, max = 2.5 }", "k = 2.5"),
        ("k = { min = 1, max = 3, step = 0 }", "above 0"),
        ("k = { min = 1, max = 3, step = 0.5 }", "whole number"),
        ("k = { min = 1, max = 3, log = 'no' }", "true or false"),
        ("dropout = { min = 0, max = 0.5, log = true }", "min above 0"),
        ("dropout = { min = 0, max = 0.5, step = 1e-300 }", "steps"),
        ("dropout = { min = 0, max = nan }", "dropout = nan"),
        ("vectors = { min = 'a', max = 'b' }", "not a number"),
        ("k = 2", "Nothing to search"),
        ("", "Nothing to search"),
        ("k = [1]\npreset = 'lstm'", "no preset 'lstm'"),
        ("k = [1]\npreset = ['cnn']", "no preset"),
        ("k = [1]\nepochs = [1, 2]", "number of epochs"),
        ("k = [1]\nprecision = 'half'", "no precision 'half'"),
        ("k = [1", "not a TOML file"),
    ],
)
def test_a_mistake_is_named_with_its_file(space_of, text, message):
    with pytest.raises(tfjoint.InputError, match=rf"space\.toml: .*{message}"):
        space_of(text)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_a_space_and_a_copy_to_edit(preset, corpus):
    assert tfjoint.HyperModel(*corpus, preset=preset).preset == preset
    copy = EXAMPLES / "spaces" / f"{preset}.toml"
    assert read_toml(copy) == read_toml(bundled_space(preset))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("spaces/*.toml")), ids=lambda path: path.stem)
def test_the_example_spaces_are_valid(path, corpus):
    assert len(tfjoint.HyperModel(*corpus, space=path).space.searched) >= 4
