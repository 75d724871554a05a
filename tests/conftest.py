import os
from pathlib import Path

import pytest

import tfjoint

pytest_plugins = ["tiny_bert"]

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TFJOINT_DATA", ""))
    if not (folder / "conll04").is_dir():
        pytest.skip("needs the public corpora: set TFJOINT_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def small():
    """Settings that learn the sample in seconds."""
    return {
        "vectors": "none",
        "seed": 0,
        "character_kernels": 12,
        "context_filters": 48,
        "context_layers": 2,
        "entity_hidden": 48,
        "entity_filters": 8,
        "relation_layers": 1,
        "relation_hidden": 48,
        "input_dropout": 0.05,
        "learning_rate": 6e-3,
    }


@pytest.fixture(scope="session")
def model(small):
    """Shared, so no test may change it."""
    return tfjoint.train(tfjoint.sample("train"), tfjoint.sample("dev"), epochs=6, **small)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sample.keras"
    model.save(path)
    return path
