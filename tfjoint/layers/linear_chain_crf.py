import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.tracing import without_autograph

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its end-of-life notice
    import tensorflow_addons as tfa

# Finite, because addons masks by multiplying and -inf times 0 is NaN.
_FORBIDDEN = -1e4
# Chains of a fixed length up to this run without a loop in the graph.
_UNROLLED_STEPS = 4


class _Chain(NamedTuple):
    """Scores with the real steps moved to the front, where addons expects them.

    Addons cannot take a batch without steps, so such a batch gets a spare one.
    """

    scores: tf.Tensor
    lengths: tf.Tensor
    order: tf.Tensor | None
    spare: tf.Tensor | None

    def gather(self, steps: tf.Tensor) -> tf.Tensor:
        if self.order is not None:
            steps = tf.gather(steps, self.order, batch_dims=1)
        if self.spare is not None:
            steps = tf.pad(steps, [[0, 0], [self.spare, 0], [0, 0]][: steps.shape.rank])
        return steps

    def scatter(self, steps: tf.Tensor) -> tf.Tensor:
        if self.spare is not None:
            steps = steps[:, self.spare :]
        if self.order is not None:
            steps = tf.gather(steps, tf.argsort(self.order, axis=1), batch_dims=1)
        return steps


@keras.saving.register_keras_serializable(package="tfjoint")
class LinearChainCRF(keras.layers.Layer):
    """A linear-chain conditional random field over scores for each step and label.

    A path scores `begin[y1] + sum(emissions[t, yt]) + sum(transitions[yt, yt+1]) + end[yn]`.
    Calling the layer gives each label's marginal probability at each step, and, with `labels`,
    adds the batch's mean negative log-likelihood to the model's loss. `decode` gives the best
    path. Masked steps, wherever they stand, are skipped and give zeros; the mask is passed on.
    The layer computes in float32 under any mixed-precision policy.

    `decode`, `log_likelihood` and `marginals` are plain methods on tensors. Keras hands a mask
    only to the call, so pass them `mask` yourself.

    Args:
        transition_initializer: for `transitions[from, to]`, `begin` and `end`.
        transition_constraint: for `transitions` alone.

    Call arguments:
        emissions: raw scores `[batch, steps, labels]`.
        labels: optional gold labels, integers `[batch, steps]`.
        forbidden: optional booleans that broadcast to `[batch, steps, labels]`, true where a
            step may not take a label.
        mask: optional booleans `[batch, steps]`.

    Output shape: `[batch, steps, labels]`.

    Example:
        >>> words, tags = keras.Input([None], dtype="int32"), keras.Input([None], dtype="int32")
        >>> emissions = keras.layers.Embedding(100, 5, mask_zero=True)(words)
        >>> tagger = keras.Model([words, tags], LinearChainCRF()(emissions, labels=tags))
        >>> tagger.compile("adam")
    """

    def __init__(
        self,
        transition_initializer: Any = "zeros",
        transition_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.transition_initializer = keras.initializers.get(transition_initializer)
        self.transition_constraint = keras.constraints.get(transition_constraint)
        self.supports_masking = True
        self.input_spec = keras.layers.InputSpec(ndim=3)

    def build(self, input_shape: tf.TensorShape) -> None:
        labels = input_shape[-1]
        if labels is None:
            raise ValueError(f"The number of labels must be known; the shape is {input_shape}.")
        shapes = {"transitions": [labels, labels], "begin": [labels], "end": [labels]}
        initializer = self.transition_initializer
        self.transitions, self.begin, self.end = (
            self.add_weight(
                name,
                shape,
                initializer=initializer.from_config(initializer.get_config()),
                constraint=self.transition_constraint if name == "transitions" else None,
            )
            for name, shape in shapes.items()
        )
        self.input_spec = keras.layers.InputSpec(ndim=3, axes={-1: labels})
        super().build(input_shape)

    @without_autograph
    def call(
        self,
        emissions: tf.Tensor,
        labels: tf.Tensor | None = None,
        forbidden: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        if labels is not None:
            self.add_loss(-tf.reduce_mean(self.log_likelihood(emissions, labels, forbidden, mask)))
        return self.marginals(emissions, forbidden, mask)

    def log_likelihood(
        self,
        emissions: tf.Tensor,
        labels: tf.Tensor,
        forbidden: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The log-probability of each row's `labels`: `[batch]`, 0 for an empty row."""
        chain = self._chain(emissions, forbidden, mask)
        real = tf.sequence_mask(chain.lengths, tf.shape(chain.scores)[1])
        labels = tf.ensure_shape(tf.cast(labels, tf.int32), [None, None])
        labels = tf.where(real, chain.gather(labels), 0)
        return tfa.text.crf_log_likelihood(chain.scores, labels, chain.lengths, self.transitions)[0]

    def decode(
        self,
        emissions: tf.Tensor,
        forbidden: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The best path of each row: int32 `[batch, steps]`."""
        chain = self._chain(emissions, forbidden, mask)
        transitions = tf.convert_to_tensor(self.transitions)
        path, _ = tfa.text.crf_decode(chain.scores, transitions, chain.lengths)
        path *= tf.sequence_mask(chain.lengths, tf.shape(path)[1], tf.int32)
        return chain.scatter(path)

    def marginals(
        self,
        emissions: tf.Tensor,
        forbidden: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The probability of each label at each step: `[batch, steps, labels]`."""
        chain = self._chain(emissions, forbidden, mask)
        # Forward-backward as matrix products needs no [batch, labels, labels] tensor. Sums of
        # exponentials would underflow in float32.
        scores = tf.cast(chain.scores, tf.float64)
        transitions = tf.cast(self.transitions, tf.float64)
        moves = tf.exp(transitions - tf.reduce_max(transitions))

        def reverse(steps: tf.Tensor) -> tf.Tensor:
            if mask is None:
                return tf.reverse(steps, [1])
            return tf.reverse_sequence(steps, chain.lengths, seq_axis=1)

        def arriving(through: tf.Tensor) -> Callable[[tf.Tensor, tf.Tensor], tf.Tensor]:
            return lambda before, step: tf.math.log(tf.nn.softmax(before + step) @ through + 1e-300)

        before = _scan_exclusive(arriving(moves), scores)
        after = reverse(_scan_exclusive(arriving(tf.transpose(moves)), reverse(scores)))
        marginals = chain.scatter(tf.nn.softmax(tf.cast(before + scores + after, tf.float32)))
        return marginals if mask is None else marginals * tf.cast(mask, tf.float32)[..., None]

    def _chain(
        self, emissions: tf.Tensor, forbidden: tf.Tensor | None, mask: tf.Tensor | None
    ) -> _Chain:
        scores = tf.cast(emissions, tf.float32)
        if not self.built:
            self.build(scores.shape)
        if forbidden is not None:
            scores = tf.where(forbidden, _FORBIDDEN, scores)
        batch, steps = tf.shape(scores)[0], scores.shape[1] or tf.shape(scores)[1]
        spare = None if scores.shape[1] else tf.cast(steps == 0, tf.int32)
        if mask is None:
            chain, last = _Chain(scores, tf.fill([batch], steps), None, spare), steps - 1
        else:
            scores = tf.where(tf.cast(mask, tf.bool)[..., None], scores, 0.0)
            real = tf.cast(mask, tf.int32)
            order = tf.argsort(1 - real, axis=1, stable=True)
            chain = _Chain(scores, tf.reduce_sum(real, axis=1), order, spare)
            last = chain.lengths - 1
        if spare is not None:
            steps += spare
        edges = (
            tf.one_hot(0, steps)[..., None] * self.begin
            + tf.one_hot(last, steps)[..., None] * self.end
        )
        shape = [scores.shape[0], scores.shape[1] or None, self.begin.shape[0]]
        edged = tf.ensure_shape(chain.gather(scores) + edges, shape)
        return chain._replace(scores=edged)

    def compute_output_shape(self, input_shape: tf.TensorShape) -> tf.TensorShape:
        return tf.TensorShape(input_shape)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "transition_initializer": keras.initializers.serialize(self.transition_initializer),
            "transition_constraint": keras.constraints.serialize(self.transition_constraint),
        }


def _scan_exclusive(
    advance: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], scores: tf.Tensor
) -> tf.Tensor:
    """The state on arriving at each step, starting from zeros."""
    start = tf.zeros_like(scores[:, 0])
    if scores.shape[1] is not None and scores.shape[1] <= _UNROLLED_STEPS:
        states = [start]
        for step in tf.unstack(scores, axis=1)[:-1]:
            states.append(advance(states[-1], step))
        return tf.stack(states, axis=1)
    leaving = tf.scan(advance, tf.transpose(scores, [1, 0, 2]), start)
    return tf.transpose(tf.concat([start[None], leaving[:-1]], axis=0), [1, 0, 2])
