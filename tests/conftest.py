import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TFJOINT_DATA", ""))
    if not (folder / "conll04").is_dir():
        pytest.skip("needs the public corpora: set TFJOINT_DATA to their folder")
    return folder
