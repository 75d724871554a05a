"""The `li2017` preset as a functional model."""

import dataclasses
import functools
from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.batches import model_inputs
from tfjoint.models.extractor import Extractor
from tfjoint.models.flat import take
from tfjoint.models.metrics import Items
from tfjoint.models.spec import Spec
from tfjoint.models.start import Start, learn_start
from tfjoint.models.tree import batches
from tfjoint.models.tree.corpus import learn_known, without_relations
from tfjoint.models.tree.decoding import decode
from tfjoint.models.tree.extraction import TreeExtraction
from tfjoint.models.tree.features import Known, TreeFeatures
from tfjoint.models.tree.network import Network
from tfjoint.models.tree.optimizer import RowwiseAdam
from tfjoint.models.tree.pipeline import TreePipeline
from tfjoint.models.tree.settings import TreeSettings
from tfjoint.models.words import to_utf8
from tfjoint.notes import Notes


class TreeExtractor(Extractor):
    """Finds entities, but no relations, in documents that have a `parse`."""

    preset = "li2017"
    settings_class = TreeSettings

    def __init__(self, spec: Spec) -> None:
        assert isinstance(spec.settings, TreeSettings)
        known = Known.model_validate(spec.extras)
        network = Network(spec, spec.settings, known)
        inputs = model_inputs(batches.SHAPES)
        trees, classes = batches.Unpad(name="unpad")(inputs)
        super().__init__(
            spec, inputs, {"logits": network(trees), "classes": classes, "links": trees.links}
        )
        self.network, self.known = network, known

    @property
    def settings(self) -> TreeSettings:
        assert isinstance(self.spec.settings, TreeSettings)
        return self.spec.settings

    @classmethod
    def prepare(cls, documents: list[Document], settings: Any, base: Spec | None) -> Start:
        documents = without_relations(documents, Notes())
        extras = base.extras if base else learn_known(documents, settings).model_dump()
        spec, pretrained = learn_start(
            align_all(documents, Notes(), own_tokens=True), settings, base
        )
        return Start(dataclasses.replace(spec, extras=extras), pretrained)

    @classmethod
    def from_start(cls, start: Start) -> "TreeExtractor":
        model = super().from_start(start)
        assert isinstance(model, cls)
        if start.pretrained:
            # A word starts at its pretrained vector if it has one, and else at random.
            _, pieces = model.pipeline.features(tf.constant(to_utf8(["", *model.known.words])))
            table = model.network.table.table
            table.assign(tf.where(pieces[:, :1] > 0, 0.0, table))
        return model

    @functools.cached_property
    def pipeline(self) -> TreePipeline:
        return TreePipeline(self, TreeFeatures(self.spec, self.known))

    @functools.cached_property
    def extraction(self) -> TreeExtraction:
        return TreeExtraction(self.pipeline, self.settings.form, self.known.labels)

    def make_dataset(
        self, documents: list[Document], shuffle: bool, notes: Notes
    ) -> tf.data.Dataset:
        return batches.make_dataset(documents, self.spec, self.pipeline.features, shuffle, notes)

    def own_optimizer(self) -> keras.optimizers.legacy.Optimizer:
        settings = self.settings
        clipping = {"global_clipnorm": settings.clip_norm} if settings.clip_norm else {}
        return RowwiseAdam(settings.learning_rate, epsilon=settings.epsilon, **clipping)

    def schedule(self, horizon: int) -> list[keras.callbacks.Callback]:
        callbacks = super().schedule(horizon) if self.settings.schedule == "cosine" else []
        if patience := self.settings.patience:
            stop = keras.callbacks.EarlyStopping("val_entity_f1", patience=patience, mode="max")
            callbacks.append(stop)
        return callbacks

    def total_loss(self, outputs: dict[str, Any]) -> tf.Tensor:
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
            outputs["classes"], outputs["logits"]
        )
        return tf.reduce_sum(losses)

    @property
    def loss_scale(self) -> float:
        """The paper's rate and epsilon are chosen for the plain sum over the nodes."""
        return 1.0

    @without_autograph
    def test_step(self, data: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        outputs = self(data, training=False)
        self.compute_loss(data, y_pred=outputs)
        nested = self.spec.schema.nested
        chosen, classes, scores = decode(outputs["logits"], outputs["links"], nested)
        found = Items(scores, tf.ones_like(chosen), classes == take(outputs["classes"], chosen))
        self.entity_f1.update_state(found, tf.reduce_sum(data["counts"][:, 2]))
        return {metric.name: metric.result() for metric in (self.mean_loss, self.entity_f1)}
