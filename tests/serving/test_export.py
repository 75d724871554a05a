"""What is on the disk, and what the server will make of it."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras
from tensorflow_serving.apis import prediction_log_pb2

import tfjoint
from tfjoint import Document, InputError
from tfjoint.serving.reply import DEFAULT, GIVEN_ENTITIES, read_reply, request

WARMUP = "assets.extra/tf_serving_warmup_requests"
SENTENCE = "Pavel Horak works for Dunmarrow Steel in Oslo."
WITHOUT_TFJOINT = """
import json, sys
sys.modules.update(tfjoint=None, tensorflow_addons=None)  # importing either now fails
import tensorflow as tf
export = tf.saved_model.load(sys.argv[1])
for signature, inputs in json.load(sys.stdin):
    tensors = {name: tf.constant(value) for name, value in inputs.items()}
    outputs = export.signatures[signature](**tensors)
    lists = {name: tensor.numpy().tolist() for name, tensor in outputs.items()}
    print(json.dumps(lists, default=bytes.decode, allow_nan=False))
"""


def nodes(export):
    graph = export.meta_graph.graph_def
    return [*graph.node, *(n for function in graph.library.function for n in function.node_def)]


def warmup_requests(version):
    records = tf.data.TFRecordDataset(str(version / WARMUP)).as_numpy_iterator()
    return [prediction_log_pb2.PredictionLog.FromString(r).predict_log.request for r in records]


def test_the_version_is_complete_and_alone(version):
    assert list(version.parent.iterdir()) == [version.parent / "1"]
    for name in ("saved_model.pb", "variables/variables.index", WARMUP):
        assert (version / name).stat().st_size > 0


def test_a_server_under_another_user_can_read_everything(version):
    umask = os.umask(0o022)
    os.umask(umask)
    if umask & 0o005:
        pytest.skip("this umask hides new files from other users")
    for path in (version.parent, version, *version.rglob("*")):
        needed = 0o005 if path.is_dir() else 0o004
        assert path.stat().st_mode & needed == needed, path


def test_the_warmup_replays_and_fits_any_batch_size(version, served):
    requests = warmup_requests(version)
    assert len(requests) <= 1000
    assert {r.model_spec.signature_name for r in requests} == {DEFAULT, GIVEN_ENTITIES}
    for message in requests:
        name = message.model_spec.signature_name
        declared = served.meta_graph.signature_def[name].inputs
        assert {k: t.dtype for k, t in message.inputs.items()} == {
            k: t.dtype for k, t in declared.items()
        }
        outputs = served.run(name, {k: tf.make_ndarray(t) for k, t in message.inputs.items()})
        assert outputs["error"].tolist() == [b""]


def test_no_training_text_is_written(version):
    written = b"".join(path.read_bytes() for path in version.rglob("*") if path.is_file())
    assert b"Mara Lindqvist" in written  # a warm-up sentence: text would be found if it were there
    assert not [d.text for d in tfjoint.sample("train") if d.text.encode() in written]


def test_only_core_ops_are_used_at_any_depth(served):
    ops = {node.op for node in nodes(served)}
    assert "MatMul" in ops  # the walk reaches the network, which is inside a loop
    assert not [op for op in ops if "PyFunc" in op or ">" in op or "Xla" in op]
    functions = served.meta_graph.graph_def.library.function
    for part in (*nodes(served), *functions):
        assert "_XlaMustCompile" not in part.attr or not part.attr["_XlaMustCompile"].b
    assert not [node.device for node in nodes(served) if "GPU" in node.device]


def test_moved_and_without_tfjoint_it_equals_extract(
    model, version, documents, tmp_path, assert_same
):
    batches = [
        [
            *("", "  ", "Hi", SENTENCE, " ".join([SENTENCE] * 10)),
            *("Ann lives in Rome.\n", "Ann lives in Rome .", "Jordan flew to Jordan."),
            "Zoë 😀 moved to São Paulo.",
            "Jose\u0301 Lima\tlives in\xa0Porto,\r\nPortugal.",
            "Dr. Lee joined Acme Inc. in St. Louis.",
            "\n\n".join(document.text for document in documents[:5]),
        ],
        [""],
        [document.text for document in documents[:33]],
        ["so it is now. " * 37_500 + SENTENCE],
        ["so it is now " * 37_500 + SENTENCE.removesuffix(".")],
        [", ".join(["Pavel Horak", "Ruth Abernathy"] * 1000), "x" * 100_000],
    ]
    cases = [(DEFAULT, [Document(text) for text in batch]) for batch in batches]
    cases.append((GIVEN_ENTITIES, documents))
    # The folder in which it was written is gone already, so a copy is as good as a move.
    moved = shutil.copytree(version, tmp_path / "moved é")
    finished = subprocess.run(
        [sys.executable, "-c", WITHOUT_TFJOINT, moved],
        input=json.dumps([(name, request(batch, name)) for name, batch in cases]),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert finished.returncode == 0, finished.stderr
    for (name, batch), line in zip(cases, finished.stdout.splitlines(), strict=True):
        expected = model.extract(batch, given_entities=name == GIVEN_ENTITIES)
        assert_same(read_reply(json.loads(line), batch), expected)
        assert batch == [Document("")] or any(document.entities for document in expected)


@pytest.fixture(scope="module")
def tagger(small, documents, tmp_path_factory):
    """With vectors and without relations. Under a strategy, variables are saved another way."""
    rows, size = 3000, 20
    words = sorted({word for d in documents for word in d.text.split() if word.isalpha()})
    words += [f"word{number}" for number in range(rows - len(words))]
    values = np.random.default_rng(0).normal(size=(rows, size)).round(3).astype(str)
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    lines = (" ".join([word, *row]) for word, row in zip(words, values, strict=True))
    path.write_text("\n".join(lines), encoding="utf-8")
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        corpus = [Document(d.text, d.entities) for d in documents]
        return tfjoint.build_model(corpus, **{**small, "vectors": path})


@pytest.fixture(scope="module")
def served_tagger(tagger, open_export, tmp_path_factory):
    with open_export(tfjoint.export(tagger, tmp_path_factory.mktemp("tagger"))) as export:
        yield export


def test_vectors_are_a_variable_not_a_constant(tagger, served_tagger):
    def shapes(op, attribute):
        found = (attribute(node.attr) for node in nodes(served_tagger) if node.op == op)
        return {tuple(dimension.size for dimension in shape.dim) for shape in found}

    table = len(tagger.spec.vocabulary.keys), tagger.spec.vocabulary.size
    assert table in shapes("VarHandleOp", lambda attr: attr["shape"].shape)
    assert table not in shapes("Const", lambda attr: attr["value"].tensor.tensor_shape)


@pytest.mark.parametrize("signature", [DEFAULT, GIVEN_ENTITIES])
def test_without_relations_their_outputs_are_empty(served_tagger, served, documents, signature):
    inputs = request(documents[:3], signature)
    outputs = served_tagger.run(signature, inputs)
    assert outputs.keys() == served.run(signature, inputs).keys()
    assert outputs["relation_count"].tolist() == [0, 0, 0]
    assert outputs["relation_type"].shape == (3, 0)


def test_a_mixed_precision_model_exports_float32_scores(
    model_file, documents, open_export, ask, tmp_path
):
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    try:
        mixed = tfjoint.load(model_file)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    with open_export(tfjoint.export(mixed, tmp_path)) as export:
        products = {node.attr["T"].type for node in nodes(export) if node.op == "MatMul"}
        outputs = export.run(DEFAULT, request(documents, DEFAULT))
    assert tf.bfloat16.as_datatype_enum in products
    assert outputs["entity_score"].dtype == outputs["relation_score"].dtype == np.float32
    in_float32 = sum(len(document.entities) for document in ask(documents))
    assert outputs["entity_count"].sum() == pytest.approx(in_float32, rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"threshold": float("nan")}, "between 0 and 1"),
        ({"verify_on": "One text."}, "list of strings"),
        ({"base": "gs://bucket/news"}, "local folder"),
        ({"base": "news [old]"}, "as a pattern"),
        ({"model": "news.keras"}, "tfjoint.load"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(
    model, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        tfjoint.export(**{"model": model, "base": "news", **options})
    assert not list(tmp_path.iterdir())


def test_a_diverged_model_is_refused(model_file, tmp_path):
    diverged = tfjoint.load(model_file)
    weight = diverged.trainable_weights[0]
    weight.assign(weight * np.nan)
    with pytest.raises(InputError, match="not finite"):
        tfjoint.export(diverged, tmp_path)


def test_a_full_disk_is_one_plain_message(model, tmp_path, monkeypatch):
    def full(*arguments):
        raise tf.errors.ResourceExhaustedError(None, None, "No space left on device")

    monkeypatch.setattr("tfjoint.serving.export.save_signatures", full)
    with pytest.raises(InputError, match=r"Cannot export to .*No space left"):
        tfjoint.export(model, tmp_path)
    assert not list(tmp_path.iterdir())
