"""From words to the numbers of their characters and of their pretrained pieces, in core ops."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from tfjoint.models.spec import Vocabulary

MAX_CHARACTERS = 18
MAX_PIECES = 6
MAX_ALPHABET = 8000
UNKNOWN_CHARACTER = 1

_LONGEST_PIECE_BYTES = 24
# A table entry is a key's length times this, plus its row, so the largest is the longest.
_ROWS = 2**26
_ACCENTED_SCRIPTS_END = 0x2000  # Latin, Greek and Cyrillic


def learn_alphabet(words: Iterable[str], base: str = "") -> str:
    """Characters seen once are left out, so that the unknown character is trained too."""
    counts = Counter("".join(words)).most_common()
    new = [
        c for c, count in counts if count > 1 and c not in base and not "\ud800" <= c <= "\udfff"
    ]
    return (base + "".join(new))[:MAX_ALPHABET]


def to_utf8(texts: Iterable[str]) -> np.ndarray:
    """A lone surrogate becomes one question mark, so that offsets hold."""
    return np.array([text.encode("utf-8", "replace") for text in texts], object)


class WordFeatures(tf.Module):
    """Maps strings `[words]` to `characters` and `pieces`, both `[words, ...]` and 0-padded."""

    def __init__(self, alphabet: str, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.in_pieces, self.uncased = vocabulary.in_pieces, vocabulary.uncased
        self.unaccented = np.array(
            [ord(unicodedata.normalize("NFD", chr(c))[0]) for c in range(_ACCENTED_SCRIPTS_END)],
            np.int32,
        )
        points = np.array(list(map(ord, alphabet)), np.int32)
        numbers = np.full(
            points.max(initial=_ACCENTED_SCRIPTS_END) + 2, UNKNOWN_CHARACTER, np.int32
        )
        numbers[points] = own = np.arange(len(points)) + UNKNOWN_CHARACTER + 1
        numbers[:_ACCENTED_SCRIPTS_END] = numbers[self.unaccented]  # an unseen é reads as e
        numbers[points] = own
        numbers[0] = 0
        self.character_numbers = numbers
        keys = to_utf8(vocabulary.keys or [""])  # a table cannot be empty
        lengths = np.minimum(list(map(len, keys)), _LONGEST_PIECE_BYTES)
        rows = (lengths * _ROWS + np.arange(1, len(keys) + 1)).astype(np.int32)
        self.rows = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, rows), 0)

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self._characters(words), self._pieces(" " + words) % _ROWS

    def _characters(self, words: tf.Tensor) -> tf.Tensor:
        heads = tf.strings.substr(words, 0, MAX_CHARACTERS, unit="UTF8_CHAR")
        points = _decode(heads).to_tensor(shape=[None, MAX_CHARACTERS])
        return tf.gather(
            self.character_numbers, tf.minimum(points, len(self.character_numbers) - 1)
        )

    def _pieces(self, words: tf.Tensor) -> tf.Tensor:
        lowered = tf.strings.lower(words, encoding="utf-8")
        whole = self.rows.lookup(lowered)
        if not self.uncased:
            exact = self.rows.lookup(words)
            whole = tf.where(exact > 0, exact, whole)
        if not self.in_pieces:
            return whole[:, None]
        missing = tf.where(whole == 0)
        rest = tf.gather_nd(lowered if self.uncased else words, missing)
        if self.uncased:
            rest = self._without_accents(rest)
        pieces = tf.pad(whole[:, None], [[0, 0], [0, MAX_PIECES - 1]])
        return tf.tensor_scatter_nd_update(pieces, missing, self._longest_matches(rest))

    def _without_accents(self, words: tf.Tensor) -> tf.Tensor:
        points = _decode(words)
        bare = tf.gather(self.unaccented, points.values % _ACCENTED_SCRIPTS_END)
        bare = tf.where(points.values < _ACCENTED_SCRIPTS_END, bare, points.values)
        return tf.raw_ops.UnicodeEncode(
            input_values=bare, input_splits=points.row_splits, output_encoding="UTF-8"
        )

    def _longest_matches(self, words: tf.Tensor) -> tf.Tensor:
        """Takes the longest known prefix off each word, again and again."""
        sizes = np.arange(1, _LONGEST_PIECE_BYTES + 1, dtype=np.int32)[None]
        words, pieces = words[:, None], []
        to_the_end = tf.fill(tf.shape(words), -1)
        for _ in range(MAX_PIECES):
            prefixes = tf.strings.substr(words, 0 * sizes, sizes)
            pieces.append(tf.reduce_max(self.rows.lookup(prefixes), axis=1, keepdims=True))
            words = tf.strings.substr(words, pieces[-1] // _ROWS, to_the_end)
        return tf.concat(pieces, axis=1)


def _decode(words: tf.Tensor) -> tf.RaggedTensor:
    splits, points = tf.raw_ops.UnicodeDecode(input=words, input_encoding="UTF-8")
    return tf.RaggedTensor.from_row_splits(points, splits, validate=False)
