import itertools
import re
import sys

import pytest

from tfjoint.tokens import tokenize


def words(text):
    starts, ends, _ = tokenize(text)
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" \t\r\n", ""),
        ("Ann lives in Rome.\n", "Ann lives in Rome ."),
        ("Paris-based O'Neil, (U.S.)", "Paris - based O ' Neil , ( U . S . )"),
        ("$3.50 for B2B_x...", "$ 3 . 50 for B2B _ x . . ."),
        ("\ufeffa\xa0b\u200bc\u3000d\0e\u200ff", "a b c d e f"),
        ("Zoë 😀 moved to São Paulo", "Zoë 😀 moved to São Paulo"),
        ("Zoe\u0308 Sa\u0303o", "Zoe\u0308 Sa\u0303o"),
        ("co\xadoperate", "co\xadoperate"),
        ("«Москва», ¿sí?", "« Москва » , ¿ sí ?"),
        ("नई दिल्ली।", "नई दिल्ली ।"),
        ("می\u200cروم، تهران", "می\u200cروم ، تهران"),
        ("他在IBM工作。", "他 在 IBM 工 作 。"),
        ("東京タワーか\u3099Tokyo", "東 京 タ ワ ー か\u3099 Tokyo"),
        ("𠮷田", "𠮷 田"),
        ("서울에", "서 울 에"),
        ("ที่ไทย", "ที่ ไ ท ย"),
        ("👍🏽Ann❤\ufe0fRome", "👍🏽 Ann ❤\ufe0f Rome"),
        ("a\ud800b\U0010ffffc", "a \ud800 b \U0010ffff c"),
    ],
    ids=ascii,
)
def test_where_text_splits(text, expected):
    assert words(text) == (expected.split(" ") if expected else [])


def test_offsets_count_code_points():
    starts, ends, _ = tokenize("😀 e\u0301\r\nRome")
    assert (starts.tolist(), ends.tolist()) == ([0, 2, 6], [1, 4, 10])


def test_ascii_splits_as_a_regular_expression_does():
    printable = [*map(chr, range(32, 127)), "\t", "\n"]
    text = "".join(map("".join, itertools.product(printable, repeat=2)))
    assert words(text) == re.findall(r"[A-Za-z0-9]+|\S", text)


def test_no_letter_or_digit_is_lost_and_no_whitespace_is_kept():
    text = "".join(map(chr, range(sys.maxunicode // 4)))
    kept = "".join(words(text))
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
    assert not any(map(str.isspace, kept))


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\r\r", " \n\t \n ", "\n\n\n", "\f", "\u2029"])
def test_a_blank_line_is_marked_on_the_token_after_it(gap):
    assert tokenize(f"{gap}a b{gap}c d{gap}").after_blank_line.tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("gap", ["   ", "\n", "\r\n", "\r", " \r\n ", "\u2028"])
def test_single_line_ends_are_no_blank_line(gap):
    assert tokenize(f"a{gap}b{gap}c").after_blank_line.tolist() == [0, 0, 0]
