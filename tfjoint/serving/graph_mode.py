"""An export loaded into a session, which is how TF Serving runs it."""

import json
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfjoint.files import PathLike
from tfjoint.notes import filtering
from tfjoint.serving.reply import TREE_FORM_FILE
from tfjoint.trees import TreeForm


class GraphModeExport:
    """`trees` is the form of the trees that the export reads, or None if it reads raw text."""

    def __init__(self, folder: PathLike) -> None:
        self.trees = None
        if tf.io.gfile.exists(f"{folder}/{TREE_FORM_FILE}"):
            with tf.io.gfile.GFile(f"{folder}/{TREE_FORM_FILE}") as file:
                self.trees = TreeForm(**json.load(file))
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with filtering(tf.get_logger(), _is_not_deprecation), self.session.graph.as_default():
            self.meta_graph = tf.compat.v1.saved_model.load(
                self.session, [tf.saved_model.SERVING], str(folder)
            )

    def run(self, signature: str, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        tensors = self.meta_graph.signature_def[signature]
        return self.session.run(
            {name: tensor.name for name, tensor in tensors.outputs.items()},
            {tensors.inputs[name].name: value for name, value in inputs.items()},
        )

    def assign(self, variable: str, value: float | np.ndarray) -> None:
        """Change a loaded variable. The files stay as they are."""
        with self.session.graph.as_default() as graph:
            handle = graph.get_tensor_by_name(f"{variable}:0")
            self.session.run(tf.raw_ops.AssignVariableOp(resource=handle, value=value))

    def close(self) -> None:
        self.session.close()


def _is_not_deprecation(record: logging.LogRecord) -> bool:
    """TensorFlow advises its eager loader, which would hide what only the server runs into."""
    return "is deprecated" not in record.getMessage()
