"""A file that a release saved must always load and answer the same. The weights here are made up.

Each file in `released/`, named FORMAT-PRESET, holds the config and weight names that the release
wrote, and the answer that it gave.
"""

import io
import json
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

import tfjoint
from tfjoint.models import PRESETS, storage

RELEASED = {path.stem: path for path in sorted(Path(__file__).with_name("released").iterdir())}
THRESHOLD_AND_CALIBRATION = {"vars/0": 0.01, "vars/1": [[0.8, 0.3], [1.2, -0.4]]}


def write_file(pinned, path):
    weights = io.BytesIO()
    with h5py.File(weights, "w") as file:
        for name, shape in pinned["weights"].items():
            values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape)
            values = THRESHOLD_AND_CALIBRATION.get(name, values)
            file[name] = np.array(values, "f2" if "piece_vectors" in name else "f4")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", "{}")
        archive.writestr("config.json", json.dumps({"config": pinned["config"]}))
        archive.writestr("model.weights.h5", weights.getvalue())
    return path


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_file_gives_the_answers_it_gave_then(name, tmp_path):
    pinned = json.loads(RELEASED[name].read_text(encoding="utf-8"))
    answer, model = pinned["answer"], tfjoint.load(write_file(pinned, tmp_path / "m.keras"))
    (found,) = model.extract([tfjoint.Document(answer["text"], parse=answer.get("parse"))])
    for kind in ("entities", "relations"):
        expected = [
            item | {"score": pytest.approx(item["score"], abs=1e-4)} for item in answer[kind]
        ]
        assert found.to_dict()[kind] == expected
    assert found.relations if model.spec.schema.relation_types else found.entities


def test_every_preset_is_pinned_in_the_current_format():
    assert {f"{storage.FORMAT}-{preset}" for preset in PRESETS} <= RELEASED.keys()
