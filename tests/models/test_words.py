import random

import pytest
import tensorflow as tf

from tfjoint.models.spec import Vocabulary
from tfjoint.models.words import MAX_PIECES, WordFeatures, learn_alphabet


def pieces_of(words, vocabulary):
    _, rows = WordFeatures("", vocabulary)(tf.constant(words))
    return [[vocabulary.keys[number - 1] for number in row if number] for row in rows.numpy()]


def test_pieces_equal_those_of_the_tokenizers_library():
    tokenizers = pytest.importorskip("tokenizers")
    generator = random.Random(0)

    def word(longest):
        return "".join(generator.choices("abcж", k=generator.randint(1, longest)))

    parts = sorted({*"abcж", *(word(4) for _ in range(40))})
    others = sorted({*"abcж", *(word(3) for _ in range(30))})
    listed = ["[UNK]", *parts, *(f"##{part}" for part in others)]
    peer = tokenizers.Tokenizer(
        tokenizers.models.WordPiece({p: n for n, p in enumerate(listed)}, unk_token="[UNK]")
    )
    words = [word(12) for _ in range(300)]
    keys = (*(f" {part}" for part in parts), *others)
    found = pieces_of(words, Vocabulary(keys, 1, in_pieces=True))
    for each, ours in zip(words, found, strict=True):
        spelled = [key[1:] if key[0] == " " else f"##{key}" for key in ours]
        assert spelled == [listed[n] for n in peer.encode(each).ids][:MAX_PIECES]


def test_an_uncased_table_is_read_without_capitals_and_accents():
    vocabulary = Vocabulary((" sao", " paul", "o"), 1, in_pieces=True, uncased=True)
    assert pieces_of(["São", "PAULO", "☃"], vocabulary) == [[" sao"], [" paul", "o"], []]


def test_whole_words_are_tried_as_written_then_in_lower_case():
    vocabulary = Vocabulary((" Bill", " bill", " rome"), 1)
    words = ["Bill", "BILL", "Rome", "Romeo"]
    assert pieces_of(words, vocabulary) == [[" Bill"], [" bill"], [" rome"], []]


def test_an_unseen_accent_reads_as_its_letter_and_anything_else_as_unknown():
    alphabet = learn_alphabet(["eel", "ñ", "ñ", "x"])
    assert alphabet == "eñ"
    characters, _ = WordFeatures(alphabet, Vocabulary())(tf.constant(["éñx😀", "e" * 30]))
    assert characters.numpy().tolist() == [[2, 3, 1, 1] + [0] * 14, [2] * 18]
