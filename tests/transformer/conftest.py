import pytest

import tfjoint


@pytest.fixture(scope="session")
def head(small, encoder):
    settings = {name: value for name, value in small.items() if name != "vectors"}
    return settings | {"preset": "transformer", "encoder": encoder, "batch_tokens": 256}


@pytest.fixture(scope="session")
def tuned(head):
    """Shared, so no test may change it."""
    return tfjoint.train(tfjoint.sample("train"), tfjoint.sample("dev"), epochs=1, **head)
