import json
import subprocess
import sys

import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2

from tfjoint import Document, Entity, InputError, Relation, read_reply
from tfjoint.serving.reply import GIVEN_ENTITIES, SIGNATURES, given_entities_request, request

TEXTS = ["Zoë left Rome.", "", "Too long"]
COLUMNS = """{"outputs": {
  "entity_count": [2, 0, 0], "relation_count": [1, 0, 0], "error": ["", "", "refused"],
  "entity_start": [[0, 9, 0], [0, 0, 0], [0, 0, 0]],
  "entity_end": [[3, 13, 0], [0, 0, 0], [0, 0, 0]],
  "entity_type": [["Person", "Place", ""], ["", "", ""], ["", "", ""]],
  "entity_text": [["Zoë", "Rome", ""], ["", "", ""], ["", "", ""]],
  "entity_score": [[0.987654328, 1.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]],
  "relation_head": [[0], [0], [0]], "relation_tail": [[1], [0], [0]],
  "relation_type": [["left"], [""], [""]], "relation_score": [[0.5], [0.0], [0.0]]}}"""


def as_columns(outputs):
    lists = {name: values.tolist() for name, values in outputs.items()}
    return json.loads(json.dumps({"outputs": lists}, default=bytes.decode))


def to_rows(reply):
    columns = reply["outputs"]
    rows = zip(*columns.values(), strict=True)
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}


def as_rows(outputs):
    return to_rows(as_columns(outputs))


def as_packed_message(outputs):
    message = predict_pb2.PredictResponse()
    for name, values in outputs.items():
        message.outputs[name].CopyFrom(tf.make_tensor_proto(values))
    return predict_pb2.PredictResponse.FromString(message.SerializeToString())


def as_message_of_fields(outputs):
    """The server's default: each number in a typed field, not in `tensor_content`."""
    message = as_packed_message(outputs)
    for name, tensor in message.outputs.items():
        if tensor.tensor_content:
            tensor.ClearField("tensor_content")
            field = tensor.float_val if name.endswith("score") else tensor.int_val
            field.extend(outputs[name].ravel().tolist())
    return message


@pytest.mark.parametrize("layout", [dict, to_rows])
def test_a_rest_reply_is_trimmed_by_its_counts(layout):
    entities = [Entity(0, 3, "Person", "Zoë", 0.987654), Entity(9, 13, "Place", "Rome", 1.0)]
    assert read_reply(layout(json.loads(COLUMNS)), TEXTS) == [
        Document(TEXTS[0], entities, [Relation(0, 1, "left", 0.5)]),
        Document(""),
        Document("Too long", error="refused"),
    ]


@pytest.mark.parametrize("encode", [as_rows, as_columns, as_packed_message, as_message_of_fields])
@pytest.mark.parametrize("signature", SIGNATURES)
def test_every_kind_of_reply_reads_as_extract(
    model, served, documents, assert_same, encode, signature
):
    for sent in (documents[:8], documents[:1], [Document(""), Document(" ")]):
        reply = encode(served.run(signature, request(sent, signature)))
        expected = model.extract(sent, given_entities=signature == GIVEN_ENTITIES)
        assert_same(read_reply(reply, sent), expected)


def test_a_document_keeps_its_id_and_meta_and_is_not_changed():
    sent = Document(TEXTS[0], [Entity(4, 8, "Old")], id="a1", meta={"page": 3})
    answer = read_reply(json.loads(COLUMNS), [sent, *TEXTS[1:]])[0]
    assert (answer.id, answer.meta, len(answer.entities)) == ("a1", {"page": 3}, 2)
    assert sent.entities == [Entity(4, 8, "Old", "left")]


@pytest.mark.parametrize(
    ("reply", "texts", "message"),
    [
        ({"error": "Servable not found for request"}, TEXTS, "Servable not found"),
        ({"predictions": [[0.1, 0.9]]}, ["a"], "not from a tfjoint export"),
        ({"outputs": [[0.1, 0.9]]}, ["a"], "not from a tfjoint export"),
        ({"outputs": {"entity_count": [0]}}, ["a"], "lacks the output"),
        (COLUMNS, TEXTS, "parsed JSON"),
        (json.loads(COLUMNS), TEXTS[:2], "3 rows"),
        (json.loads(COLUMNS), "abc", "list of texts"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_reply_is_named(reply, texts, message):
    with pytest.raises(InputError, match=message):
        read_reply(reply, texts)


def test_a_given_entities_request_is_rectangular_json():
    sent = [Document("Zoë left Rome.", [Entity(0, 3, "Person"), Entity(9, 13)]), Document("\ud83d")]
    assert json.loads(json.dumps(given_entities_request(sent), ensure_ascii=False).encode()) == {
        "text": ["Zoë left Rome.", "?"],
        "entity_count": [2, 0],
        "entity_start": [[0, 9], [0, 0]],
        "entity_end": [[3, 13], [0, 0]],
        "entity_type": [["Person", ""], ["", ""]],
    }


def test_a_request_without_entities_has_no_empty_tensor():
    assert given_entities_request([Document("Hi")])["entity_start"] == [[0]]


def test_a_given_entities_request_needs_documents():
    with pytest.raises(InputError, match="list of Documents"):
        given_entities_request(["Zoë left Rome."])


def test_a_request_survives_a_predict_request(served, ask, documents, assert_same):
    sent, message = documents[:4], predict_pb2.PredictRequest()
    for name, value in given_entities_request(sent).items():
        message.inputs[name].CopyFrom(tf.make_tensor_proto(value))
    declared = served.meta_graph.signature_def[GIVEN_ENTITIES].inputs
    assert all(message.inputs[name].dtype == declared[name].dtype for name in declared)
    inputs = {name: tf.make_ndarray(tensor) for name, tensor in message.inputs.items()}
    assert_same(read_reply(served.run(GIVEN_ENTITIES, inputs), sent), ask(sent, GIVEN_ENTITIES))


def test_a_rest_client_needs_no_tensorflow():
    script = (
        "import json, sys; sys.modules['tensorflow'] = None; import tfjoint; "
        "print(tfjoint.read_reply(json.load(sys.stdin.buffer), ['a'] * 3)[0].relations[0].type)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=COLUMNS.encode())
    assert output.strip() == b"left"
