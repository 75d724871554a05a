"""The model as keras-tuner sees it."""

import dataclasses
import hashlib
import json
import logging
import statistics
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import keras_tuner
import numpy as np
from keras_tuner.src.engine.tuner_utils import SaveBestEpoch
from tensorflow import keras

from tfjoint.config import read_toml
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.models import DEFAULT_PRESET, parse_settings, preset_class
from tfjoint.models.extractor import Extractor
from tfjoint.models.settings import Settings
from tfjoint.models.spec import Spec
from tfjoint.models.start import Start
from tfjoint.notes import filtering
from tfjoint.scoring import extract_to_score, score
from tfjoint.training import devices
from tfjoint.training.recipe import RefuseDivergence, default_epochs, require_count, split
from tfjoint.training.tracing import prepare_optimizer
from tfjoint.tuning.folder import SETTINGS
from tfjoint.tuning.space import Choices, bundled_space, parse_space

_TIMING_SECONDS = 0.5


class _Start(NamedTuple):
    """What all trials with the same vectors share."""

    spec: Spec
    pretrained: dict[str, list[np.ndarray]]
    shapes: list[list[int]]
    steps: int


class HyperModel(keras_tuner.HyperModel):
    """Builds and trains tfjoint models for any keras-tuner tuner.

    ```python
    hypermodel = tfjoint.HyperModel(train, dev, space={"context_filters": [64, 128, 256]})
    tuner = keras_tuner.RandomSearch(hypermodel, hypermodel.objective, max_trials=3)
    tuner.search(epochs=10)
    model = tuner.get_best_models()[0]
    ```

    Args:
        dev: the documents that trials are scored on. By default a tenth is held out.
        space: a TOML file, or a dict of the same shape. By default the preset's own space.
        options: the preset, `epochs`, `precision` and settings. They win over `space`.

    Attributes:
        objective: dev relation micro F1, or entity micro F1 where the data has no relations.
    """

    def __init__(
        self,
        documents: Iterable[Document],
        dev: Iterable[Document] | None = None,
        *,
        space: PathLike | Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        if space is None:
            preset = options.get("preset", DEFAULT_PRESET)
            parse_settings(preset, {})
            space = bundled_space(preset)
        entries = {"seed": 0, **(space if isinstance(space, Mapping) else read_toml(space))}
        entries |= options
        self.preset = entries.pop("preset", DEFAULT_PRESET)
        self.precision = entries.pop("precision", None)
        self._epochs = entries.pop("epochs", None)
        try:
            require_count("epochs", self._epochs)
            devices.require_precision(self.precision)
            self.space = parse_space(entries, lambda s: parse_settings(self.preset, s).model_dump())
        except InputError as error:
            where = "Search space" if isinstance(space, Mapping) else space
            raise InputError(f"{where}: {error}") from None

        self.documents, self.dev = split(documents, dev)
        if not any(document.entities for document in self.dev):
            raise InputError(
                "A search compares trials on dev documents, and there are none with entities. "
                "Give some (--dev), or at least ten annotated texts to hold some out of."
            )
        related = all(any(d.relations for d in part) for part in (self.documents, self.dev))
        name = "val_relation_f1" if related else "val_entity_f1"
        self.objective = keras_tuner.Objective(name, "max")
        self._starts: dict[str, _Start] = {}
        devices.grow_gpu_memory()

    @property
    def epochs(self) -> int:
        """The full length of a trial: as given, or what `train` would choose."""
        defaults = parse_settings(self.preset, self.space.defaults)
        return self._epochs or default_epochs(defaults, self._start(defaults).steps)

    def settings(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's preset and settings, as `build_model` and `train` take them."""
        return {"preset": self.preset, **self.space.draw(hp)}

    def build(self, hp: keras_tuner.HyperParameters) -> Extractor:
        settings = parse_settings(self.preset, self.space.draw(hp))
        spec, pretrained, _, _ = self._start(settings)
        start = Start(dataclasses.replace(spec, settings=settings), pretrained)
        return devices.build_in_precision(
            lambda: preset_class(self.preset).from_start(start), self.precision
        )

    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: Extractor,
        *,
        epochs: int | None = None,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        **kwargs: Any,
    ) -> dict[str, float]:
        """Train, then measure the best epoch with its chosen threshold, as `evaluate` would."""
        epochs = epochs or self.epochs
        # Hyperband trains in instalments, which must be parts of one learning-rate schedule.
        horizon = max(self.epochs, epochs) if "tuner/epochs" in hp.values else epochs
        # The tuner's checkpoint must hold the model that is scored, so it is written afterwards.
        checkpoints = [c for c in callbacks if isinstance(c, SaveBestEpoch)]
        prepare_optimizer(model)
        try:
            with filtering(logging.getLogger("tensorflow"), _not_about_retracing):
                model.fit(
                    model.dataset(self.documents, shuffle=True),
                    validation_data=model.dataset(self.dev),
                    epochs=epochs,
                    callbacks=[RefuseDivergence(), *(c for c in callbacks if c not in checkpoints)],
                    **{"verbose": 0, "horizon": horizon, **kwargs},
                )
                measures = self._measure(model)
        except InputError as error:
            raise keras_tuner.errors.FailedTrialError(str(error)) from None
        for checkpoint in checkpoints:
            checkpoint.set_model(model)
            checkpoint.on_epoch_end(epochs - 1, measures)
        return measures

    def resume_from(self, stored: dict[str, Any]) -> None:
        """Let a search that began before a setting existed go on as it began, without it."""
        kind = preset_class(self.preset).settings_class
        for name, value in kind.before_added.items():
            if name not in stored and self.space.defaults[name] == kind.model_fields[name].default:
                self.space.defaults[name] = value

    def fingerprint(self) -> dict[str, Any]:
        """Everything that trials must share to be comparable, under names fit for a message."""
        starts = self._listed_starts()
        before_added = preset_class(self.preset).settings_class.before_added
        layers = [weights for start in starts for weights in start.pretrained.values()]
        return {
            "training data": _digest(map(_annotations, self.documents)),
            "dev data": _digest(map(_annotations, self.dev)),
            "preset": self.preset,
            "search space": {name: vars(values) for name, values in self.space.searched.items()},
            SETTINGS: {
                name: value
                for name, value in self.space.defaults.items()
                if (name, value) not in before_added.items()
            },
            "epochs": self.epochs,
            "vectors": _digest(array.tobytes() for weights in layers for array in weights),
            "network": _digest(json.dumps(start.shapes).encode() for start in starts),
        }

    def _start(self, settings: Settings) -> _Start:
        """Labels are learnt and pretrained weights are read once, however many trials follow."""
        shared = {name: getattr(settings, name) for name in settings.prepared_from}
        key = json.dumps(shared)
        if key not in self._starts:
            kind = preset_class(self.preset)
            first = parse_settings(self.preset, self.space.defaults | shared)
            start = kind.prepare(self.documents, first, None)
            model = kind.from_start(start)
            self._starts[key] = _Start(
                *start,
                [weight.shape.as_list() for weight in model.trainable_weights],
                len(model.dataset(self.documents, shuffle=True)),
            )
        return self._starts[key]

    def _listed_starts(self) -> list[_Start]:
        """That of the defaults, then one for each other source that the space lists."""
        defaults = parse_settings(self.preset, self.space.defaults)
        listed = [defaults]
        for name in defaults.prepared_from:
            searched = self.space.searched.get(name)
            for value in searched.values if isinstance(searched, Choices) else ():
                if value != getattr(defaults, name):
                    listed.append(parse_settings(self.preset, self.space.defaults | {name: value}))
        return list(map(self._start, listed))

    def _measure(self, model: Extractor) -> dict[str, float]:
        # This is also the warm-up for the timing.
        scores = score(self.dev, extract_to_score(model, self.dev))
        passes: list[float] = []
        while sum(passes) < _TIMING_SECONDS:
            started = time.perf_counter()
            extract_to_score(model, self.dev)
            passes.append(time.perf_counter() - started)
        return {
            "val_entity_f1": scores.entities.micro.f1,
            "val_relation_f1": scores.relations.micro.f1,
            "parameters": devices.count_parameters(model),
            "texts_per_second": len(self.dev) / statistics.median(passes),
        }


def _not_about_retracing(record: logging.LogRecord) -> bool:
    """TensorFlow takes the tracing of each new model for a mistake."""
    return "triggered tf.function retracing" not in record.getMessage()


def _annotations(document: Document) -> bytes:
    """What training sees of a document. Its id, meta and scores may change freely."""
    entities = [(entity.start, entity.end, entity.type) for entity in document.entities]
    relations = [(relation.head, relation.tail, relation.type) for relation in document.relations]
    parse = [] if document.parse is None else [document.parse]
    return json.dumps([document.text, entities, relations, *parse], default=int).encode()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
