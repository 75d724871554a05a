"""The export in a real tensorflow_model_server, with the batching settings of the docs."""

import json
import re
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from tfjoint import Document, read_reply
from tfjoint.documents import MAX_CHARACTERS
from tfjoint.serving.reply import SIGNATURES, request

SERVER = shutil.which("tensorflow_model_server")
LOOPBACK = "127.0.0.1"
DOCS = Path(__file__).parents[2] / "docs" / "serving.md"

pytestmark = pytest.mark.skipif(not SERVER, reason="tensorflow_model_server is not on the PATH")


class Client:
    def __init__(self, port, channel):
        self.port = port
        self.stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)

    def http(self, path, body=None):
        connection = HTTPConnection(LOOPBACK, self.port, timeout=60)
        try:
            payload = body and json.dumps(body)
            connection.request("POST" if body else "GET", f"/v1/models/sample{path}", payload)
            return json.loads(connection.getresponse().read())
        finally:
            connection.close()

    def rows(self, signature, inputs):
        rows = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]
        return self.http(":predict", {"signature_name": signature, "instances": rows})

    def columns(self, signature, inputs):
        return self.http(":predict", {"signature_name": signature, "inputs": inputs})

    def grpc(self, signature, inputs):
        message = predict_pb2.PredictRequest()
        message.model_spec.name, message.model_spec.signature_name = "sample", signature
        for name, value in inputs.items():
            message.inputs[name].CopyFrom(tf.make_tensor_proto(value))
        return self.stub.Predict(message, timeout=60, wait_for_ready=True)


def wait_until_available(client, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if "AVAILABLE" in json.dumps(client.http("")):
                return
        except ConnectionError:
            pass
        time.sleep(0.2)
    pytest.fail(f"The server did not load the export:\n{log.read_text()}")


@pytest.fixture(scope="module")
def client(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    settings = re.search(r"^max_batch_size [^`]*", DOCS.read_text(encoding="utf-8"), re.MULTILINE)
    (folder / "batching.txt").write_text(settings[0])
    with socket.create_server((LOOPBACK, 0)) as one, socket.create_server((LOOPBACK, 0)) as other:
        rest_port, grpc_port = one.getsockname()[1], other.getsockname()[1]
    command = [
        SERVER,
        f"--port={grpc_port}",
        f"--rest_api_port={rest_port}",
        "--model_name=sample",
        f"--model_base_path={version.parent}",
        "--enable_batching=true",
        f"--batching_parameters_file={folder / 'batching.txt'}",
    ]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        grpc.insecure_channel(
            f"{LOOPBACK}:{grpc_port}", [("grpc.enable_http_proxy", 0)]
        ) as channel,
    ):
        try:
            client = Client(rest_port, channel)
            wait_until_available(client, process, folder / "log")
            yield client
        finally:
            process.kill()


@pytest.mark.parametrize("signature", SIGNATURES)
@pytest.mark.parametrize("send", [Client.rows, Client.columns, Client.grpc])
def test_concurrent_callers_each_get_their_answer(
    client, ask, documents, assert_same, send, signature
):
    callers = [documents[start : start + 1 + start % 3] for start in range(40)]
    callers += [[Document("")], [Document("Zoë 😀 moved to São Paulo.")]]
    callers.append([Document("x" * (MAX_CHARACTERS + 1)), documents[0]])
    with ThreadPoolExecutor(16) as threads:
        replies = threads.map(lambda s: send(client, signature, request(s, signature)), callers)
        for sent, reply in zip(callers, replies, strict=True):
            assert_same(read_reply(reply, sent), ask(sent, signature))
