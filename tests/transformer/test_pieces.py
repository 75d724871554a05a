import random

import pytest
import tensorflow as tf
from tokenizers import Tokenizer

import tfjoint
from tfjoint.models.transformer.checkpoint import read_checkpoint
from tfjoint.models.transformer.pieces import WordPieces
from tfjoint.tokens import tokenize

ODD = (
    "Zoë Zoe\u0308 İstanbul STRAßE ΟΔΟΣ co\xadop 北京 かが 한 €5 😀 naïve Lisboner worked x\ufffdy"
)


def compare(source, tokenizer, texts):
    architecture, vocabulary, _ = read_checkpoint(str(source))
    spans = [(text, *span) for text in texts for span in zip(*tokenize(text)[:2], strict=True)]
    words = sorted({text[start:end] for text, start, end in spans})
    _, pieces = WordPieces("", vocabulary, architecture)(tf.constant(words))
    ours = {
        word: [row - 1 for row in rows if row]
        for word, rows in zip(words, pieces.numpy(), strict=True)
    }
    tokenizer.no_padding()
    # A token that BERT would drop is read as unknown, since every token needs a vector.
    unknown = [tokenizer.token_to_id("[UNK]")]
    assert ours == {w: tokenizer.encode(w, add_special_tokens=False).ids or unknown for w in words}


@pytest.mark.parametrize(
    ("lowercase", "strip"), [(False, None), (True, None), (True, False), (False, True)]
)
def test_pieces_equal_those_of_tokenizers(write_encoder, lowercase, strip):
    folder, chance = write_encoder(lowercase, strip), random.Random(0)
    # An accent on a Han character is part of our token, but a word of its own to BERT.
    parts = [*ODD.replace("北京", ""), "北京 ", "work", "ing", "Lis", "bon", "er", " "]
    texts = ["".join(chance.choices(parts, k=30)) for _ in range(100)]
    texts += [ODD, "a" * 100, "a" * 101, "a" * 5000]
    compare(folder, Tokenizer.from_file(str(folder / "tokenizer.json")), texts)


@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2"])
def test_a_published_vocabulary_gives_the_same_pieces(name, data):
    try:
        read_checkpoint(name)
    except tfjoint.InputError as error:
        pytest.skip(f"needs the Hugging Face Hub: {error}")
    texts = [d.text for d in tfjoint.read(data / "scierc" / "spert" / "scierc_dev.json")]
    compare(name, Tokenizer.from_pretrained(name), [*texts, ODD])
