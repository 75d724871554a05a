import random

import numpy as np
import pytest
import tensorflow as tf

from tfjoint import tokens
from tfjoint.models import text

PIECES = [
    *"ab Z9.,-'\n\n\r\t\f\x00\xa0\xad\ufeff\u200b\u200d\u2028\u2029\u0301\ufe0f\ufffd",
    *["\r\n", "é", "😀", "\U0001f3fd", "北", "か", "한", "ก", "Ж", "\U000e0067", "\U0010ffff"],
]


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_splits_text_as_numpy_does(seed):
    generator = random.Random(seed)
    texts = ["".join(generator.choices(PIECES, k=generator.randrange(30))) for _ in range(60)]
    found = text.tokenize(tf.constant([t.encode() for t in texts]), blank_lines_split=True)
    rows, words = found.rows.numpy(), found.strings(found.starts, found.ends).numpy()
    opens_passage = found.passages.first.numpy() == np.arange(len(rows))
    for row, each in enumerate(texts):
        expected, own, shift = tokens.tokenize(each), rows == row, found.row_starts[row].numpy()
        np.testing.assert_array_equal(found.starts.numpy()[own] - shift, expected.starts)
        np.testing.assert_array_equal(found.ends.numpy()[own] - shift, expected.ends)
        np.testing.assert_array_equal(opens_passage[own][1:], expected.after_blank_line[1:])
        assert opens_passage[own][:1].all()
        spans = zip(expected.starts, expected.ends, strict=True)
        assert [word.decode() for word in words[own]] == [each[a:b] for a, b in spans]


def test_each_unreadable_row_gets_its_own_error():
    rows = [b"fine", b"\xff", "é".encode() * 1_000_000, b"a" * 1_000_001, b"", b"\xed\xa0\x80"]
    errors = [error.decode() for error in text.text_errors(tf.constant(rows)).numpy()]
    assert errors == ["", text.NOT_UTF8, "", text.TOO_LONG, "", text.NOT_UTF8]
