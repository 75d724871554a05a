"""The two signatures, run through the graph-mode loader."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from tfjoint import Document, Entity
from tfjoint.documents import MAX_CHARACTERS
from tfjoint.serving.reply import DEFAULT, GIVEN_ENTITIES, SIGNATURES, read_reply, request

either_signature = pytest.mark.parametrize("signature", SIGNATURES)

PER_ROW = {"entity_count": tf.int32, "relation_count": tf.int32, "error": tf.string}
PER_ITEM = {
    **dict.fromkeys(["entity_start", "entity_end", "relation_head", "relation_tail"], tf.int32),
    **dict.fromkeys(["entity_type", "entity_text", "relation_type"], tf.string),
    **dict.fromkeys(["entity_score", "relation_score"], tf.float32),
}


def as_strict_json(outputs):
    """Fails on invalid UTF-8 and on numbers that are not finite, as a client's parser would."""
    lists = {name: values.tolist() for name, values in outputs.items()}
    return json.dumps(lists, default=bytes.decode, allow_nan=False)


def assert_refused_alone(served, signature, inputs, documents, reason, ask, assert_same):
    """The second of the three documents was spoiled in `inputs`."""
    outputs = served.run(signature, inputs)
    as_strict_json(outputs)
    before, refused, after = read_reply(outputs, documents)
    assert reason in refused.error
    assert refused.entities == refused.relations == []
    assert after.entities
    assert_same([before, after], ask(documents[::2], signature))


@either_signature
def test_outputs_are_dense_and_batch_first(served, signature):
    declared = served.meta_graph.signature_def[signature]
    assert {
        name: (tf.as_dtype(tensor.dtype), tf.TensorShape(tensor.tensor_shape).as_list())
        for name, tensor in declared.outputs.items()
    } == {
        **{name: (dtype, [None]) for name, dtype in PER_ROW.items()},
        **{name: (dtype, [None, None]) for name, dtype in PER_ITEM.items()},
    }
    assert all(tensor.tensor_shape.dim[0].size == -1 for tensor in declared.inputs.values())


@either_signature
def test_it_equals_extract(model, ask, documents, assert_same, signature):
    expected = model.extract(documents, given_entities=signature == GIVEN_ENTITIES)
    assert any(document.relations for document in expected)
    assert_same(ask(documents, signature), expected)


@either_signature
def test_rows_are_padded_with_zeros_to_the_widest(served, documents, signature):
    outputs = served.run(signature, request([Document(""), *documents], signature))
    for name in PER_ITEM:
        counts = outputs[f"{name.split('_')[0]}_count"]
        assert outputs[name].shape == (len(documents) + 1, counts.max())
        padding = outputs[name][np.arange(counts.max()) >= counts[:, None]]
        assert set(padding) in ({0}, {b""})


@either_signature
@pytest.mark.parametrize("rows", [0, 2])
def test_an_empty_batch_and_empty_texts(served, signature, rows):
    inputs = {"text": np.full(rows, "", object)}
    if signature == GIVEN_ENTITIES:
        inputs["entity_count"] = np.zeros(rows, np.int32)
        inputs["entity_start"] = inputs["entity_end"] = np.zeros((rows, 0), np.int32)
        inputs["entity_type"] = np.zeros((rows, 0), object)
    outputs = served.run(signature, inputs)
    assert {outputs[name].shape for name in PER_ROW} == {(rows,)}
    assert {outputs[name].shape for name in PER_ITEM} == {(rows, 0)}
    assert read_reply(outputs, [""] * rows) == [Document("")] * rows


@either_signature
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        pytest.param("é" * (MAX_CHARACTERS + 1), "characters", id="too long"),
        pytest.param("Zoë lives in São Paulo".encode("latin-1"), "UTF-8", id="Latin-1"),
        pytest.param("Ann lives in 北京".encode()[:-1], "UTF-8", id="cut in a character"),
        pytest.param(b"Ann \xed\xa0\xbd lives in Rome", "UTF-8", id="surrogate"),
        pytest.param(b"\x80\x80\xc0\xaf", "UTF-8", id="stray bytes"),
    ],
)
def test_a_bad_text_is_refused_alone(served, ask, documents, assert_same, signature, text, reason):
    inputs = request(documents[:3], signature)
    inputs["text"][1] = text
    assert_refused_alone(served, signature, inputs, documents[:3], reason, ask, assert_same)


def test_the_limit_counts_characters_not_bytes(ask):
    assert ask([Document("é" * MAX_CHARACTERS)])[0].error is None


@pytest.mark.parametrize("odd", "\0\ufeff\ufffd\ufffe\uffff\U0010ffff\u200d😀北", ids=ascii)
def test_any_character_is_read_and_echoed_whole(ask, odd):
    text = f"{odd}Zoë{odd}Lima works for Dunmarrow Steel{odd}"
    marked = Document(text, [Entity(0, 9), Entity(20, len(text))])
    for signature in SIGNATURES:
        for answer in ask([marked, marked], signature):
            assert answer.error is None
            assert all(e.text == text[e.start : e.end] for e in answer.entities)
    assert [entity.text for entity in answer.entities] == [text[:9], text[20:]]


@pytest.mark.parametrize(
    ("count", "start", "end", "reason"),
    [
        *((count, 0, 5, "entity_count") for count in (-1, 4, 2**31 - 1, -(2**31))),
        (1, -1, 5, "outside the text"),
        (1, 5, 5, "outside the text"),
        (1, 9, 2, "outside the text"),
        (1, 5, 6, "whitespace"),
        (1, 30, 50, "outside the text"),  # it would reach into the next row
        (1, 0, 2**31 - 1, "outside the text"),
        (1, 2**31 - 2, 2**31 - 1, "outside the text"),
        (1, -(2**31), 2**31 - 1, "outside the text"),
    ],
)
def test_bad_entities_are_refused_alone(
    served, ask, documents, assert_same, count, start, end, reason
):
    sent = [documents[0], Document("Pavel Horak works for Dunmarrow Steel."), documents[1]]
    inputs = request(sent, GIVEN_ENTITIES)
    assert len(inputs["entity_start"][1]) == 3
    inputs["entity_count"][1] = count
    inputs["entity_start"][1][0], inputs["entity_end"][1][0] = start, end
    assert_refused_alone(served, GIVEN_ENTITIES, inputs, sent, reason, ask, assert_same)


def test_a_huge_offset_in_a_document_refuses_only_its_row(ask, documents):
    huge = Document("Oslo", [Entity(-(10**12), 10**12)])
    assert [bool(d.error) for d in ask([huge, documents[0]], GIVEN_ENTITIES)] == [True, False]


@pytest.mark.parametrize("name", ["text", "entity_count", "entity_start", "entity_type"])
def test_inputs_of_unequal_height_fail_the_request(served, documents, name):
    inputs = request(documents[:3], GIVEN_ENTITIES)
    inputs[name].pop()
    with pytest.raises(tf.errors.InvalidArgumentError, match="one row for each text"):
        served.run(GIVEN_ENTITIES, inputs)


def test_given_entities_keep_their_order_and_types(model, ask, assert_same):
    marked = [Entity(22, 37, "Firm"), Entity(0, 11), Entity(41, 45, "Place"), Entity(0, 11)]
    sent = [Document("Pavel Horak works for Dunmarrow Steel in Oslo.", marked)]
    (answer,) = ask(sent, GIVEN_ENTITIES)
    assert [(e.start, e.type) for e in answer.entities[::2]] == [(22, "Firm"), (41, "Place")]
    assert answer.entities[1].type in model.spec.schema.entity_types
    assert_same([answer], model.extract(sent, given_entities=True))


def test_a_type_that_is_not_utf8_is_not_echoed_as_it_came(served, documents):
    inputs = request(documents[:1], GIVEN_ENTITIES)
    inputs["entity_type"][0][0] = b"Soci\xe9t\xe9 X"
    assert served.run(GIVEN_ENTITIES, inputs)["entity_type"][0, 0].decode() == "Soci�t� X"


def test_scores_stay_finite_when_the_network_overflows(model, version, open_export, documents):
    untyped = [Document(d.text, [Entity(e.start, e.end) for e in d.entities]) for d in documents]
    bias = model.get_layer("span_scorer").trainable_weights[-1]
    with open_export(version) as export:
        export.assign(bias.name.removesuffix(":0"), np.full(bias.shape, np.inf, np.float32))
        outputs = export.run(GIVEN_ENTITIES, request(untyped, GIVEN_ENTITIES))
    assert outputs["entity_score"][0, 0] == 0
    as_strict_json(outputs)


def merged(requests, batch_size):
    """One batch, by the server's rules for pad_variable_length_inputs and allowed_batch_sizes."""
    batch = {}
    for name in requests[0]:
        tensors = [np.array(inputs[name], object) for inputs in requests]
        if tensors[0].ndim == 2:
            width = max(tensor.shape[1] for tensor in tensors)
            tensors = [
                np.hstack([t, np.full((len(t), width - t.shape[1]), t.flat[0], object)])
                for t in tensors
            ]
        repeats = batch_size - sum(map(len, tensors))
        batch[name] = np.concatenate([*tensors, *[tensors[-1][:1]] * repeats])
    return batch


@either_signature
def test_a_caller_gets_the_same_answer_in_a_merged_batch(
    served, ask, documents, assert_same, signature
):
    crowded = Document("Oslo, " * 40, [Entity(6 * n, 6 * n + 4) for n in range(40)])
    refused = Document("x" * (MAX_CHARACTERS + 1), [Entity(0, 1)])
    callers = [documents[:1], [Document("Hi")], [crowded], [refused, documents[1]], documents[2:7]]
    outputs = served.run(signature, merged([request(sent, signature) for sent in callers], 16))
    assert {len(values) for values in outputs.values()} == {16}
    start = 0
    for sent in callers:
        share = {name: values[start : start + len(sent)] for name, values in outputs.items()}
        assert_same(read_reply(share, sent), ask(sent, signature))
        start += len(sent)


def test_threads_share_one_loaded_export(ask, documents, assert_same):
    long = Document(" ".join(document.text for document in documents * 3))
    pool = [*documents, long, Document(""), Document("Refused", [Entity(0, 99)])]
    alone = {signature: ask(pool, signature) for signature in SIGNATURES}

    def call(seed):
        chance = random.Random(seed)
        signature = chance.choice([DEFAULT, GIVEN_ENTITIES])
        rows = chance.choices(range(len(pool)), k=chance.randint(1, 8))
        answers = ask([pool[row] for row in rows], signature)
        assert_same(answers, [alone[signature][row] for row in rows])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(call, range(200)))
