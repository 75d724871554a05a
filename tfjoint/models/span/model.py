"""The `cnn` preset: one set of layers, wired once for training and reused for extraction."""

from typing import Any, ClassVar

import tensorflow as tf

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.models import batches
from tfjoint.models.extractor import Extractor
from tfjoint.models.flat import IMPOSSIBLE, UNTYPED, Found, Passages, Spans, Text, indices_of, take
from tfjoint.models.settings import Settings
from tfjoint.models.span import mentions, triples
from tfjoint.models.span.dataset import make_dataset
from tfjoint.models.span.network import Network, VectorNetwork
from tfjoint.models.span.pairs import CONTEXT_TOKENS
from tfjoint.models.span.settings import SpanSettings
from tfjoint.models.spec import Spec
from tfjoint.models.start import Start, learn_start
from tfjoint.notes import Notes

_LIKELY_ENTITY = 0.5


class SpanExtractor(Extractor):
    preset = "cnn"
    settings_class: ClassVar[type[Settings]] = SpanSettings
    network_class: ClassVar[type[Network]] = VectorNetwork

    def __init__(self, spec: Spec) -> None:
        network = self.network_class(spec)
        inputs = batches.model_inputs(batches.SHAPES)
        text, gold = batches.Unpad(name="unpad")(inputs)
        states = network.encode(text)
        edges, spans = network.proposer(states, text.passages, gold.spans)
        type_logits = network.span_scorer(states, spans)
        outputs = {"edges": edges, "type_logits": type_logits, "spans": spans, "gold": gold.spans}
        outputs["states"] = states
        if spec.schema.relation_types:
            pairs, class_logits = network.relate(states, text.passages, gold.spans)
            scores, labels, weights = triples.GoldTriples(name="triples")(
                type_logits, class_logits, pairs, gold
            )
            outputs |= {"triples": (scores, labels, weights), "marginals": network.crf(scores)}
        super().__init__(spec, inputs, outputs)
        self.network = network

    @classmethod
    def prepare(cls, documents: list[Document], settings: Any, base: Spec | None) -> Start:
        return learn_start(align_all(documents, Notes()), settings, base)

    def make_dataset(
        self, documents: list[Document], shuffle: bool, notes: Notes
    ) -> tf.data.Dataset:
        return make_dataset(documents, self.spec, self.pipeline.features, shuffle, notes)

    @property
    def radius(self) -> int:
        schema, network = self.spec.schema, self.network
        radius = network.radius + 2 * schema.width + 1
        if schema.relation_types:
            # A link needs its far end's type, which needs that end's other pairs.
            radius += 2 * (schema.reach + schema.width + 1) + schema.width
            radius += network.contexts.convolutions.radius + CONTEXT_TOKENS
        return radius

    def total_loss(self, outputs: dict[str, Any]) -> tf.Tensor:
        loss = mentions.edge_loss(outputs["edges"], outputs["gold"])
        loss += mentions.span_loss(outputs["type_logits"], outputs["spans"])
        if "triples" in outputs:
            scores, labels, weights = outputs["triples"]
            loss -= tf.reduce_sum(weights * self.network.crf.log_likelihood(scores, labels))
        return loss

    def annotate(self, text: Text, given: Spans | None, threshold: tf.Tensor) -> Found:
        return self._decode(self.network.encode(text), text.passages, given, threshold)

    def annotate_batch(self, text: Text, outputs: dict[str, Any], threshold: tf.Tensor) -> Found:
        return self._decode(outputs["states"], text.passages, None, threshold)

    def _decode(
        self, states: tf.Tensor, passages: Passages, given: Spans | None, threshold: tf.Tensor
    ) -> Found:
        schema, network = self.spec.schema, self.network
        if given is None:
            spans, logits, existence = self._detect(states, passages)
        else:
            spans, existence = given, tf.ones(tf.shape(given.type))
            known = tf.one_hot(given.type, len(schema.entity_types), 0.0, IMPOSSIBLE)
            untyped = (given.type == UNTYPED)[:, None]
            logits = tf.where(untyped, network.span_scorer(states, given), known)

        def typed(chances: tf.Tensor) -> tuple[Spans, tf.Tensor]:
            types = tf.argmax(chances, axis=1, output_type=tf.int32)
            return spans._replace(type=types), existence * tf.reduce_max(chances, axis=1)

        spans, scores = typed(tf.nn.softmax(logits))
        if not schema.relation_types:
            nothing = tf.zeros([0], tf.int32)
            return Found(spans, scores, nothing, nothing, nothing, tf.zeros([0]))
        pairs, class_logits = network.relate(states, passages, spans)
        spans, scores = typed(triples.settle_types(network.crf, logits, class_logits, pairs))
        emissions, chances = triples.class_chances(
            network.crf, spans.type, class_logits, pairs, schema
        )
        chances *= take(scores, pairs.left) * take(scores, pairs.right)
        pairs, emissions, chances = take(
            (pairs, emissions, chances), indices_of(chances >= threshold)
        )
        classes = triples.decode_classes(network.crf, emissions, schema)
        return Found(spans, scores, pairs.left, pairs.right, classes, chances)

    def _detect(self, states: tf.Tensor, passages: Passages) -> tuple[Spans, tf.Tensor, tf.Tensor]:
        _, spans = self.network.proposer(states, passages)
        logits = self.network.span_scorer(states, spans)
        existence = 1 - tf.nn.softmax(tf.pad(logits, [[0, 0], [1, 0]]))[:, 0]
        likely = take((spans, logits, existence), indices_of(existence > _LIKELY_ENTITY))
        return take(likely, mentions.without_conflicts(likely[0], likely[2], self.spec.schema))
