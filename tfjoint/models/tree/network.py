"""From trees to the scores of their nodes."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers import CharCNNHighway, TreeRecursion
from tfjoint.layers.tracing import without_autograph
from tfjoint.models import words
from tfjoint.models.flat import indices_of, take
from tfjoint.models.spec import Spec
from tfjoint.models.tree.features import Known, Trees
from tfjoint.models.tree.links import is_leaf, is_root, or_none, sentences, siblings
from tfjoint.models.tree.settings import TreeSettings
from tfjoint.models.word_layers import PieceVectors
from tfjoint.trees.forest import NONE

_LABEL_VALUE = 10.0  # the paper's one-hot labels are this, not 1


class WordTable(keras.layers.Layer):
    """A trainable row for each training word, to add to its pretrained vector. Row 0 is zeros."""

    def __init__(self, words: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        start = keras.initializers.RandomNormal(stddev=0.1)
        self.table = self.add_weight(
            "table", [words + 1, size], initializer=start, experimental_autocast=False
        )

    @without_autograph
    def call(self, rows: tf.Tensor) -> tf.Tensor:
        known = tf.cast(rows > 0, self.compute_dtype)[:, None]
        return tf.cast(tf.gather(self.table, rows), self.compute_dtype) * known


class NodeInputs(keras.layers.Layer):
    """Each node's input, in the form that `TreeRecursion` takes, its parts and its siblings.

    The input is the sentence's mean word; the node's word, its head and its siblings' heads;
    its own and its siblings' labels; and its lexicon bits.
    """

    def __init__(self, settings: TreeSettings, known: Known, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.label_count, self.lexicon_count = len(known.labels), len(known.lexicons)
        self.masks_per_node = settings.input_masks == "node"
        self.word_dropout = keras.layers.Dropout(settings.word_dropout, noise_shape=[None, 1])
        self.input_dropout = keras.layers.Dropout(settings.input_dropout)
        self.label_dropout = keras.layers.Dropout(settings.label_dropout)

    @without_autograph
    def call(
        self, vectors: list[tf.Tensor], spelling: list[tf.Tensor], trees: Trees
    ) -> tuple[list[Any], tf.Tensor, tuple[tf.Tensor, tf.Tensor]]:
        links = trees.links
        table = tf.concat([self.word_dropout(tf.add_n(vectors)), *spelling], axis=1)
        beside = siblings(links.parent)
        heads = or_none(trees.words, links.head)
        roles = [tf.where(is_leaf(links), heads, NONE), heads, *(or_none(heads, s) for s in beside)]
        sentence = sentences(links)
        if self.masks_per_node:
            padded = tf.pad(table, [[1, 0], [0, 0]])
            words = [self.input_dropout(take(padded, rows + 1)) for rows in roles]
            own = words[0]
        else:
            table = self.input_dropout(table)
            words = [(table, rows) for rows in roles]
            own = None
        leaves = indices_of(roles[0] != NONE)
        tokens = take(table, take(roles[0], leaves)) if own is None else take(own, leaves)
        means = tf.math.unsorted_segment_mean(
            tokens, take(sentence, leaves), tf.math.count_nonzero(is_root(links), dtype=tf.int32)
        )
        inputs = [(means, sentence), *words, self._labels_and_bits(trees, beside)]
        return inputs, tf.stack([links.left_part, links.right_part], axis=1), beside

    def _labels_and_bits(self, trees: Trees, beside: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        own = trees.labels - 1
        labels = tf.stack([own, *(or_none(own, sibling) for sibling in beside)], axis=1)
        kept = self.label_dropout(tf.ones_like(labels, self.compute_dtype)) * _LABEL_VALUE
        hot = tf.one_hot(labels, self.label_count, dtype=self.compute_dtype) * kept[:, :, None]
        bits = tf.bitwise.right_shift(trees.lexicons[:, None], tf.range(self.lexicon_count)) % 2
        hot = tf.reshape(hot, [-1, 3 * self.label_count])
        return tf.concat([hot, tf.cast(bits, self.compute_dtype)], axis=1)


class NodeScorer(keras.layers.Layer):
    """Scores no entity (class 0) and each type, from the states of a node and its siblings."""

    def __init__(self, units: int, classes: int, bias_initializer: str, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.kernel = self.add_weight("kernel", [3 * units, classes])
        self.bias = self.add_weight("bias", [classes], initializer=bias_initializer)

    @without_autograph
    def call(self, states: tf.Tensor, beside: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        products = states @ tf.concat(tf.split(self.kernel, 3), axis=1)
        scores, *for_siblings = tf.split(products, 3, axis=1)
        for offered, sibling in zip(for_siblings, beside, strict=True):
            scores += take(tf.pad(offered, [[1, 0], [0, 0]]), sibling + 1)
        return scores + self.bias


class Network:
    """The layers. It only calls them, so it takes symbolic and real tensors alike."""

    def __init__(self, spec: Spec, settings: TreeSettings, known: Known) -> None:
        biases = "glorot_uniform" if settings.random_biases else "zeros"
        size = spec.vocabulary.size or settings.word_size
        self.table = WordTable(len(known.words), size, name="word_table")
        self.vectors = (
            PieceVectors(spec.vocabulary, name="vectors") if spec.vocabulary.keys else None
        )
        self.spelling = None
        if settings.characters:
            self.spelling = CharCNNHighway(
                len(spec.alphabet) + words.UNKNOWN_CHARACTER,
                settings.character_size or None,
                settings.character_kernels,
                settings.character_height,
                words.WORD_CHARACTERS,
                end_after_padding=True,
                bias_initializer=biases,
                name="spelling",
            )
        self.node_inputs = NodeInputs(settings, known, name="node_inputs")
        self.recursion = TreeRecursion(
            settings.hidden_size,
            settings.hidden_layers,
            settings.directions,
            settings.dropout,
            bias_initializer=biases,
            name="recursion",
        )
        classes = len(spec.schema.entity_types) + 1
        self.scorer = NodeScorer(settings.hidden_size, classes, biases, name="node_scorer")
        self.pyramid = settings.pyramid

    def __call__(self, trees: Trees) -> tf.Tensor:
        vectors = [self.table(trees.rows), *([self.vectors(trees.pieces)] if self.vectors else [])]
        spelling = [self.spelling(trees.characters)] if self.spelling else []
        inputs, parts, beside = self.node_inputs(vectors, spelling, trees)
        states = self.recursion(inputs, trees.links.parent, parts if self.pyramid else None)
        return self.scorer(states, beside)
