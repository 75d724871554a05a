"""The `.keras` file: written atomically, and read without running anything that it names."""

import io
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import h5py
from tensorflow import keras

from tfjoint.errors import InputError
from tfjoint.files import PathLike, replacing

FORMAT = 2
MAX_CONFIG_BYTES = 256 * 2**20
MAX_WEIGHT_BYTES = 8 * 2**30


def save(model: keras.Model, path: PathLike, overwrite: bool, save_format: str | None) -> None:
    if save_format not in (None, "keras", "keras_v3"):
        raise InputError("Models are saved as .keras files. For a SavedModel, use tfjoint.export.")
    if not overwrite and Path(path).exists():
        raise InputError(f"{path} exists, and overwrite is off.")
    with replacing(path) as staged:
        archive = staged.with_name("model.keras")  # Keras insists on the suffix
        keras.saving.save_model(model, str(archive))
        archive.replace(staged)


def load(path: PathLike, presets: Collection[str], preset_class: Callable[[str], Any]) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            config = json.loads(_member(archive, "config.json", MAX_CONFIG_BYTES)).get("config")
            if not isinstance(config, dict) or not {"format", "preset"} <= config.keys():
                raise InputError("it is a Keras model, but not one that tfjoint saved")
            if config["format"] not in range(1, FORMAT + 1) or config["preset"] not in presets:
                raise InputError(
                    f"it has format {config['format']!r} and preset {config['preset']!r}, which "
                    "this release does not know; upgrade tfjoint"
                )
            _require_self_contained(_member(archive, "model.weights.h5", MAX_WEIGHT_BYTES))
        model = preset_class(config["preset"]).from_config(config)
        _load_weights(model, Path(path))
    except InputError as error:
        raise InputError(f"Cannot load {path}: {str(error).rstrip('.')}.") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(
            f"Cannot load {path}: {error.strerror}. Expected a .keras file."
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        KeyError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"Cannot load {path}: the file is damaged or is not a tfjoint model ({cause})."
        ) from error
    return model


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if archive.getinfo(name).file_size > limit:
        raise InputError(f"its {name} is over the limit of {limit:,} bytes")
    return archive.read(name)


def _require_self_contained(weights: bytes) -> None:
    """HDF5 can point at other files on this machine, whose bytes would become weights."""

    def check(group: h5py.Group, depth: int) -> None:
        for name in group:
            if not isinstance(group.get(name, getlink=True), h5py.HardLink) or depth > 16:
                raise InputError("its weights refer to other files")
            item = group[name]
            if isinstance(item, h5py.Group):
                check(item, depth + 1)
            elif item.external or item.is_virtual or item.nbytes > len(weights):
                raise InputError("its weights refer to other files")

    with h5py.File(io.BytesIO(weights)) as file:
        check(file, 0)


def _load_weights(model: keras.Model, path: Path) -> None:
    if path.suffix == ".keras":
        model.load_weights(str(path))
    else:
        with tempfile.TemporaryDirectory() as folder:  # Keras goes by the suffix
            model.load_weights(shutil.copy(path, Path(folder, "model.keras")))
