"""Building and loading models."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models import storage
from tfjoint.models.extractor import Extractor
from tfjoint.models.span.model import SpanExtractor
from tfjoint.models.spec import Spec
from tfjoint.models.vectors import load_vectors
from tfjoint.models.words import learn_alphabet
from tfjoint.notes import Notes
from tfjoint.schema import Schema

PRESETS: dict[str, Any] = {"cnn": SpanExtractor}


def build_model(documents: list[Document], preset: str = "cnn", **settings: Any) -> Extractor:
    """A compiled, untrained model for the labels in `documents`."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    chosen = PRESETS[preset].settings_class.parse(settings)
    corpus = align_all(documents, Notes())
    schema = Schema.learn(corpus)
    words = [word for document in corpus for word in document.words]
    vectors = load_vectors(chosen.vectors, set(words))
    if chosen.seed is not None:
        keras.utils.set_random_seed(chosen.seed)
    model = PRESETS[preset](Spec(chosen, schema, learn_alphabet(words), vectors.vocabulary))
    if vectors.vocabulary.keys:
        model.get_layer("vectors").set_weights([vectors.table])
    return model


def load(path: PathLike) -> Extractor:
    """Read a model that `model.save` wrote. No code in the file is run."""
    return storage.load(path, PRESETS)
