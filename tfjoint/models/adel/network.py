"""The published network, arranged so that everything before a pair's tanh is done once per span."""

import math
from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.adel2017.queries import Labels
from tfjoint.layers import KMaxPooling, LinearChainCRF
from tfjoint.layers.tracing import without_autograph
from tfjoint.models.adel import contexts
from tfjoint.models.adel.settings import AdelSettings
from tfjoint.models.flat import IMPOSSIBLE, Pairs, Passages, Spans, Text, take
from tfjoint.models.spec import Spec
from tfjoint.models.word_layers import PieceVectors, spelling_layer

MAX_SPAN_TOKENS = 20
_SPAN_WIDTH = 2
_MAX_NORM = 3.0


class SpanParts(keras.layers.Layer):
    """Each span's three pooled parts, `[spans, size]`: left context, right context, the span."""

    def __init__(self, settings: AdelSettings, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.k = settings.k
        self.size = settings.k * (2 * settings.context_filters + settings.entity_filters)
        self.context_kernel, self.context_bias = self._convolution(
            "context", contexts.WIDTH, depth, settings.context_filters
        )
        self.span_kernel, self.span_bias = self._convolution(
            "span", _SPAN_WIDTH, depth, settings.entity_filters
        )
        self.pooling = KMaxPooling(settings.k)

    def _convolution(self, name: str, width: int, depth: int, filters: int) -> tuple[Any, Any]:
        limit = math.sqrt(6 / (width * depth * (1 + filters / 3)))
        start = keras.initializers.RandomUniform(-limit, limit)
        return (
            self.add_weight(f"{name}_kernel", [width, depth, filters], initializer=start),
            self.add_weight(f"{name}_bias", [filters], initializer="zeros"),
        )

    @without_autograph
    def call(
        self, features: list[tf.Tensor], words: tf.Tensor, passages: Passages, spans: Spans
    ) -> tf.Tensor:
        vectors = tf.pad(take(tf.concat(features, axis=1), words), [[1, 0], [0, 0]])

        def read(places: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
            """Token vectors, and the zeros of padding after `last`."""
            return take(vectors, tf.where(places > last, 0, places + 1))

        scores: list[tf.Tensor] = []
        for shift, kernel in enumerate(tf.unstack(self.context_kernel)):
            term = read(tf.range(tf.size(words)) + shift, passages.last) @ kernel
            scores.insert(0, term + scores[0] if scores else term)
        windows = tf.concat([*scores, tf.zeros_like(self.context_bias)[None]], axis=0)
        # The bias and tanh keep the order of a filter's scores, so they can come before pooling.
        values = tf.reshape(tf.tanh(tf.nn.bias_add(windows, self.context_bias)), [-1])
        around = take(values, contexts.kept_windows(windows, passages, spans, self.k))

        last = tf.minimum(spans.last, spans.first + MAX_SPAN_TOKENS - 1)
        longest = tf.maximum(tf.reduce_max(last - spans.first), 0) + 1
        places = spans.first[:, None] + tf.range(longest)
        inside = read(places[..., None] + tf.range(_SPAN_WIDTH), last[:, None, None])
        inside = tf.pad(tf.tensordot(inside, self.span_kernel, 2), [[0, 0], [0, self.k], [0, 0]])
        inside = tf.tanh(self.pooling(inside) + self.span_bias)
        inside = tf.reshape(inside, [-1, self.k * self.span_bias.shape[0]])
        return tf.concat([around, inside], axis=1)


class Heads(keras.layers.Layer):
    """Emissions `[pairs, 3, labels]` for (type, relation, type). Entity labels come first."""

    def __init__(self, settings: AdelSettings, labels: Labels, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.types, self.relations = map(len, labels)
        self.relation_rate = settings.relation_rate
        self.scores_all_labels = settings.head_labels == "all"
        # The released CRF gives a label of the wrong kind the score 0, and does not rule it out.
        self.wrong_kind = 0.0 if settings.output == "crf" else IMPOSSIBLE

        def dense(units: int, start: str = "glorot_uniform", **options: Any) -> Any:
            limit = keras.constraints.MaxNorm(_MAX_NORM)
            return keras.layers.Dense(
                units, kernel_initializer=start, kernel_constraint=limit, **options
            )

        def output(own: int) -> Any:
            units = self.types + self.relations if self.scores_all_labels else own
            start = "glorot_uniform" if settings.output == "crf" else "zeros"
            return dense(units, start, use_bias=not self.scores_all_labels)

        self.entity_hidden = dense(settings.entity_hidden, activation="tanh")
        self.entity_output, self.relation_output = output(self.types), output(self.relations)
        # The hidden layer over two spans, as one half for each of them.
        hidden = settings.relation_hidden
        bound = math.sqrt(6 / (2 * size + hidden))
        self.relation_kernel = self.add_weight(
            "relation_kernel",
            [size, 2, hidden],
            initializer=keras.initializers.RandomUniform(-bound, bound),
            constraint=keras.constraints.MaxNorm(_MAX_NORM, axis=[0, 1]),
        )
        self.relation_bias = self.add_weight("relation_bias", [hidden], initializer="zeros")

    @without_autograph
    def call(self, parts: tf.Tensor, pairs: Pairs) -> tf.Tensor:
        size, _, hidden = self.relation_kernel.shape
        halves = tf.reshape(parts @ tf.reshape(self.relation_kernel, [size, -1]), [-1, hidden])
        both = take(halves, 2 * pairs.left) + take(halves, 2 * pairs.right + 1)
        middle = self.relation_output(tf.tanh(tf.nn.bias_add(both, self.relation_bias)))
        ends = self.entity_output(self.entity_hidden(parts))
        ends, middle = tf.cast(ends, tf.float32), tf.cast(middle, tf.float32)
        # The same values with a larger gradient. Batches of sentences make few steps, in which
        # the rare relations would hardly be learnt at a rate that the entity types can bear.
        middle += (self.relation_rate - 1) * (middle - tf.stop_gradient(middle))
        if not self.scores_all_labels:
            ends = tf.pad(ends, [[0, 0], [0, self.relations]], constant_values=self.wrong_kind)
            middle = tf.pad(middle, [[0, 0], [self.types, 0]], constant_values=self.wrong_kind)
        return tf.stack([take(ends, pairs.left), middle, take(ends, pairs.right)], axis=1)


class IndependentSoftmax(keras.layers.Layer):
    """The baseline in place of `LinearChainCRF`: each step is decided alone."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)

    def call(self, emissions: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(emissions)

    def log_likelihood(self, emissions: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, emissions), 1)

    def decode(self, emissions: tf.Tensor) -> tf.Tensor:
        return tf.argmax(emissions, axis=2, output_type=tf.int32)


class Network:
    """The layers. `emissions` only calls layers, so it takes symbolic and real tensors alike."""

    def __init__(self, spec: Spec, settings: AdelSettings, labels: Labels) -> None:
        self.vectors = self.spelling = None
        if spec.vocabulary.keys:
            self.vectors = PieceVectors(spec.vocabulary, name="vectors")
        if settings.characters or not spec.vocabulary.keys:
            self.spelling = spelling_layer(spec, settings.character_kernels)
        depth = spec.vocabulary.size + (self.spelling.units if self.spelling else 0)
        self.parts = SpanParts(settings, depth, name="parts")
        self.heads = Heads(settings, labels, self.parts.size, name="heads")
        self.output: Any = IndependentSoftmax(name="softmax")
        if settings.output == "crf":
            limit = keras.constraints.MaxNorm(_MAX_NORM)
            self.output = LinearChainCRF("glorot_uniform", limit, name="crf")

    def emissions(self, text: Text, spans: Spans, pairs: Pairs) -> tf.Tensor:
        features = [self.vectors(text.pieces)] if self.vectors else []
        features += [self.spelling(text.characters)] if self.spelling else []
        return self.heads(self.parts(features, text.words, text.passages, spans), pairs)

    def log_likelihood(self, emissions: tf.Tensor, answers: tf.Tensor) -> tf.Tensor:
        return self.output.log_likelihood(emissions, answers + self._first_labels)

    def decode(self, emissions: tf.Tensor) -> tf.Tensor:
        """The best (type, relation, type) of each pair. A label of the wrong kind reads as none."""
        answers = self.output.decode(emissions) - self._first_labels
        counts = [self.heads.types, self.heads.relations, self.heads.types]
        return tf.where((answers < 0) | (answers >= counts), 0, answers)

    def squared_weights(self) -> tf.Tensor:
        """What L2 applies to: the convolution, hidden and output kernels."""
        weights = [*self.parts.trainable_weights, *self.heads.trainable_weights]
        return 2 * tf.add_n([tf.nn.l2_loss(w) for w in weights if w.shape.rank > 1])

    @property
    def _first_labels(self) -> list[int]:
        return [0, self.heads.types, 0]
