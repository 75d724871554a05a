"""From words and node labels to the numbers that the network reads, in core ops."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import tensorflow as tf
from pydantic import BaseModel, ConfigDict, Field

from tfjoint.models.flat import take
from tfjoint.models.spec import Spec
from tfjoint.models.tree.lexicons import MAX_LEXICONS, MAX_NAME_CHARACTERS, MAX_NAMES
from tfjoint.models.words import WordFeatures, lookup_table, to_utf8
from tfjoint.trees.forest import Links

MAX_WORDS = 200_000
MAX_LABELS = 1_000

_Name = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]


class Known(BaseModel):
    """What the preset keeps in `Spec.extras`. Words and labels come commonest first."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    words: Annotated[list[str], Field(max_length=MAX_WORDS)]
    labels: Annotated[list[str], Field(min_length=1, max_length=MAX_LABELS)]
    lexicons: Annotated[
        list[Annotated[list[_Name], Field(max_length=MAX_NAMES)]], Field(max_length=MAX_LEXICONS)
    ]


class Trees(NamedTuple):
    """Flat tensors for any number of trees. An unknown word or label has the number 0.

    Attributes:
        characters, pieces, rows: for each distinct word; `rows` is its place in the word table.
        words: for each token, its distinct word.
        labels, lexicons, links: for each node. `lexicons` has a bit for each that lists its span.
    """

    characters: tf.Tensor
    pieces: tf.Tensor
    rows: tf.Tensor
    words: tf.Tensor
    labels: tf.Tensor
    lexicons: tf.Tensor
    links: Links


class TreeFeatures(WordFeatures):
    def __init__(self, spec: Spec, known: Known) -> None:
        super().__init__(spec.alphabet, spec.vocabulary)
        self.table_rows = lookup_table(_numbered(known.words))
        self.label_numbers = lookup_table(_numbered(known.labels))
        bits: dict[bytes, int] = {}
        for number, names in enumerate(known.lexicons):
            for name in _folded(tf.constant(to_utf8(names), tf.string)).numpy():
                bits[name] = bits.get(name, 0) | 1 << number
        self.longest_name = max(map(len, bits), default=0)
        self.name_bits = lookup_table(bits)

    def trees(self, words: tf.Tensor, labels: tf.Tensor, links: Links) -> Trees:
        distinct, numbers = tf.unique(words)
        return Trees(
            *self(distinct),
            self.table_rows.lookup(distinct),
            numbers,
            self.label_numbers.lookup(labels),
            self._lexicon_bits(distinct, numbers, links),
            links,
        )

    def _lexicon_bits(self, distinct: tf.Tensor, numbers: tf.Tensor, links: Links) -> tf.Tensor:
        if not self.longest_name:
            return tf.zeros_like(links.first)
        words = take(_folded(distinct), numbers)
        offsets = tf.cumsum(tf.pad(tf.strings.length(words), [[1, 0]]))
        starts = take(offsets, links.first)
        # One byte more than the longest name is enough to tell that a span is none.
        lengths = tf.minimum(take(offsets, links.last + 1) - starts, self.longest_name + 1)
        spans = tf.strings.substr(tf.strings.reduce_join(words), starts, lengths)
        return self.name_bits.lookup(spans)


def _folded(words: tf.Tensor) -> tf.Tensor:
    lowered = tf.strings.regex_replace(tf.strings.lower(words, encoding="utf-8"), r"[\s\pZ]", "")
    return tf.strings.regex_replace(lowered, "ς", "σ")  # its lower case depends on the spaces


def _numbered(keys: Sequence[str]) -> dict[bytes, int]:
    return {key: number for number, key in enumerate(to_utf8(keys), 1)}
