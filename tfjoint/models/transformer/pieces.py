"""BERT's word pieces, in core ops."""

import functools
import unicodedata

import numpy as np
import tensorflow as tf

from tfjoint.models.flat import indices_of, take
from tfjoint.models.spec import Vocabulary
from tfjoint.models.transformer.architecture import Architecture
from tfjoint.models.words import WordFeatures, decode, encode

# BERT reads a longer word as unknown.
LONGEST_WORD = 100
_TABLE_SIZE = 0x30000
_REMOVED = 0


class WordPieces(WordFeatures):
    """Gives each word all its pieces, as BERT's own tokenizer would, and at least one."""

    def __init__(self, alphabet: str, vocabulary: Vocabulary, architecture: Architecture) -> None:
        longest = max(len(key.encode()) for key in vocabulary.keys)
        super().__init__(alphabet, vocabulary, longest)
        self.unknown = architecture.unknown + 1
        self.places, self.replacements = _normal_forms(
            architecture.lowercase, architecture.strip_accents
        )

    def sizes(self, words: tf.Tensor) -> tf.Tensor:
        distinct, numbers = tf.unique(words)
        return take(tf.reduce_sum(tf.sign(self._pieces(distinct)), axis=1), numbers)

    def _pieces(self, words: tf.Tensor) -> tf.Tensor:
        words = self._normalized(tf.strings.substr(words, 0, 4 * LONGEST_WORD, unit="UTF8_CHAR"))
        too_long = tf.strings.length(words, unit="UTF8_CHAR") > LONGEST_WORD
        count = tf.size(words)

        def take_one(
            unfinished: tf.Tensor, rest: tf.Tensor, pieces: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            rows, rest = self.split_off_piece(rest)
            column = tf.scatter_nd(unfinished[:, None], tf.where(rows > 0, rows, -1), [count, 1])
            more = indices_of(((rows > 0) & (rest != ""))[:, 0])
            return take(unfinished, more), take(rest, more), tf.concat([pieces, column], axis=1)

        _, _, pieces = tf.while_loop(
            lambda unfinished, *_: tf.size(unfinished) > 0,
            take_one,
            (
                tf.range(count),
                " " + tf.where(too_long, "", words)[:, None],
                tf.zeros([count, 0], tf.int32),
            ),
            shape_invariants=tuple(map(tf.TensorShape, ([None], [None, 1], [None, None]))),
        )
        unknown = tf.where(tf.range(tf.shape(pieces)[1]) == 0, self.unknown, 0)
        return tf.where(tf.reduce_any(pieces < 0, axis=1, keepdims=True), unknown, pieces)

    def _normalized(self, words: tf.Tensor) -> tf.Tensor:
        points = decode(words)
        places = tf.gather(self.places, tf.minimum(points.values, _TABLE_SIZE - 1))
        unchanged = tf.pad(points.values[:, None], [[0, 0], [0, self.replacements.shape[1] - 1]])
        forms = tf.where(
            places[:, None] == 0, unchanged, tf.gather(self.replacements, tf.cast(places, tf.int32))
        )
        kept = forms != _REMOVED
        ends = tf.pad(tf.cumsum(tf.reduce_sum(tf.cast(kept, tf.int64), axis=1)), [[1, 0]])
        return encode(tf.gather_nd(forms, tf.where(kept)), take(ends, points.row_splits))


@functools.cache
def _normal_forms(lowercase: bool, strip_accents: bool) -> tuple[np.ndarray, np.ndarray]:
    """Core ops cannot normalise Unicode: each code point's row in a table of what it becomes."""
    places, forms = np.zeros(_TABLE_SIZE, np.int16), [""]
    for point in range(_TABLE_SIZE):
        form = character = chr(point)
        if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf"):
            form = ""
        elif strip_accents:
            parts = unicodedata.normalize("NFD", character)
            form = "".join(part for part in parts if unicodedata.category(part) != "Mn")
        form = form.lower() if lowercase else form
        if form != character:
            places[point] = len(forms)
            forms.append(form)
    return places, np.array(forms).view(np.int32).reshape(len(forms), -1)
