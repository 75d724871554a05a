"""Joint entity and relation extraction for Keras and TF Serving."""

import importlib
from typing import Any

from tfjoint.documents import Document, Entity, Relation
from tfjoint.errors import InputError

__version__ = "0.1.0"

# Imported on first use, so that reading, checking and scoring never load TensorFlow.
_HOMES = {
    "read": "tfjoint.formats",
    "write": "tfjoint.formats",
    "sample": "tfjoint.corpora",
    "score": "tfjoint.scoring",
    "check": "tfjoint.audit",
    "build_model": "tfjoint.models",
    "load": "tfjoint.models",
    "train": "tfjoint.training",
    "distill": "tfjoint.training",
    "HyperModel": "tfjoint.tuning.hypermodel",
    "export": "tfjoint.serving.export",
    "read_reply": "tfjoint.serving.reply",
    "draw": "tfjoint.display",
    "error_report": "tfjoint.display",
    "to_frame": "tfjoint.display",
    "to_csv": "tfjoint.display",
    "plot_history": "tfjoint.display",
    "plot_table": "tfjoint.display",
    "plot_transitions": "tfjoint.display",
    "plot_precision_recall": "tfjoint.display",
}

__all__ = ["Document", "Entity", "InputError", "Relation", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in ("layers", "tune"):
        return importlib.import_module(f"tfjoint.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'tfjoint' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "layers", "tune"]
