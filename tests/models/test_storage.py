import io
import json
import os
import subprocess
import sys
import zipfile

import h5py
import pytest
from tensorflow import keras

import tfjoint
from tfjoint import InputError

TEXTS = ["Nadia Ferreira works for Brightwater Labs in São Paulo."]


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return target


def with_config(change):
    def apply(content):
        config = json.loads(content)
        change(config)
        return json.dumps(config)

    return apply


def test_a_new_offline_process_gives_the_same_answers(model, model_file, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "LC_ALL": "C"}
    command = [sys.executable, "-m", "tfjoint", "predict", model_file, "--text", *TEXTS]
    done = subprocess.run(command, capture_output=True, env=os.environ | offline, check=True)
    assert json.loads(done.stdout) == model.extract(TEXTS)[0].to_dict()
    assert done.stderr == b""


def test_stock_keras_opens_the_file_too(model, model_file):
    opened = keras.models.load_model(model_file)
    assert opened.spec == model.spec
    assert opened.threshold.numpy() == model.threshold.numpy()


def test_any_file_name_will_do(model, tmp_path):
    model.save(tmp_path / "new" / "model")
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["model"]
    assert tfjoint.load(tmp_path / "new" / "model").spec == model.spec


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def fail(_, path):
        with open(path, "wb") as file:  # noqa: PTH123
            file.write(b"half")
        raise OSError("disk full")

    (tmp_path / "m.keras").write_bytes(b"old")
    monkeypatch.setattr(keras.saving, "save_model", fail)
    with pytest.raises(OSError, match="disk full"):
        model.save(tmp_path / "m.keras")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_damaged_files_are_called_so(model_file, tmp_path):
    whole = model_file.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 0xFF
    for content in (b"", b"text", whole[: len(whole) // 2], flipped):
        (tmp_path / "m.keras").write_bytes(content)
        with pytest.raises(InputError, match=r"m\.keras: the file is damaged"):
            tfjoint.load(tmp_path / "m.keras")


def test_missing_and_foreign_files_are_called_so(tmp_path):
    keras.Sequential([keras.layers.Dense(1, input_shape=[1])]).save(tmp_path / "other.keras")
    for name, message in [("other.keras", "not one that tfjoint"), ("no", "No such"), ("", "dir")]:
        with pytest.raises(InputError, match=message):
            tfjoint.load(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(model_file, tmp_path):
    change = with_config(lambda config: config["config"].update(format=3))
    with pytest.raises(InputError, match=r"format 3.*upgrade"):
        tfjoint.load(rewritten(model_file, tmp_path / "m.keras", "config.json", change))


def test_a_module_named_in_the_file_is_not_imported(model_file, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    change = with_config(lambda config: config.update(module="planted"))
    tfjoint.load(rewritten(model_file, tmp_path / "m.keras", "config.json", change))
    assert "planted" not in sys.modules


def test_weights_may_not_point_at_other_files(model_file, tmp_path):
    def link(content):
        buffer = io.BytesIO(content)
        with h5py.File(buffer, "r+") as weights:
            weights["elsewhere"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
        return buffer.getvalue()

    with pytest.raises(InputError, match="refer to other files"):
        tfjoint.load(rewritten(model_file, tmp_path / "m.keras", "model.weights.h5", link))
