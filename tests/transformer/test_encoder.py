import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from tfjoint import InputError
from tfjoint.models.flat import Passages, Text
from tfjoint.models.transformer.bert import Bert
from tfjoint.models.transformer.checkpoint import read_checkpoint
from tfjoint.models.transformer.optimizer import TwoRateAdam
from tfjoint.models.transformer.sequences import Sequencer

# Lengths on both sides of a limit by which attention groups its sequences.
SEQUENCES = [[(7 * n + length) % 150 for n in range(length)] for length in (3, 64, 40, 41, 9)]
# Every 20th state of `reference_states` for the made-up encoder, for machines without PyTorch.
PINNED = Path(__file__).with_name("reference_states.json")


def our_states(source):
    architecture, vocabulary, weights = read_checkpoint(str(source))
    bert = Bert(architecture, len(vocabulary.keys), 0.1)
    inputs = (
        tf.constant(np.concatenate(SEQUENCES), tf.int32),
        tf.constant(list(map(len, SEQUENCES))),
    )
    bert(*inputs)
    bert.set_weights(weights)
    return bert(*inputs).numpy()


def reference_states(source):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    reference = transformers.AutoModel.from_pretrained(source).eval()
    with torch.no_grad():
        return np.concatenate([reference(torch.tensor([s]))[0][0].numpy() for s in SEQUENCES])


def test_states_equal_those_that_transformers_gave(encoder):
    np.testing.assert_allclose(our_states(encoder)[::20], json.loads(PINNED.read_text()), atol=1e-4)


@pytest.mark.parametrize(
    "name", [None, "sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"]
)
def test_states_equal_those_of_transformers(encoder, name):
    try:
        expected = reference_states(name or encoder)
    except OSError:
        pytest.skip("needs the Hugging Face Hub")
    np.testing.assert_allclose(our_states(name or encoder), expected, atol=1e-4)


def test_an_older_layout_reads_the_same(write_encoder, encoder):
    folder = write_encoder()
    (folder / "tokenizer.json").unlink()
    weights = load_file(folder / "model.safetensors")
    renamed = {
        "bert."
        + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): w.copy()
        for name, w in weights.items()
    }
    save_file(renamed, folder / "model.safetensors")
    np.testing.assert_equal(read_checkpoint(str(folder)), read_checkpoint(str(encoder)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "roberta"}, "model_type is 'roberta'. Supported are BERT"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"hidden_act": "relu"}, "hidden_act is 'relu'"),
        ({"num_hidden_layers": 3}, "lack 'encoder.layer.2"),
        ({"num_attention_heads": 5}, "5 heads do not divide"),
        ({"intermediate_size": 8}, "has shape"),
        ({"hidden_size": 10**9}, "hidden_size|size"),
    ],
)
def test_another_architecture_is_refused(write_encoder, changes, message):
    with pytest.raises(InputError, match=message):
        read_checkpoint(str(write_encoder(**changes)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "no model.safetensors.*save_pretrained"),
        ("model.safetensors", "version https://git-lfs", "damaged"),
        ("config.json", "{", "damaged"),
        ("tokenizer.json", '{"model": {"type": "Unigram"}}', "tokenizer is Unigram"),
    ],
)
def test_a_bad_file_is_named(write_encoder, name, content, message):
    path = write_encoder() / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(InputError, match=message):
        read_checkpoint(str(path.parent))


@pytest.mark.parametrize("seed", range(5))
def test_each_piece_is_answered_once_with_context_on_both_sides(encoder, seed):
    architecture, random = read_checkpoint(str(encoder)).architecture, np.random.default_rng(seed)
    passages = np.repeat(np.arange(6, dtype="i4"), random.choice([1, 12, 25, 200], 6))
    counts = random.integers(1, 5, len(passages))
    pieces = np.where(
        np.arange(4) < counts[:, None], 10 + np.arange(4 * len(counts)).reshape(-1, 4), 0
    )
    text = Text(
        None, tf.constant(pieces, tf.int32), tf.range(len(counts)), Passages.from_numbers(passages)
    )
    rows, lengths, tokens, *_ = (part.numpy() for part in Sequencer(architecture)(text))
    assert (rows[tokens >= 0] + 1).tolist() == pieces[pieces > 0].tolist()
    assert tokens[tokens >= 0].tolist() == np.repeat(np.arange(len(counts)), counts).tolist()
    of_piece = dict(zip(pieces[pieces > 0] - 1, np.repeat(passages, counts), strict=True))
    ends = np.cumsum(lengths)[:-1]
    for sequence, owners in zip(np.split(rows, ends), np.split(tokens, ends), strict=True):
        assert len(sequence) <= 64
        assert (sequence[0], sequence[-1]) == (architecture.opening, architecture.closing)
        (passage,) = {of_piece[row] for row in sequence[1:-1]}
        whole = [row for row, number in of_piece.items() if number == passage]
        first, last = (whole.index(row) for row in sequence[owners >= 0][[0, -1]])
        assert sequence[1:-1].tolist() == whole[max(first - 7, 0) : last + 8]


def test_only_the_named_layer_moves_at_the_lower_rate():
    slow, fast = tf.Variable(0.0, name="model/bert/kernel"), tf.Variable(0.0, name="albert/kernel")
    TwoRateAdam(0.1, "bert", 0.25).apply_gradients([(tf.constant(3.0), w) for w in (slow, fast)])
    # Adam's first step is as long as its rate.
    assert [slow.numpy(), fast.numpy()] == pytest.approx([-0.025, -0.1], rel=1e-4)
