"""Writing a model as a SavedModel that stock TF Serving takes as it is."""

import dataclasses
import json
import logging
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models.extraction import checked_threshold
from tfjoint.models.extractor import Extractor
from tfjoint.notes import filtering
from tfjoint.serving import probes
from tfjoint.serving.reply import TREE_FORM_FILE, request, signatures_for
from tfjoint.serving.signatures import save_signatures
from tfjoint.serving.verification import verify
from tfjoint.serving.versions import add_version

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


def export(
    model: Extractor,
    base: PathLike,
    *,
    threshold: float | None = None,
    verify_on: Iterable[str | Document] = (),
) -> Path:
    """Write `model` as the next numbered version under `base`, and return that folder.

    The version appears whole or not at all, and only after it has answered as `extract` does.

    Args:
        threshold: the confidence that a relation needs, in place of the model's own.
        verify_on: texts or documents to add to that check. They are not written to the export.
    """
    if not isinstance(model, Extractor):
        raise InputError(f"Expected a model, not a {type(model).__name__}. See tfjoint.load.")
    if "://" in os.fspath(base):
        raise InputError(f"Cannot export to {base}. Export to a local folder and copy it there.")
    if "[" in os.fspath(base):
        raise InputError(f"Cannot export to {base}: TensorFlow reads [ in a path as a pattern.")
    cut = checked_threshold(model.threshold.numpy() if threshold is None else threshold)
    if not all(np.isfinite(weight.numpy()).all() for weight in model.trainable_weights):
        raise InputError("The model has weights that are not finite: its training diverged.")
    documents = list(map(model.extraction.as_probe, probes.for_verification(model.spec, verify_on)))

    def write(folder: Path) -> None:
        try:
            save_signatures(model, cut, folder)
            _write_warmup(folder / WARMUP_FILE, model)
            if trees := model.extraction.trees:
                (folder / TREE_FORM_FILE).write_text(json.dumps(dataclasses.asdict(trees)))
        except tf.errors.OpError as error:  # how TensorFlow reports a full disk
            raise OSError(error.message) from error
        verify(folder, model, cut, documents)

    # TensorFlow would announce paths in the staging folder, which is gone a moment later.
    with filtering(tf.get_logger(), _is_a_warning):
        return add_version(Path(base), write)


def _is_a_warning(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING


def _write_warmup(path: Path, model: Extractor) -> None:
    path.parent.mkdir()
    trees = model.extraction.trees
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in signatures_for(trees):
            # One row each: a record wider than the server's max_batch_size would fail the load.
            for document in map(model.extraction.as_probe, probes.own_sentences(model.spec)):
                log = prediction_log_pb2.PredictionLog()
                log.predict_log.request.model_spec.signature_name = signature
                for name, value in request([document], signature, trees).items():
                    log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
                writer.write(log.SerializeToString())
