import gzip
import json
import logging

import numpy as np
import pytest
import safetensors.numpy

import tfjoint
from tfjoint import InputError
from tfjoint.models import vectors

WORDS = ["the", "Rome", "café"]
TABLE = np.array([[1, 0], [-1, 3], [0, -3]], np.float32)  # each column sums to 0
STANDARD = TABLE / np.sqrt((TABLE**2).mean(axis=1, keepdims=True))
GLOVE = "".join(f"{word} {a} {b}\n" for word, (a, b) in zip(WORDS, TABLE, strict=True))


def assert_reads(source):
    vocabulary, table = vectors.load_vectors(str(source), set())
    rows = [vocabulary.keys.index(f" {word}") for word in WORDS]
    np.testing.assert_allclose(table[rows], STANDARD, atol=1e-3)
    return vocabulary


@pytest.mark.parametrize(
    "content",
    [GLOVE, "3 2\n" + GLOVE.replace("\n", " \n"), "\ufeff\n" + GLOVE.replace("\n", "\r\n\r\n")],
    ids=["glove", "word2vec", "windows"],
)
def test_text_files(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content.encode())
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(content.encode()))
    assert assert_reads(tmp_path / "v.txt") == assert_reads(tmp_path / "v.txt.gz")


def test_binary_word2vec(tmp_path):
    written = pytest.importorskip("gensim.models").KeyedVectors(2)
    written.add_vectors(WORDS, TABLE)
    written.save_word2vec_format(str(tmp_path / "v.bin"), binary=True)
    assert_reads(tmp_path / "v.bin")


def test_binary_fasttext(tmp_path):
    fasttext = pytest.importorskip("gensim.models.fasttext")
    written = fasttext.FastText([WORDS], vector_size=4, min_count=1, bucket=50, epochs=1)
    fasttext.save_facebook_model(written, str(tmp_path / "v.bin"))
    vocabulary, table = vectors.load_vectors(str(tmp_path / "v.bin"), set())
    assert sorted(vocabulary.keys) == sorted(f" {word}" for word in WORDS)
    assert table.shape == (3, 4)


def test_a_spacy_pipeline(tmp_path):
    pipeline = pytest.importorskip("spacy").blank("en")
    for word, row in zip(WORDS, TABLE, strict=True):
        pipeline.vocab.set_vector(word, row)
    pipeline.to_disk(tmp_path)
    assert_reads(f"spacy:{tmp_path}")


@pytest.mark.parametrize(
    "model",
    [
        {"type": "WordPiece", "vocab": {"the": 0, "Rome": 1, "café": 2, "##s": 3}},
        {"type": "Unigram", "vocab": [["▁the", 0], ["▁Rome", 0], ["▁café", 0], ["s", 0]]},
    ],
)
def test_a_folder_with_a_hub_model(tmp_path, model):
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    table = {"bert.embeddings.word_embeddings.weight": np.pad(TABLE, [[0, 1], [0, 0]])}
    safetensors.numpy.save_file(table, tmp_path / "model.safetensors")
    vocabulary = assert_reads(tmp_path)
    assert (vocabulary.keys[3], vocabulary.in_pieces, vocabulary.uncased) == ("s", True, False)


def test_past_the_limit_only_training_words_are_kept(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(vectors, "MAX_WORDS", 1)
    (tmp_path / "v.txt").write_bytes(GLOVE.encode())
    assert vectors.load_vectors(str(tmp_path / "v.txt"), {"Café"})[0].keys == (" the", " café")
    assert "left out 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "v.txt, line 2"),
        (b"a 1 x\n", "v.txt, line 1"),
        (b"", "no words"),
        (b"a nan", "finite"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        vectors.load_vectors(str(tmp_path / "v.txt"), set())


def test_a_failed_download_names_the_offline_choices(monkeypatch):
    def fail(*_):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    with pytest.raises(InputError, match=r"no route.*GloVe.*'none'"):
        tfjoint.build_model(tfjoint.sample("dev"))


def test_a_mistyped_path_is_not_sent_to_the_hub():
    with pytest.raises(InputError, match="no such file"):
        vectors.load_vectors("vectors/glove.txt", set())


@pytest.mark.parametrize(("words", "warned"), [(["The", "Rome", "."], False), (["Рим"], True)])
def test_poor_coverage_names_a_multilingual_choice(caplog, words, warned):
    with caplog.at_level(logging.WARNING):
        vectors.warn_if_uncovered("x", vectors.Vocabulary((" the", " Rome"), 2), words, "vectors")
    assert (vectors.MULTILINGUAL_VECTORS in caplog.text) == warned
