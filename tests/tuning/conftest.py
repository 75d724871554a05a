import pytest

import tfjoint


@pytest.fixture(scope="session")
def corpus():
    return tfjoint.sample("train")[:40], tfjoint.sample("dev")[:20]


@pytest.fixture(scope="session")
def tiny(small):
    return {name: value for name, value in small.items() if name != "learning_rate"}
