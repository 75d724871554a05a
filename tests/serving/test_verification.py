"""The check before publishing, on a model to which our English sentences mean nothing."""

import contextlib
import dataclasses
import shutil
import string

import pytest
import tensorflow as tf

import tfjoint
from tfjoint import Document, Entity
from tfjoint.serving import probes, verification
from tfjoint.serving.verification import VerificationError, verify

THRESHOLD = 0.8
CYRILLIC = "абвгдежзийклмнопрстуфхцчшщ"
CIPHER = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())


@pytest.fixture(scope="module")
def foreign(model):
    """The shared model's weights, reading the sample as if it were written in another script."""
    twin = type(model)(
        dataclasses.replace(model.spec, alphabet=model.spec.alphabet.translate(CIPHER))
    )
    twin.set_weights(model.get_weights())
    return twin


@pytest.fixture(scope="module")
def texts(documents):
    return [document.text.translate(CIPHER) for document in documents]


@pytest.fixture(scope="module")
def foreign_version(foreign, texts, tmp_path_factory):
    base = tmp_path_factory.mktemp("foreign")
    return tfjoint.export(foreign, base, threshold=THRESHOLD, verify_on=texts)


@contextlib.contextmanager
def shifted(weight, amount):
    before = weight.numpy()
    weight.assign(before + amount)
    try:
        yield
    finally:
        weight.assign(before)


def check(folder, model):
    verify(folder, model, THRESHOLD, probes.for_verification(model.spec))


def test_made_up_texts_give_a_foreign_model_something_to_find(foreign):
    made_up = [d for d in probes.for_verification(foreign.spec) if set(CYRILLIC) & set(d.text)]
    for given in (False, True):
        found = foreign.extract(made_up, given_entities=given, threshold=0)
        assert sum(len(document.entities) for document in found) >= 10
        assert sum(len(document.relations) for document in found) >= 3


def test_the_texts_of_the_check_are_not_written(foreign_version, texts):
    files = [path.read_bytes() for path in foreign_version.rglob("*") if path.is_file()]
    assert not [text for text in texts for content in files if text.encode() in content]


def test_the_threshold_option_is_what_gets_served(
    foreign, foreign_version, texts, open_export, ask, assert_same
):
    expected = foreign.extract(texts, threshold=THRESHOLD)
    assert expected != foreign.extract(texts)
    with open_export(foreign_version) as export:
        assert_same(ask([Document(text) for text in texts], export=export), expected)


@pytest.mark.parametrize(
    ("layer", "index", "amount"),
    [
        pytest.param("span_proposer", -1, -20, id="finding entities"),
        pytest.param("pair_scorer", 0, 0.002, id="a little in relation scores"),
    ],
)
def test_an_export_with_other_weights_is_refused(foreign, foreign_version, layer, index, amount):
    weight = foreign.get_layer(layer).trainable_weights[index]
    with shifted(weight, amount), pytest.raises(VerificationError, match="differs from the model"):
        check(foreign_version, foreign)


@pytest.mark.parametrize(
    ("agreeing", "changes", "passes"),
    [
        (9, [{"entities": [Entity(0, 3, "P", score=0.52)]}], True),
        (18, [{"entities": []}] * 2, True),
        (17, [{"entities": []}] * 2, False),
        (0, [{"entities": []}], False),
        (99, [{"error": "refused"}], False),
    ],
)
def test_rounding_may_tip_a_tenth_of_the_texts_that_have_an_answer(agreeing, changes, passes):
    found, blank = Document("Ann", [Entity(0, 3, "P", score=0.5)]), Document("It rained.")
    pairs = [(found, found)] * agreeing + [(blank, blank)] * 100
    pairs += [(found, dataclasses.replace(found, **change)) for change in changes]
    with contextlib.nullcontext() if passes else pytest.raises(VerificationError):
        verification._compare("serving_default", pairs, in_16_bits=False)


def test_a_check_without_entities_says_so(foreign, monkeypatch, caplog):
    sent = [Document("")]
    monkeypatch.setattr(verification, "_ask_export", lambda *_: [sent] * 4)
    verify(None, foreign, THRESHOLD, sent)
    assert "verify_on" in caplog.text


def test_an_export_without_its_weights_is_not_published(model, version, tmp_path, monkeypatch):
    def save_the_graph_alone(model, threshold, folder):
        shutil.copy(version / "saved_model.pb", folder)

    monkeypatch.setattr("tfjoint.serving.export.save_signatures", save_the_graph_alone)
    with pytest.raises(VerificationError, match="does not run"):
        tfjoint.export(model, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("inner", "named"),
    [
        (lambda x: tf.py_function(abs, [x], tf.float32), "EagerPyFunc"),
        (lambda x: tf.numpy_function(abs, [x], tf.float32), "PyFunc"),
        (tf.function(lambda x: x * x, jit_compile=True, autograph=False), "jit_compile"),
    ],
)
def test_nested_ops_that_the_server_lacks_are_refused(model, tmp_path, inner, named):
    outer = tf.function(lambda x: tf.cond(x > 0, lambda: inner(x), lambda: x), autograph=False)
    signature = outer.get_concrete_function(tf.TensorSpec([], name="x"))
    tf.saved_model.save(tf.Module(), str(tmp_path), signature)
    with pytest.raises(VerificationError, match=f"cannot run {named}"):
        check(tmp_path, model)
