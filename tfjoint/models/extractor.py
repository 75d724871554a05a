"""What every preset shares: a functional Keras model that also reads documents and raw text."""

import functools
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf
from pydantic import TypeAdapter
from tensorflow import keras

from tfjoint.documents import Document, as_documents
from tfjoint.errors import InputError
from tfjoint.files import PathLike
from tfjoint.layers.tracing import without_autograph
from tfjoint.models import storage
from tfjoint.models.confidence import UNCHANGED, calibrated, uncalibrated
from tfjoint.models.extraction import Extraction
from tfjoint.models.fitting import KeepBest, WarmupCosine
from tfjoint.models.flat import Found, Spans, Text
from tfjoint.models.growth import carry_over
from tfjoint.models.metrics import LOWEST_SCORE, MeanLoss, StrictF1, match
from tfjoint.models.pipeline import Pipeline
from tfjoint.models.settings import Settings
from tfjoint.models.spec import Spec, Vocabulary
from tfjoint.models.start import Start
from tfjoint.models.words import WordFeatures
from tfjoint.notes import Notes
from tfjoint.schema import Schema

DEFAULT_THRESHOLD = 0.35
_TOKENS_PER_SENTENCE = 32
_OWN_RATE_CALLBACKS = keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau


class Extractor(keras.Model):
    """Finds entities and relations. Made by `tfjoint.build_model` or `tfjoint.load`.

    A preset builds its graph from a `Spec`, and supplies `prepare`, `make_dataset`, `total_loss`,
    `annotate`, `annotate_batch` and `radius`.

    Attributes:
        spec: the settings, labels and vocabularies.
        threshold: the confidence that a relation needs. `fit` chooses it on validation data.
        calibration: what turns the network's scores into confidences, for entities and for
            relations. `fit` sets it from validation data.
    """

    preset: ClassVar[str]
    settings_class: ClassVar[type[Settings]]

    def __init__(self, spec: Spec, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        super().__init__(inputs=inputs, outputs=outputs, name=self.preset)
        self.spec = spec
        self.threshold = tf.Variable(DEFAULT_THRESHOLD, trainable=False, name="threshold")
        self.calibration = tf.Variable([UNCHANGED] * 2, trainable=False, name="calibration")
        self.mean_loss = MeanLoss("loss", dtype="float32")
        self.entity_f1 = StrictF1("entity_f1", dtype="float32")
        self.relation_f1 = StrictF1("relation_f1", dtype="float32")
        # Metrics already cover every device. Keras would add them up again, once per machine.
        self.distribute_reduction_method = "first"
        self.compile(self.own_optimizer())
        self._has_own_optimizer = True

    @classmethod
    def prepare(cls, documents: list[Document], settings: Any, base: Spec | None) -> Start:
        """Learn labels and vocabularies. With `base`, add to its own and read no weights."""
        raise NotImplementedError

    @classmethod
    def from_start(cls, start: Start) -> "Extractor":
        if start.spec.settings.seed is not None:
            keras.utils.set_random_seed(start.spec.settings.seed)
        model = cls(start.spec)  # type: ignore[call-arg]
        for name, weights in start.pretrained.items():
            model.get_layer(name).set_weights(weights)
        return model

    def own_optimizer(self) -> keras.optimizers.legacy.Optimizer:
        # The older Adam has a fused kernel, which on a CPU is several times faster.
        return keras.optimizers.legacy.Adam(self.spec.settings.learning_rate, global_clipnorm=5.0)

    def schedule(self, horizon: int) -> list[keras.callbacks.Callback]:
        """What steers `own_optimizer` through a run of `horizon` epochs."""
        return [WarmupCosine(self.spec.settings.learning_rate, horizon)]

    def validation_score(self, logs: dict[str, float]) -> float | None:
        """The figure by which `fit` keeps an epoch, or None if the epoch was not validated."""
        if "val_entity_f1" not in logs:
            return None
        return logs["val_entity_f1"] + logs.get("val_relation_f1", 0.0)

    def grown_from(self, old: "Extractor") -> None:
        """Take over the weights of `old`, which may know fewer labels and characters."""
        carry_over(old, self)

    @property
    def radius(self) -> int:
        """How many tokens away the text can still change an answer."""
        raise NotImplementedError

    def total_loss(self, outputs: dict[str, Any]) -> tf.Tensor:
        """The loss of a batch: a sum, not a mean, so that devices can share a batch unevenly."""
        raise NotImplementedError

    @property
    def loss_scale(self) -> float:
        """Makes `total_loss` about that of one sentence, whatever the size of a batch."""
        return _TOKENS_PER_SENTENCE / self.spec.settings.batch_tokens

    def annotate(self, text: Text, given: Spans | None, threshold: tf.Tensor) -> Found:
        """The entities, or the `given` ones typed, and the links that reach `threshold`."""
        raise NotImplementedError

    def annotate_batch(self, text: Text, outputs: dict[str, Any], threshold: tf.Tensor) -> Found:
        """`annotate` for validation, from the `outputs` that the model has already computed."""
        raise NotImplementedError

    def network_threshold(self, threshold: tf.Tensor) -> tf.Tensor:
        """The score in `annotate` that stands for a confidence of `threshold`."""
        return uncalibrated(threshold, self.calibration[1])

    def with_confidences(self, found: Found) -> Found:
        entities, relations = tf.unstack(self.calibration)
        return found._replace(
            span_scores=calibrated(found.span_scores, entities),
            link_scores=calibrated(found.link_scores, relations),
        )

    def paper_scores(self, documents: list[Document]) -> Any:
        """Scores by the rules of the preset's paper, or None if it has no rules of its own."""
        return None

    def word_features(self) -> WordFeatures:
        return WordFeatures(self.spec.alphabet, self.spec.vocabulary)

    def dataset(self, documents: list[Document], shuffle: bool = False) -> tf.data.Dataset:
        """Batches for `fit` and `evaluate`. With `shuffle`, they are for training."""
        notes = Notes()
        dataset = self.make_dataset(as_documents(documents), shuffle, notes)
        notes.report("In the training data:" if shuffle else "In the validation data:")
        return dataset

    def make_dataset(
        self, documents: list[Document], shuffle: bool, notes: Notes
    ) -> tf.data.Dataset:
        """`dataset`, counting in `notes` whatever the model cannot learn."""
        raise NotImplementedError

    def extract(
        self,
        texts: Iterable[str | Document],
        *,
        given_entities: bool = False,
        threshold: float | None = None,
    ) -> list[Document]:
        """One document for each text, in order.

        Args:
            texts: strings, or documents, whose `id` and `meta` are kept.
            given_entities: keep the documents' own entities, type those without a type, and
                relate them. Otherwise their annotations are ignored.
            threshold: the confidence that a relation needs, in place of the model's own.
        """
        return self.extraction.all(texts, given_entities, threshold)

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self, self.word_features())

    @functools.cached_property
    def extraction(self) -> Extraction:
        return Extraction(self.pipeline)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        super().compile(*args, **kwargs)
        self._has_own_optimizer = False

    def fit(
        self,
        x: Any = None,
        *,
        epochs: int = 1,
        callbacks: list[keras.callbacks.Callback] | None = None,
        horizon: int | None = None,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Keras's `fit`, with a learning-rate schedule, ending on the best validated epoch.

        The schedule spans `horizon` epochs, by default `epochs`. It is left out if you compile
        with your own optimizer or pass a callback that sets the rate. The history's `best_epoch`
        counts from 1, and is None without validation.
        """
        if isinstance(x, list) or isinstance(kwargs.get("validation_data"), list):
            raise InputError("Give `fit` batches, not documents: model.dataset(documents).")
        best, callbacks = KeepBest(), list(callbacks or [])
        if self._has_own_optimizer and not any(
            isinstance(c, _OWN_RATE_CALLBACKS) for c in callbacks
        ):
            callbacks += self.schedule(horizon or epochs)
        try:
            history = super().fit(x, epochs=epochs, callbacks=[best, *callbacks], **kwargs)
        except KeyboardInterrupt:
            best.restore()
            raise
        history.best_epoch = best.epoch
        return history

    @without_autograph
    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None
    ) -> tf.Tensor:
        total = self.total_loss(y_pred)
        sentences = tf.cast(tf.math.count_nonzero(x["words"]), tf.float32) / _TOKENS_PER_SENTENCE
        self.mean_loss.update_state(tf.math.divide_no_nan(total, sentences), sentences)
        return total * self.loss_scale

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any) -> dict[str, Any]:
        return {"loss": self.mean_loss.result()}

    @without_autograph
    def test_step(self, data: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        outputs = self(data, training=False)
        self.compute_loss(data, y_pred=outputs)
        text, gold = self.get_layer("unpad")(data)
        cut = self.network_threshold(self.threshold)
        found = self.annotate_batch(text, outputs, tf.minimum(LOWEST_SCORE, cut))
        entities, relations = match(found, gold, self.spec.schema)
        _, _, entity_total, relation_total = tf.unstack(tf.reduce_sum(data["scored"], axis=0))
        self.entity_f1.update_state(entities, entity_total)
        shown: list[keras.metrics.Metric] = [self.mean_loss, self.entity_f1]
        if self.spec.schema.relation_types:
            self.relation_f1.update_state(relations, relation_total, cut)
            shown.append(self.relation_f1)
        return {metric.name: metric.result() for metric in shown}

    def save(self, filepath: PathLike, overwrite: bool = True, **kwargs: Any) -> None:
        """Write one self-contained `.keras` file, atomically. For a SavedModel, use `export`."""
        storage.save(self, filepath, overwrite, kwargs.get("save_format"))

    def get_config(self) -> dict[str, Any]:
        spec = self.spec
        return {
            "format": storage.FORMAT,
            "preset": self.preset,
            "settings": spec.settings.model_dump(),
            "schema": TypeAdapter(Schema).dump_python(spec.schema, mode="json"),
            "alphabet": spec.alphabet,
            "vocabulary": {**vars(spec.vocabulary), "keys": list(spec.vocabulary.keys)},
            "extras": spec.extras,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "Extractor":
        spec = Spec(
            cls.settings_class.parse(config["settings"]),
            TypeAdapter(Schema).validate_python(config["schema"]),
            TypeAdapter(str).validate_python(config["alphabet"]),
            TypeAdapter(Vocabulary).validate_python(config["vocabulary"]),
            TypeAdapter(dict[str, Any]).validate_python(config.get("extras", {})),
        )
        return cls(spec)  # type: ignore[call-arg]

    def load_own_variables(self, store: Any) -> None:
        # Format 1 has no calibration.
        stored = {key: store[key] for key in store.keys()}  # noqa: SIM118
        super().load_own_variables({"1": np.array([UNCHANGED] * 2, np.float32)} | stored)

    def get_compile_config(self) -> None:
        """Nothing to store: a model compiles itself from its settings."""
