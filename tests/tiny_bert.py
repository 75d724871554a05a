"""Fixtures: a tiny BERT with made-up weights, in the layout of the Hub."""

import json
import string
import zlib

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

SIZE, INNER, LAYERS, POSITIONS = 16, 24, 2, 64
ALONE = (
    string.ascii_letters
    + string.digits
    + string.punctuation
    + "éßıσςΣ北京かが한€\u1112\u1161\u11ab"
)
LONGER = [
    "the",
    "in",
    "for",
    "works",
    "work",
    "lives",
    "Lis",
    "lis",
    "##bon",
    "##er",
    "##ing",
    "##ed",
]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ALONE, *(f"##{c}" for c in ALONE), *LONGER]


def made_up_weights():
    shapes = {
        "embeddings.word_embeddings.weight": (len(PIECES), SIZE),
        "embeddings.position_embeddings.weight": (POSITIONS, SIZE),
        "embeddings.token_type_embeddings.weight": (2, SIZE),
    }
    parts = {"embeddings.LayerNorm": (SIZE,)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = SIZE, SIZE
        parts[f"{layer}.intermediate.dense"] = INNER, SIZE
        parts[f"{layer}.output.dense"] = SIZE, INNER
        parts[f"{layer}.attention.output.LayerNorm"] = parts[f"{layer}.output.LayerNorm"] = (SIZE,)
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return {
        name: np.random.RandomState(zlib.crc32(name.encode()))
        .normal(name.endswith("Norm.weight"), 0.3, shape)
        .astype("f4")
        for name, shape in shapes.items()
    }


@pytest.fixture(scope="session")
def write_encoder(tmp_path_factory):
    def write(lowercase=False, strip_accents=None, **changes):
        folder = tmp_path_factory.mktemp("encoder")
        config = {
            "model_type": "bert",
            "vocab_size": len(PIECES),
            "hidden_size": SIZE,
            "intermediate_size": INNER,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 2,
            "max_position_embeddings": POSITIONS,
        }
        (folder / "config.json").write_text(json.dumps(config | changes))
        (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
        BertWordPieceTokenizer(
            str(folder / "vocab.txt"), lowercase=lowercase, strip_accents=strip_accents
        ).save(str(folder / "tokenizer.json"))
        save_file(made_up_weights(), folder / "model.safetensors")
        return folder

    return write


@pytest.fixture(scope="session")
def encoder(write_encoder):
    return write_encoder()
