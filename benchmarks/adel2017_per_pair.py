"""The network of Adel and Schütze (2017) as published: one forward pass for each pair of spans.

It shares only weights and word vectors with the `adel2017` preset, which is tested and timed
against it.
"""

import numpy as np
import tensorflow as tf

PAIRS_AT_ONCE = 32


class PerPair:
    """Parts are padded to the paper's 120 and 20 tokens or, with `trim`, no further than counts."""

    def __init__(self, model, trim: bool = False) -> None:
        self.model, self.trim, self.settings = model, trim, model.spec.settings
        self.parts, self.heads = model.get_layer("parts"), model.get_layer("heads")
        part = tf.TensorSpec([None, None, self.parts.context_kernel.shape[1]])
        self._forward = tf.function(self._network, input_signature=[part] * 6, autograph=False)

    def emissions(self, table) -> np.ndarray:
        """`[queries, 3, labels]` for the queries of a `tfjoint.adel2017.Table`."""
        vectors, scores = self._vectors(table.words), []
        for start in range(0, len(table.pairs), PAIRS_AT_ONCE):
            parts = []
            for spans in table.spans[table.pairs[start : start + PAIRS_AT_ONCE].T]:
                parts += [
                    self._padded([vectors[:first] for first, _ in spans], 120),
                    self._padded([vectors[first : last + 1][:20] for first, last in spans], 20),
                    self._padded([vectors[last + 1 :] for _, last in spans], 120),
                ]
            scores.append(self._forward(*parts))
        return np.concatenate(scores)

    def _vectors(self, words: list[str]) -> np.ndarray:
        characters, pieces = self.model.pipeline.features(tf.constant(words))
        layers = {layer.name: layer for layer in self.model.layers}
        inputs = {"vectors": pieces, "spelling": characters}
        return np.hstack([layers[name](inputs[name]) for name in inputs if name in layers])

    def _padded(self, parts: list[np.ndarray], length: int) -> np.ndarray:
        enough = max(map(len, parts)) + self.settings.k + 2  # for k windows of padding alone
        length = enough if self.trim else max(length, enough)
        padded = np.zeros((len(parts), length, parts[0].shape[1]), np.float32)
        for row, part in zip(padded, parts, strict=True):
            row[: len(part)] = part
        return padded

    def _pooled(self, part: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        scores = tf.transpose(tf.nn.conv1d(part, kernel, 1, "VALID"), [0, 2, 1])
        places = tf.sort(tf.math.top_k(scores, self.settings.k).indices)
        kept = tf.transpose(tf.gather(scores, places, batch_dims=2), [0, 2, 1])
        return tf.reshape(tf.tanh(kept + bias), [-1, self.settings.k * bias.shape[0]])

    def _span(self, left: tf.Tensor, span: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        context = self.parts.context_kernel, self.parts.context_bias
        own = self._pooled(span, self.parts.span_kernel, self.parts.span_bias)
        return tf.concat([self._pooled(left, *context), self._pooled(right, *context), own], 1)

    def _network(self, *parts: tf.Tensor) -> tf.Tensor:
        heads = self.heads
        one, two = self._span(*parts[:3]), self._span(*parts[3:])
        kernel = tf.concat(tf.unstack(heads.relation_kernel, axis=1), axis=0)
        hidden = tf.tanh(tf.concat([one, two], axis=1) @ kernel + heads.relation_bias)
        relation = heads.relation_output(hidden)
        types = [heads.entity_output(heads.entity_hidden(span)) for span in (one, two)]
        if self.settings.head_labels == "own":
            fill = 0.0 if self.settings.output == "crf" else -1e4
            relation, types = (
                tf.pad(relation, [[0, 0], [types[0].shape[1], 0]], constant_values=fill),
                [tf.pad(t, [[0, 0], [0, relation.shape[1]]], constant_values=fill) for t in types],
            )
        return tf.stack([types[0], relation, types[1]], axis=1)
