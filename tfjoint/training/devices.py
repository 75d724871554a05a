"""Where training runs, and in what precision."""

import contextlib
import functools
import json
import os
from collections.abc import Callable

import tensorflow as tf
from tensorflow import keras

from tfjoint.errors import InputError
from tfjoint.models.extractor import Extractor

PRECISIONS = ("float32", "mixed_float16", "mixed_bfloat16")
# A smaller model waits on kernel launches, not on arithmetic, and casts only add launches.
MIXED_PRECISION_PARAMETERS = 10_000_000
_TENSOR_CORES = (7, 0)


def grow_gpu_memory() -> None:
    """Take GPU memory as it is needed, not all at once."""
    for gpu in tf.config.list_physical_devices("GPU"):
        # Too late, or the user has divided the GPU: either way their choice stands.
        with contextlib.suppress(RuntimeError, ValueError):
            tf.config.experimental.set_memory_growth(gpu, True)


def choose_strategy() -> tf.distribute.Strategy:
    """The caller's own strategy, else the machines in TF_CONFIG, else every GPU of this one."""
    grow_gpu_memory()
    if tf.distribute.has_strategy():
        return tf.distribute.get_strategy()
    if os.environ.get("TF_CONFIG", "").strip() not in ("", "{}"):
        return _cluster_strategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


@functools.cache  # a process can join a cluster only once
def _cluster_strategy() -> tf.distribute.Strategy:
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        cluster, task = config["cluster"], config["task"]
        addresses = cluster[task["type"]]
        if not isinstance(addresses, list) or not 0 <= int(task["index"]) < len(addresses):
            raise ValueError("the task is not in the cluster")
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"TF_CONFIG does not place this process in a cluster ({error!r}). Expected: "
            '{"cluster": {"worker": ["HOST:PORT", ...]}, "task": {"type": "worker", "index": 0}}'
        ) from error
    except (RuntimeError, tf.errors.OpError) as error:
        raise InputError(
            f"Cannot join the cluster in TF_CONFIG ({str(error).splitlines()[0]}). Its port must "
            "be free, and training must be the first use of TensorFlow in the process."
        ) from error


def machine_count(strategy: tf.distribute.Strategy) -> int:
    return strategy.num_replicas_in_sync // len(_local_devices(strategy))


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this is the one process of its cluster that writes files."""
    return machine_count(strategy) == 1 or strategy.extended.should_checkpoint


def require_precision(precision: str | None) -> None:
    if precision not in (None, *PRECISIONS):
        raise InputError(
            f"There is no precision {precision!r}. Choose from: {', '.join(PRECISIONS)}."
        )


def build_in_precision(build: Callable[[], Extractor], precision: str | None = None) -> Extractor:
    """Build in `precision`; by default in Keras's global policy, or mixed where that pays."""
    before = keras.mixed_precision.global_policy()
    if precision is None:
        model = build()
        large = count_parameters(model) >= MIXED_PRECISION_PARAMETERS
        if before.name != "float32" or not large or not _has_tensor_cores():
            return model
        precision = "mixed_float16"
    require_precision(precision)
    keras.mixed_precision.set_global_policy(precision)
    try:
        return build()
    finally:
        keras.mixed_precision.set_global_policy(before)


def count_parameters(model: keras.Model) -> int:
    """The trained ones: a frozen table of vectors costs memory, but no arithmetic."""
    return sum(weight.shape.num_elements() for weight in model.trainable_weights)


def describe_devices(strategy: tf.distribute.Strategy) -> str:
    """Such as "CPU", "GPU (Tesla T4)" or "2 x GPU (Tesla T4), on each of 3 machines"."""
    devices = _local_devices(strategy)
    text = "CPU"
    if "GPU" in devices[0]:
        text = f"GPU ({', '.join(sorted({gpu.get('device_name', '?') for gpu in _gpu_details()}))})"
    if len(devices) > 1:
        text = f"{len(devices)} x {text}"
    machines = machine_count(strategy)
    return f"{text}, on each of {machines} machines" if machines > 1 else text


def _local_devices(strategy: tf.distribute.Strategy) -> list[str]:
    if strategy.num_replicas_in_sync > 1:
        return list(strategy.extended.worker_devices)
    return ["GPU" if tf.config.get_visible_devices("GPU") else "CPU"]


def _gpu_details() -> list[dict]:
    gpus = tf.config.get_visible_devices("GPU")
    return [tf.config.experimental.get_device_details(gpu) for gpu in gpus]


def _has_tensor_cores() -> bool:
    capabilities = [gpu.get("compute_capability", (0, 0)) for gpu in _gpu_details()]
    return min(capabilities, default=(0, 0)) >= _TENSOR_CORES
