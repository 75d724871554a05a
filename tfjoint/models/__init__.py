"""Building and loading models."""

from collections.abc import Iterable
from typing import Any

from tensorflow import keras

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models import storage
from tfjoint.models.extractor import Extractor
from tfjoint.models.growth import carry_over
from tfjoint.models.settings import Settings
from tfjoint.models.span.model import SpanExtractor
from tfjoint.models.spec import Spec
from tfjoint.models.vectors import load_vectors, warn_if_uncovered
from tfjoint.models.words import learn_alphabet
from tfjoint.notes import Notes
from tfjoint.schema import Schema

DEFAULT_PRESET = "cnn"
PRESETS: dict[str, Any] = {"cnn": SpanExtractor}


def build_model(
    documents: Iterable[Document],
    preset: str | None = None,
    *,
    init: Extractor | PathLike | None = None,
    **settings: Any,
) -> Extractor:
    """A compiled functional Keras model for the labels in `documents`.

    Args:
        preset: the architecture; `cnn` by default.
        init: a model, or its file, to go on from. Its labels are kept and new ones added.
        settings: those of the preset. With `init`, the ones that fix the weights cannot change.
    """
    base = init if init is None or isinstance(init, Extractor) else load(init)
    chosen = (
        parse_settings(preset, settings) if base is None else _continued(base, preset, settings)
    )
    corpus = align_all(documents, Notes())
    schema = Schema.learn(corpus, base.spec.schema if base else None)
    words = [word for document in corpus for word in document.words]
    alphabet = learn_alphabet(words, base.spec.alphabet if base else "")
    if chosen.seed is not None:
        keras.utils.set_random_seed(chosen.seed)
    if base is None:
        vocabulary, table = load_vectors(chosen.vectors, set(words))
        model = PRESETS[preset or DEFAULT_PRESET](Spec(chosen, schema, alphabet, vocabulary))
        if vocabulary.keys:
            model.get_layer("vectors").set_weights([table])
    else:
        model = PRESETS[base.preset](Spec(chosen, schema, alphabet, base.spec.vocabulary))
        carry_over(base, model)
    warn_if_uncovered(chosen.vectors, model.spec.vocabulary, words)
    return model


def load(path: PathLike) -> Extractor:
    """Read a model that `model.save` wrote. No code in the file is run."""
    return storage.load(path, PRESETS)


def parse_settings(preset: str | None, settings: dict[str, Any]) -> Settings:
    if (preset or DEFAULT_PRESET) not in list(PRESETS):
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[preset or DEFAULT_PRESET].settings_class.parse(settings)


def _continued(base: Extractor, preset: str | None, settings: dict[str, Any]) -> Settings:
    before = base.spec.settings.model_dump()
    chosen = parse_settings(base.preset, before | settings)
    before["preset"] = base.preset
    for name, value in {**chosen.model_dump(), "preset": preset or base.preset}.items():
        if value != before[name] and name not in chosen.training_only:
            raise InputError(
                f"The initial model has {name} = {before[name]!r}; it cannot become {value!r}."
            )
    return chosen
