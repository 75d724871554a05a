"""Raw text to tokens in core TensorFlow ops, by the rule in `tfjoint.tokens`."""

from typing import NamedTuple

import tensorflow as tf

from tfjoint import tokens
from tfjoint.documents import MAX_CHARACTERS
from tfjoint.models.flat import Passages, indices_of, take

TOO_LONG = f"the text has more than {MAX_CHARACTERS:,} characters; split it into several documents"
NOT_UTF8 = "the text is not valid UTF-8"


class Tokens(NamedTuple):
    """The tokens of all rows. Offsets count code points in `joined`, the rows joined by spaces."""

    joined: tf.Tensor
    byte_offsets: tf.Tensor
    row_starts: tf.Tensor
    row_lengths: tf.Tensor
    starts: tf.Tensor
    ends: tf.Tensor
    rows: tf.Tensor
    passages: Passages

    def strings(self, starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        first = take(self.byte_offsets, starts)
        return tf.strings.substr(self.joined, first, take(self.byte_offsets, ends) - first)


def text_errors(texts: tf.Tensor) -> tf.Tensor:
    """For each row, why it cannot be read, or an empty string."""
    too_long = tf.strings.length(texts, unit="UTF8_CHAR") > MAX_CHARACTERS
    texts = tf.where(too_long, "", texts)
    invalid = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8") != texts
    return tf.where(too_long, TOO_LONG, tf.where(invalid, NOT_UTF8, ""))


def tokenize(
    texts: tf.Tensor, blank_lines_split: bool, tokenized: tf.Tensor | None = None
) -> Tokens:
    """The rows that `tokenized` flags hold a corpus's own tokens, and split at spaces alone."""
    lengths = tf.strings.length(texts, unit="UTF8_CHAR")
    row_starts = tf.cumsum(lengths + 1, exclusive=True)
    joined = tf.strings.reduce_join(tf.concat([[""], texts, [""]], axis=0), separator=" ")
    _, points, byte_offsets = tf.raw_ops.UnicodeDecodeWithOffsets(
        input=joined[None], input_encoding="UTF-8"
    )
    table = tokens.character_kinds()
    kinds = tf.gather(table, tf.minimum(points, len(table) - 1))
    if tokenized is not None:
        point_rows = tf.searchsorted(row_starts, tf.range(tf.size(points)))  # from 1
        in_token = take(tf.pad(tokenized, [[1, 0]]), point_rows) & (points != ord(" "))
        kinds = tf.where(in_token, tf.constant(tokens.LETTER, kinds.dtype), kinds)
    at_start, at_end, line_ends, paragraph_ends = tokens.boundaries(kinds)
    starts, ends = indices_of(at_start), indices_of(at_end)

    passages = rows = tf.searchsorted(row_starts, starts, side="right") - 1
    if blank_lines_split:
        breaks = tf.cast(line_ends, tf.int32) + 2 * tf.cast(paragraph_ends, tf.int32)
        lines = take(tf.cumsum(breaks), starts)
        after_blank_line = lines - tf.pad(lines, [[1, 0]])[:-1] >= 2
        passages += tf.cumsum(tf.cast(after_blank_line, tf.int32))
    return Tokens(
        joined,
        byte_offsets[1:],  # offsets leave out the leading space
        row_starts,
        lengths,
        starts,
        ends,
        rows,
        Passages.from_numbers(passages),
    )
