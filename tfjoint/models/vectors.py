"""Pretrained word vectors, from the Hugging Face Hub, a file or a spaCy pipeline."""

import gzip
import importlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfjoint.errors import InputError
from tfjoint.models.hub import is_hub_name, model_file
from tfjoint.models.spec import Vocabulary
from tfjoint.notes import logger

MULTILINGUAL_VECTORS = "google-bert/bert-base-multilingual-cased"
# Vector files list frequent words first. Past this rank only training words are kept.
MAX_WORDS = 400_000
_ENOUGH_COVERAGE = 0.75

_CHOICES = (
    "Without the Hub, set `vectors` (--vectors) to a GloVe, word2vec or fastText file, a folder "
    "with a copy of a Hub model, 'spacy:PIPELINE', or 'none'."
)
_TABLE_NAME = re.compile(r"(^|\.)(word_embeddings\.weight|embedding\.weight|embeddings)$")


class Vectors(NamedTuple):
    vocabulary: Vocabulary
    table: np.ndarray


def load_vectors(source: str, training_words: set[str]) -> Vectors:
    path = Path(source).expanduser()
    if source.lower() == "none":
        return Vectors(Vocabulary(), np.zeros((0, 0), np.float16))
    if source.startswith("spacy:"):
        return _whole_words(source, _spacy_rows(source.removeprefix("spacy:")), training_words)
    if path.is_file():
        rows = _binary_rows(path) if ".bin" in path.suffixes else _text_rows(path)
        return _whole_words(source, rows, training_words)
    on_hub = "/" in source and is_hub_name(source) and path.suffix not in (".txt", ".vec", ".bin")
    if not path.is_dir() and not on_hub:
        raise InputError(
            f"Vectors {source!r}: no such file, and not a Hub name like 'owner/model'. {_CHOICES}"
        )
    return _word_pieces(source)


def warn_if_uncovered(source: str, vocabulary: Vocabulary, words: list[str], setting: str) -> None:
    counts = Counter(word for word in words if word.isalpha())
    if not vocabulary.keys or not counts or "multilingual" in source:
        return
    keys = set(vocabulary.keys)
    known = sum(n for word, n in counts.items() if f" {word}" in keys or f" {word.lower()}" in keys)
    if known < _ENOUGH_COVERAGE * counts.total():
        logger.warning(
            "The words of %s cover only %.0f%% of this corpus. If it is not in English, set `%s` "
            "(--%s) to a model of its language, or to the multilingual %s.",
            source,
            100 * known / counts.total(),
            setting,
            setting,
            MULTILINGUAL_VECTORS,
        )


def is_word_piece(tokenizer_model: dict[str, Any]) -> bool:
    """Older files do not name their type."""
    unnamed = "WordPiece" if "max_input_chars_per_word" in tokenizer_model else None
    return tokenizer_model.get("type", unnamed) == "WordPiece"


def word_piece_key(piece: str) -> str:
    return piece[2:] if piece.startswith("##") else f" {piece}"


def _word_pieces(source: str) -> Vectors:
    """The input table of a BERT-family model, or a static embedding model."""
    import safetensors

    tokenizer_file, weights_file = (
        model_file(source, name, _CHOICES) for name in ("tokenizer.json", "model.safetensors")
    )
    try:
        if not tokenizer_file or not weights_file:
            raise ValueError("one of them is missing")
        tokenizer = json.loads(tokenizer_file.read_bytes())
        kind, listed = tokenizer["model"].get("type"), tokenizer["model"]["vocab"]
        with safetensors.safe_open(weights_file, "numpy") as weights:
            (name,) = filter(_TABLE_NAME.search, weights.keys())
            table = weights.get_tensor(name)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"Vectors {source!r}: found no table of word pieces in tokenizer.json and "
            f"model.safetensors ({error})."
        ) from error
    if isinstance(listed, list):
        rows = {piece.replace("▁", " "): row for row, (piece, _) in enumerate(listed)}
    elif is_word_piece(tokenizer["model"]):
        rows = {word_piece_key(piece): row for piece, row in listed.items()}
    else:
        raise InputError(
            f"Vectors {source!r} use a {kind} tokenizer; only WordPiece and Unigram are supported."
        )
    rows = {key: row for key, row in rows.items() if key and not re.fullmatch(r" \[.+\]", key)}
    uncased = not any(key.isascii() and key != key.lower() for key in rows)
    vocabulary = Vocabulary(tuple(rows), table.shape[1], in_pieces=True, uncased=uncased)
    return Vectors(vocabulary, _standardize(table[list(rows.values())]))


def _whole_words(source: str, rows: Iterable[tuple[str, Any]], training_words: set[str]) -> Vectors:
    wanted = training_words | {word.lower() for word in training_words}
    kept: dict[str, np.ndarray] = {}
    rare = 0
    for word, values in rows:
        if len(kept) < MAX_WORDS or word in wanted:
            kept.setdefault(f" {word}", values)
        else:
            rare += 1
    if not kept:
        raise InputError(f"Vectors {source!r} hold no words.")
    if rare:
        logger.warning("Kept %s vectors of %s and left out %s rarer ones.", len(kept), source, rare)
    table = np.stack(list(kept.values()))
    if not np.isfinite(table).all():
        raise InputError(f"Vectors {source!r} hold numbers that are not finite.")
    return Vectors(Vocabulary(tuple(kept), table.shape[1]), _standardize(table))


def _text_rows(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """GloVe text, or word2vec and fastText text, whose first line holds two counts."""
    size = number = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            for line in file:
                number += 1
                line = line.rstrip().replace("\t", " ")
                if not line or (not size and re.fullmatch(r"\d+ \d+", line)):
                    continue
                size = size or line.count(" ")
                word, *values = line.rsplit(" ", size)  # some of GloVe's words hold spaces
                if not values or len(values) != size:
                    raise ValueError(f"expected a word and {size or 'its'} numbers")
                yield word, np.array(values, np.float32)
    except (OSError, EOFError, ValueError) as error:
        raise InputError(
            f"{path}, line {number or 1}: not a UTF-8 text file of word vectors ({error}). "
            "Binary word2vec and fastText files must be named *.bin."
        ) from error


def _binary_rows(path: Path) -> Iterable[tuple[str, np.ndarray]]:
    models = _extra("gensim.models")
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            is_fasttext = file.read(4) == (793712314).to_bytes(4, "little")
        if is_fasttext:
            vectors = models.fasttext.load_facebook_vectors(str(path))
        else:
            vectors = models.KeyedVectors.load_word2vec_format(str(path), binary=True)
    except (OSError, EOFError, ValueError, AssertionError, NotImplementedError) as error:
        raise InputError(f"{path}: not a binary word2vec or fastText file ({error}).") from error
    return zip(vectors.index_to_key, vectors.vectors, strict=True)


def _spacy_rows(pipeline: str) -> Iterator[tuple[str, np.ndarray]]:
    try:
        vocab = _extra("spacy").load(pipeline).vocab
    except OSError as error:
        raise InputError(f"Could not load the spaCy pipeline {pipeline!r}: {error}") from error
    for key, row in vocab.vectors.key2row.items():
        yield vocab.strings[key], vocab.vectors.data[row]


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"These vectors need {module.partition('.')[0]}: install tfjoint's `vectors` extra."
        ) from error


def _standardize(table: np.ndarray) -> np.ndarray:
    """Centred rows of one length, so that one learning rate suits every source."""
    table = table.astype(np.float32)
    table -= table.mean(axis=0)
    table /= np.sqrt(np.square(table).mean(axis=1, keepdims=True)) + 1e-12
    return table.astype(np.float16)
