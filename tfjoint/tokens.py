"""Where tokens begin and end: one definition, for NumPy here and for the graph.

Text splits at whitespace, at every punctuation mark or symbol, and around each character of a
script that is written without spaces. So `Rome.` equals `Rome .`.
"""

import functools
import unicodedata
from typing import Any, NamedTuple

import numpy as np

# Character kinds. Everything above PARAGRAPH is part of a token.
SPACE, RETURN, NEWLINE, PARAGRAPH, SINGLE, LETTER, ACCENT, TAIL = range(8)

SENTENCE_ENDS = frozenset(".!?。！？")

# Past the CJK planes there are only tags and private use, which share the table's last kind.
_TABLE_SIZE = 0x32400
_KIND_OF_CATEGORY = {"L": LETTER, "N": LETTER, "M": ACCENT, "Z": SPACE, "Cc": SPACE, "Cf": SPACE}
_UNSPACED_SCRIPTS = [
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3000, 0x9FFF),  # kana and Han
    (0xAC00, 0xD7AF),  # Hangul, whose particles are written onto the name before them
    (0xF900, 0xFAFF),  # compatibility Han
    (0xFF66, 0xFF9F),  # half-width kana
    (0x20000, _TABLE_SIZE - 1),  # rare Han
]
_EXCEPTIONS = {
    RETURN: "\r",
    NEWLINE: "\n\x85\u2028",
    PARAGRAPH: "\f\u2029",
    ACCENT: "\xad\u200c",
    # These finish the character before them without gluing it to the word that follows.
    TAIL: "\u200d\u20e3\u3099\u309a\ufe0e\ufe0f" + "".join(map(chr, range(0x1F3FB, 0x1F400))),
}


class Tokens(NamedTuple):
    """Code-point offsets of a text's tokens, and whether a blank line stands before each."""

    starts: np.ndarray
    ends: np.ndarray
    after_blank_line: np.ndarray


@functools.cache
def character_kinds() -> np.ndarray:
    """The kind of each code point; larger code points are clipped to the last entry."""
    categories = list(map(unicodedata.category, map(chr, range(0x20000))))
    kind_of = {
        name: _KIND_OF_CATEGORY.get(name, _KIND_OF_CATEGORY.get(name[0], SINGLE))
        for name in set(categories)
    }
    kinds = np.full(_TABLE_SIZE, SINGLE, np.uint8)
    kinds[: len(categories)] = list(map(kind_of.__getitem__, categories))
    for first, last in _UNSPACED_SCRIPTS:
        block = kinds[first : last + 1]
        block[block == LETTER] = SINGLE
    for kind, characters in _EXCEPTIONS.items():
        kinds[list(map(ord, characters))] = kind
    return kinds


def boundaries(kinds: Any) -> tuple[Any, Any, Any, Any]:
    """Per offset: a token starts, a token ends, a line ends, a paragraph ends.

    `kinds` is an array or a tensor with one SPACE added at each end. Only operators are used,
    so that NumPy and TensorFlow run the same rule.
    """
    before, here = kinds[:-1], kinds[1:]
    in_token_before = before > PARAGRAPH
    in_word_before = (before == LETTER) | (before == ACCENT)
    cut = ~((in_token_before & (here >= ACCENT)) | (in_word_before & (here == LETTER)))
    line_ends = (here == RETURN) | ((here == NEWLINE) & (before != RETURN))
    return cut & (here > PARAGRAPH), cut & in_token_before, line_ends, here == PARAGRAPH


def tokenize(text: str) -> Tokens:
    points = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    starts, ends, lines, paragraphs = boundaries(character_kinds().take(points, mode="clip"))
    starts = starts.nonzero()[0]
    lines_before = (lines + 2 * paragraphs).cumsum()[starts]
    after_blank_line = np.zeros(len(starts), bool)
    after_blank_line[1:] = lines_before[1:] - lines_before[:-1] >= 2
    return Tokens(starts, ends.nonzero()[0], after_blank_line)
