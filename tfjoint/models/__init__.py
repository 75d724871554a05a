"""Building and loading models."""

import pkgutil
from collections.abc import Iterable
from typing import Any

from tfjoint.documents import Document, as_documents
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models import storage
from tfjoint.models.extractor import Extractor
from tfjoint.models.settings import Settings

DEFAULT_PRESET = "cnn"
# Imported on first use, so that loading one preset does not pay for the others.
PRESETS = {
    "cnn": "tfjoint.models.span.model:SpanExtractor",
    "transformer": "tfjoint.models.transformer.model:TransformerExtractor",
    "adel2017": "tfjoint.models.adel.model:AdelExtractor",
    "li2017": "tfjoint.models.tree.model:TreeExtractor",
}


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
    base = as_model(init) if init is not None else None
    chosen = choose_settings(preset, base, settings)
    kind = preset_class(base.preset if base else preset)
    model = kind.from_start(
        kind.prepare(as_documents(documents), chosen, base.spec if base else None)
    )
    if base is not None:
        model.grown_from(base)
    return model


def load(path: PathLike) -> Extractor:
    """Read a model that `model.save` wrote. No code in the file is run."""
    return storage.load(path, PRESETS, preset_class)


def as_model(model: Extractor | PathLike) -> Extractor:
    return model if isinstance(model, Extractor) else load(model)


def preset_class(preset: str | None) -> type[Extractor]:
    if (preset or DEFAULT_PRESET) not in list(PRESETS):
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return pkgutil.resolve_name(PRESETS[preset or DEFAULT_PRESET])


def parse_settings(preset: str | None, settings: dict[str, Any]) -> Settings:
    kind = preset_class(preset)
    for name in (name for name in settings if name not in kind.settings_class.model_fields):
        if owners := [p for p in PRESETS if name in preset_class(p).settings_class.model_fields]:
            raise InputError(
                f"There is no setting {name!r} in the preset {kind.preset}. It belongs to "
                f"{' and '.join(owners)}; choose with `preset` (--preset)."
            )
    return kind.settings_class.parse(settings)


def choose_settings(
    preset: str | None, base: Extractor | None, settings: dict[str, Any]
) -> Settings:
    """The given settings over the preset's defaults, or over those of `base`."""
    if base is None:
        return parse_settings(preset, settings)
    before = base.spec.settings.model_dump()
    chosen = parse_settings(base.preset, before | settings)
    before["preset"] = base.preset
    for name, value in {**chosen.model_dump(), "preset": preset or base.preset}.items():
        if value != before[name] and name not in chosen.training_only:
            raise InputError(
                f"The initial model has {name} = {before[name]!r}; it cannot become {value!r}."
            )
    return chosen
