"""Reading a BERT or DistilBERT checkpoint in the Hugging Face layout."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
from pydantic import ValidationError

from tfjoint.errors import InputError
from tfjoint.models.hub import model_file
from tfjoint.models.spec import Vocabulary
from tfjoint.models.transformer.architecture import Architecture
from tfjoint.models.vectors import is_word_piece, word_piece_key

_ADVICE = "Without the Hub, set `encoder` (--encoder) to a folder with a copy of the model."
_SUPPORTED = "Supported are BERT and DistilBERT models with a WordPiece vocabulary."
_MAX_POSITIONS = 512

_BERT_NAMES_OF_DISTILBERT = {
    "n_layers": "num_hidden_layers",
    "dim": "hidden_size",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}
_OTHER_WEIGHT_NAMES = {
    r"^(distil)?bert\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^transformer\.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


class Checkpoint(NamedTuple):
    """`weights` are in the order of `Bert.weights`."""

    architecture: Architecture
    vocabulary: Vocabulary
    weights: list[np.ndarray]


def read_checkpoint(source: str) -> Checkpoint:
    try:
        config = _config(source)
        rows, lowercase, strip_accents = _tokenizer(source)
        architecture = Architecture(
            layers=config["num_hidden_layers"],
            size=config["hidden_size"],
            heads=config["num_attention_heads"],
            inner_size=config["intermediate_size"],
            positions=min(config["max_position_embeddings"], _MAX_POSITIONS),
            epsilon=config.get("layer_norm_eps", 1e-12),
            opening=rows["[CLS]"],
            closing=rows["[SEP]"],
            unknown=rows["[UNK]"],
            lowercase=lowercase,
            strip_accents=strip_accents,
        )
        count = max(rows.values()) + 1
        weights = _weights(source, architecture, count)
    except InputError as error:
        raise InputError(f"Encoder {source!r}: {error}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"Encoder {source!r}: its sizes are not supported ({' '.join(map(str, problem['loc']))}"
            f" {problem['msg']})."
        ) from error
    except KeyError as error:
        raise InputError(f"Encoder {source!r}: its files lack {error}. {_SUPPORTED}") from error
    except (ValueError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        raise InputError(f"Encoder {source!r}: its files are damaged ({error}).") from error
    # No word holds two spaces, so a row without a piece of its own is never found.
    keys = [f"  {row}" for row in range(count)]
    for piece, row in rows.items():
        keys[row] = word_piece_key(piece) or keys[row]
    vocabulary = Vocabulary(tuple(keys), architecture.size, in_pieces=True, uncased=lowercase)
    return Checkpoint(architecture, vocabulary, weights)


def _required(source: str, name: str, advice: str = "") -> Path:
    if path := model_file(source, name, _ADVICE):
        return path
    raise InputError(f"it has no {name}. {advice}".strip())


def _config(source: str) -> dict[str, Any]:
    listed = json.loads(_required(source, "config.json").read_bytes())
    config = {_BERT_NAMES_OF_DISTILBERT.get(name, name): value for name, value in listed.items()}
    for name, allowed in [
        ("model_type", ("bert", "distilbert")),
        ("hidden_act", ("gelu",)),
        ("position_embedding_type", ("absolute",)),
        ("is_decoder", (False,)),
    ]:
        if config.get(name, allowed[0]) not in allowed:
            raise InputError(f"its {name} is {config[name]!r}. {_SUPPORTED}")
    return config


def _tokenizer(source: str) -> tuple[dict[str, int], bool, bool]:
    """The row of each piece; whether text is put in lower case; whether it loses its accents."""
    if path := model_file(source, "tokenizer.json", _ADVICE):
        tokenizer = json.loads(path.read_bytes())
        if not is_word_piece(tokenizer["model"]):
            raise InputError(f"its tokenizer is {tokenizer['model'].get('type')}. {_SUPPORTED}")
        rows, options = tokenizer["model"]["vocab"], tokenizer["normalizer"]
        lowercase = options["lowercase"]
    else:
        text = _required(source, "vocab.txt", _SUPPORTED).read_text(encoding="utf-8-sig")
        rows = {piece: row for row, piece in enumerate(text.rstrip("\n").split("\n"))}
        path = model_file(source, "tokenizer_config.json", _ADVICE)
        options = json.loads(path.read_bytes()) if path else {}
        lowercase = options.get("do_lower_case", "A" not in rows)
    strip_accents = options.get("strip_accents")
    return rows, lowercase, lowercase if strip_accents is None else strip_accents


def _weights(source: str, architecture: Architecture, rows: int) -> list[np.ndarray]:
    path = _required(
        source,
        "model.safetensors",
        "Other weight files can run code when read. If you trust them, convert them with "
        "transformers: AutoModel.from_pretrained(NAME).save_pretrained(FOLDER), likewise for "
        "AutoTokenizer, and name that folder.",
    )
    size, inner = architecture.size, architecture.inner_size
    with safetensors.safe_open(path, "numpy") as file:
        stored = {_bert_name(name): name for name in list(file.keys())}

        def read(name: str, *shape: int) -> np.ndarray:
            values = file.get_tensor(stored[name]).astype(np.float32)
            values = values[: shape[0]] if "_embeddings" in name else values
            if values.shape != shape:
                raise ValueError(f"{name} has shape {values.shape}, not {shape}")
            return values

        def dense(name: str, inputs: int, outputs: int) -> list[np.ndarray]:
            return [read(f"{name}.weight", outputs, inputs).T, read(f"{name}.bias", outputs)]

        def norm(name: str) -> list[np.ndarray]:
            return [read(f"{name}.LayerNorm.{part}", size) for part in ("weight", "bias")]

        positions = read("embeddings.position_embeddings.weight", architecture.positions, size)
        if (segments := "embeddings.token_type_embeddings.weight") in stored:
            positions += read(segments, 1, size)  # all text is segment 0
        weights = [positions, *norm("embeddings")]
        for layer in (f"encoder.layer.{number}" for number in range(architecture.layers)):
            parts = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
            kernels, biases = zip(*(dense(part, size, size) for part in parts), strict=True)
            weights += [np.hstack(kernels), np.hstack(biases)]
            weights += dense(f"{layer}.attention.output.dense", size, size)
            weights += norm(f"{layer}.attention.output")
            weights += dense(f"{layer}.intermediate.dense", size, inner)
            weights += dense(f"{layer}.output.dense", inner, size) + norm(f"{layer}.output")
        return [*weights, read("embeddings.word_embeddings.weight", rows, size)]


def _bert_name(name: str) -> str:
    for pattern, replacement in _OTHER_WEIGHT_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name
