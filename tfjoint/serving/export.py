"""Writing a SavedModel version that TF Serving can pick up at any moment."""

import errno
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models.extraction import checked_threshold
from tfjoint.models.extractor import Extractor
from tfjoint.serving.signatures import Served
from tfjoint.serving.verification import probes, requests, verify

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


def export(model: Extractor, base: PathLike, *, threshold: float | None = None) -> Path:
    """Write `model` as the next numbered version under `base`, and return that folder.

    The version appears whole or not at all, and only after it has answered as `extract` does.
    `threshold` replaces the confidence that the model asks of a relation.
    """
    base = Path(base)
    threshold = checked_threshold(model.threshold.numpy() if threshold is None else threshold)
    if (base / "saved_model.pb").exists():
        raise InputError(f"{base} is itself a SavedModel. Give the folder that holds the versions.")
    if not all(np.isfinite(weight).all() for weight in model.trainable_weights):
        raise InputError("The model has weights that are not finite: its training diverged.")
    try:
        base.mkdir(parents=True, exist_ok=True)
        # The server skips folders whose names are not numbers.
        with tempfile.TemporaryDirectory(prefix=".tfjoint-", dir=base) as staging:
            staged = Path(staging, "version")
            served = Served(model, threshold)
            tf.saved_model.save(served, str(staged), served.signatures_by_name())
            _write_warmup(staged / WARMUP_FILE, model)
            verify(staged, model, threshold)
            return _publish(staged, base)
    except OSError as error:
        raise InputError(f"Cannot export to {base}: {error.strerror or error}.") from error


def _write_warmup(path: Path, model: Extractor) -> None:
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as writer:
        for name, inputs in requests(probes(model)).items():
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = name
            for key, value in inputs.items():
                log.predict_log.request.inputs[key].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())


def _publish(staged: Path, base: Path) -> Path:
    while True:
        numbers = [int(child.name) for child in base.iterdir() if child.name.isdecimal()]
        try:
            return staged.rename(base / str(max(numbers, default=0) + 1))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # another export took it first
                raise
