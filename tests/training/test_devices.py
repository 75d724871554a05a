"""Several devices must train as one does. Run as a script, this file is one such training."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import keras
from tensorflow.python.framework import kernels

import tfjoint
from tfjoint.models import parse_settings
from tfjoint.training import devices

TINY = {"vectors": "none", "seed": 0, "context_filters": 16, "context_layers": 1}
needs_gpu = pytest.mark.skipif(not tf.config.list_physical_devices("GPU"), reason="needs a GPU")


def train_without_chance(out):
    """Each device draws its own dropout and noise, so both are taken out."""
    still = {name: 0.0 for name in parse_settings(None, {}).model_dump() if "dropout" in name}
    # Batches of one to three rows: devices get uneven shares, and sometimes nothing.
    documents, dev = tfjoint.sample("train")[:8], tfjoint.sample("dev")[:5]
    with mock.patch("tensorflow.random.normal", lambda shape, **_: tf.zeros(shape)):
        model = tfjoint.train(documents, dev, out=out, epochs=2, batch_tokens=24, **TINY, **still)
    return {
        "devices": devices.describe_devices(model.distribute_strategy),
        "history": model.history.history,
    }


def start(out, **environment):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **environment}
    command = [sys.executable, __file__, str(out)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def finish(*processes):
    try:
        outputs = [process.communicate(timeout=600)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * len(processes)
    return [json.loads(output) for output in outputs]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone") / "model.keras"
    with tf.device("CPU"):
        return train_without_chance(out), out


def assert_same_training(report, out, alone):
    expected, expected_out = alone
    for name in ("loss", "val_loss"):
        np.testing.assert_allclose(report["history"][name], expected["history"][name], rtol=2e-3)
    ours, theirs = (
        np.concatenate([weight.numpy().ravel() for weight in tfjoint.load(path).trainable_weights])
        for path in (out, expected_out)
    )
    assert np.abs(ours - theirs).mean() < 1e-4


def test_two_devices_train_as_one(alone, tmp_path):
    (report,) = finish(start(tmp_path / "model.keras"))
    assert report["devices"] == "2 x CPU"
    assert_same_training(report, tmp_path / "model.keras", alone)


def test_two_machines_train_as_one_and_only_the_chief_saves(alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (a, b)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": n}} for n in range(2)]
    chief, other = finish(
        *(
            start(tmp_path / f"{n}.keras", TF_CONFIG=json.dumps(config), no_grpc_proxy="127.0.0.1")
            for n, config in enumerate(configs)
        )
    )
    assert chief == other
    assert chief["devices"] == "CPU, on each of 2 machines"
    assert [path.name for path in tmp_path.iterdir()] == ["0.keras"]
    assert_same_training(chief, tmp_path / "0.keras", alone)


@pytest.mark.parametrize(
    "config",
    [
        "worker0",
        "[]",
        '{"cluster": {"worker": ["127.0.0.1:1"]}}',
        '{"cluster": {"worker": ["127.0.0.1:1"]}, "task": {"type": "worker", "index": 1}}',
        '{"cluster": {"worker": "127.0.0.1:1"}, "task": {"type": "worker", "index": 0}}',
    ],
)
def test_a_bad_cluster_is_explained(config, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(tfjoint.InputError, match="TF_CONFIG does not place this process"):
        devices.choose_strategy()


def has_gpu_kernel(node):
    def allows(constraint):
        wanted = node.attr[constraint.name]
        types = wanted.list.type if wanted.HasField("list") else [wanted.type]
        return set(types) <= set(constraint.allowed_values.list.type)

    registered = kernels.get_registered_kernels_for_op(node.op).kernel
    return any(
        kernel.device_type in ("GPU", "DEFAULT") and all(map(allows, kernel.constraint))
        for kernel in registered
    )


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="needs TensorFlow's GPU kernels")
@pytest.mark.parametrize("precision", ["float32", "mixed_float16"])
def test_the_training_step_has_gpu_kernels_and_no_strings(precision, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("the 1 2\nin 3 1\n")
    documents, settings = tfjoint.sample("train")[:20], TINY | {"vectors": vectors}
    model = devices.build_in_precision(
        lambda: tfjoint.build_model(documents, **settings), precision
    )
    batch = model.dataset(documents).element_spec
    graph = tf.function(model.train_step).get_concrete_function(batch).graph.as_graph_def()
    nodes = [*graph.node, *(node for part in graph.library.function for node in part.node_def)]

    def types(node):
        return {tf.as_dtype(attr.type).name for attr in node.attr.values() if attr.HasField("type")}

    assert any(model.compute_dtype in types(node) for node in nodes if node.op == "MatMul")
    assert all(spec.dtype != tf.string for spec in batch.values())
    missing = {(node.op, *sorted(types(node))) for node in nodes if not has_gpu_kernel(node)}
    assert missing == set()


def build_dense():
    return keras.Sequential([keras.Input([3]), keras.layers.Dense(2)])


@pytest.mark.parametrize(
    ("capabilities", "least_parameters", "expected"),
    [
        ([(8, 0)], 8, "mixed_float16"),
        ([(8, 0)], 9, "float32"),
        ([(8, 0), (6, 1)], 8, "float32"),
        ([], 8, "float32"),
    ],
)
def test_precision_is_mixed_for_large_models_on_tensor_cores(
    capabilities, least_parameters, expected, monkeypatch
):
    details = [{"compute_capability": capability} for capability in capabilities]
    monkeypatch.setattr(devices, "_gpu_details", lambda: details)
    monkeypatch.setattr(devices, "MIXED_PRECISION_PARAMETERS", least_parameters)
    assert devices.build_in_precision(build_dense).dtype_policy.name == expected
    assert keras.mixed_precision.global_policy().name == "float32"


def test_an_unknown_precision_is_refused():
    with pytest.raises(tfjoint.InputError, match="no precision 'half'"):
        devices.build_in_precision(build_dense, "half")


def test_memory_growth_is_asked_of_every_gpu_even_if_one_refuses(monkeypatch):
    set_growth = mock.Mock(side_effect=[RuntimeError("already in use"), None])
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["first", "second"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", set_growth)
    devices.grow_gpu_memory()
    assert set_growth.call_args_list == [mock.call("first", True), mock.call("second", True)]


@needs_gpu
@pytest.mark.parametrize("precision", devices.PRECISIONS[:2])
def test_a_gpu_learns_the_sample(precision, small):
    train, dev = tfjoint.sample("train"), tfjoint.sample("dev")
    model = tfjoint.train(train, dev, epochs=6, precision=precision, **small)
    assert "GPU" in model.trainable_weights[0].device
    assert tfjoint.score(dev, model.extract(dev)).entities.micro.f1 > 0.5


if __name__ == "__main__":
    if "TF_CONFIG" in os.environ:
        print(json.dumps(train_without_chance(sys.argv[1])))
    else:
        (cpu,) = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * 2
        )
        with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
            print(json.dumps(train_without_chance(Path(sys.argv[1]))))
