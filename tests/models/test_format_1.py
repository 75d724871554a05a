"""A file of format 1 must always load and answer the same. Its weights here are made up."""

import io
import json
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

import tfjoint

PINNED = json.loads(Path(__file__).with_name("format_1.json").read_text(encoding="utf-8"))


def write_file(path):
    weights = io.BytesIO()
    with h5py.File(weights, "w") as file:
        for name, shape in PINNED["weights"].items():
            values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.3, shape)
            file[name] = values.astype("f2" if "piece_vectors" in name else "f4") if shape else 0.01
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", "{}")
        archive.writestr("config.json", json.dumps({"config": PINNED["config"]}))
        archive.writestr("model.weights.h5", weights.getvalue())
    return path


def test_format_1_gives_the_answers_it_gave_when_released(tmp_path):
    (found,) = tfjoint.load(write_file(tmp_path / "m.keras")).extract([PINNED["answer"]["text"]])
    for kind in ("entities", "relations"):
        expected = [
            item | {"score": pytest.approx(item["score"], abs=1e-4)}
            for item in PINNED["answer"][kind]
        ]
        assert found.to_dict()[kind] == expected != []
