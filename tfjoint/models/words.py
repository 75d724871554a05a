"""From words to the numbers of their characters and of their pretrained pieces, in core ops."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from tfjoint.models.spec import Vocabulary

WORD_CHARACTERS = 18
MAX_PIECES = 6
MAX_ALPHABET = 8000
UNKNOWN_CHARACTER = 1

_LONGEST_PIECE_BYTES = 24
# A table entry is a key's length times this, plus its row, so the largest is the longest.
_ROWS = 2**24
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


def lookup_table(numbers: dict[bytes, int]) -> tf.lookup.StaticHashTable:
    """Gives 0 for any other key."""
    numbers = numbers or {b"": 0}  # a table cannot be empty
    keys, values = np.array(list(numbers), object), np.array(list(numbers.values()), np.int32)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), 0)


class WordFeatures(tf.Module):
    """Maps strings `[words]` to `characters` and `pieces`, both `[words, ...]` and 0-padded."""

    def __init__(
        self, alphabet: str, vocabulary: Vocabulary, longest_piece: int = _LONGEST_PIECE_BYTES
    ) -> None:
        super().__init__()
        self.longest_piece = min(longest_piece, 2**31 // _ROWS - 1)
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
        keys = enumerate(to_utf8(vocabulary.keys), 1)
        self.rows = lookup_table(
            {key: min(len(key), self.longest_piece) * _ROWS + row for row, key in keys}
        )

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self._characters(words), self._pieces(words)

    def sizes(self, words: tf.Tensor) -> tf.Tensor | None:
        """The room that each word takes, for a model that counts from the start of a passage."""
        return None

    def _characters(self, words: tf.Tensor) -> tf.Tensor:
        heads = tf.strings.substr(words, 0, WORD_CHARACTERS, unit="UTF8_CHAR")
        points = decode(heads).to_tensor(shape=[None, WORD_CHARACTERS])
        return tf.gather(
            self.character_numbers, tf.minimum(points, len(self.character_numbers) - 1)
        )

    def _pieces(self, words: tf.Tensor) -> tf.Tensor:
        words = " " + words
        lowered = tf.strings.lower(words, encoding="utf-8")
        whole = self.rows.lookup(lowered)
        if not self.uncased:
            exact = self.rows.lookup(words)
            whole = tf.where(exact > 0, exact, whole)
        whole %= _ROWS
        if not self.in_pieces:
            return whole[:, None]
        missing = tf.where(whole == 0)
        rest = tf.gather_nd(lowered if self.uncased else words, missing)
        if self.uncased:
            rest = self._without_accents(rest)
        pieces = tf.pad(whole[:, None], [[0, 0], [0, MAX_PIECES - 1]])
        return tf.tensor_scatter_nd_update(pieces, missing, self._longest_matches(rest))

    def _without_accents(self, words: tf.Tensor) -> tf.Tensor:
        points = decode(words)
        bare = tf.gather(self.unaccented, points.values % _ACCENTED_SCRIPTS_END)
        bare = tf.where(points.values < _ACCENTED_SCRIPTS_END, bare, points.values)
        return encode(bare, points.row_splits)

    def _longest_matches(self, words: tf.Tensor) -> tf.Tensor:
        rest, pieces = words[:, None], []
        for _ in range(MAX_PIECES):
            rows, rest = self.split_off_piece(rest)
            pieces.append(rows)
        return tf.concat(pieces, axis=1)

    def split_off_piece(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The row of the longest known prefix of each of `[words, 1]`, or 0; and what is left."""
        sizes = np.arange(1, self.longest_piece + 1, dtype=np.int32)[None]
        prefixes = tf.strings.substr(words, 0 * sizes, sizes)
        longest = tf.reduce_max(self.rows.lookup(prefixes), axis=1, keepdims=True)
        to_the_end = tf.fill(tf.shape(words), -1)
        return longest % _ROWS, tf.strings.substr(words, longest // _ROWS, to_the_end)


def decode(words: tf.Tensor) -> tf.RaggedTensor:
    splits, points = tf.raw_ops.UnicodeDecode(input=words, input_encoding="UTF-8")
    return tf.RaggedTensor.from_row_splits(points, splits, validate=False)


def encode(points: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.UnicodeEncode(
        input_values=points, input_splits=splits, output_encoding="UTF-8"
    )
