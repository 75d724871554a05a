"""Trials side by side: keras-tuner's chief serves the oracle, and workers ask it for trials."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
import tensorflow as tf
from keras_tuner.src import protos
from keras_tuner.src.distribute import oracle_chief, oracle_client

from tfjoint.errors import InputError
from tfjoint.notes import logger
from tfjoint.tuning.oracles import Oracle

LOOPBACK = "127.0.0.1"
_HOST, _PORT, _NAME = "KERASTUNER_ORACLE_IP", "KERASTUNER_ORACLE_PORT", "KERASTUNER_TUNER_ID"
_STARTED_BY_CHIEF = "TFJOINT_STARTED_BY_CHIEF"
_PATIENCE_SECONDS = 300  # keras-tuner's workers would wait an hour for a chief that is gone
_POLL_SECONDS = 0.2


def role() -> str | None:
    """The part that keras-tuner's variables give this process: "chief", "worker" or None."""
    if _HOST not in os.environ:
        return None
    port = os.environ.get(_PORT, "")
    if not (os.environ[_HOST] and os.environ.get(_NAME) and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"A cluster needs a host in {_HOST}, a port in {_PORT}, and {_NAME}.")
    return "chief" if "chief" in os.environ[_NAME] else "worker"


@contextmanager
def join(oracle: Oracle) -> Iterator[Any]:
    """The chief's oracle, in place of this process's own."""
    if _STARTED_BY_CHIEF in os.environ:
        threading.Thread(target=_exit_with_chief, daemon=True).start()
    oracle_client.TIMEOUT = _PATIENCE_SECONDS
    try:
        client = oracle_client.OracleClient(oracle)
        client.get_space()  # waits for the chief
        yield client
    except grpc.RpcError as error:
        address = f"{os.environ[_HOST]}:{os.environ[_PORT]}"
        raise InputError(f"No answer from the chief at {address}: {error.details()}") from error


def _exit_with_chief() -> None:
    os.read(0, 1)  # the chief holds the other end, which closes however it dies
    os._exit(1)


@contextmanager
def serve(oracle: Oracle) -> Iterator[tuple[Any, str, int]]:
    """keras-tuner's service, its host and its port.

    Its own `start_server` cannot take a free port, be stopped, or outlive a dead worker.
    """
    host, port = (os.environ[_HOST], os.environ[_PORT]) if role() else (LOOPBACK, "0")
    # Without this option, two searches could listen on one port and share each other's workers.
    server = grpc.server(ThreadPoolExecutor(1), options=[("grpc.so_reuseport", 0)])
    service = oracle_chief.OracleServicer(oracle)
    protos.get_service_grpc().add_OracleServicer_to_server(service, server)
    try:
        bound = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}. The port is taken, or the host is not this machine."
        ) from error
    server.start()
    try:
        yield service, host, bound
    finally:
        server.stop(grace=1).wait()


def lead(oracle: Oracle, workers: int, command: Sequence[str], deadline: float) -> None:
    """Serve `oracle` until the search ends, to `workers` runs of `command` and any that join."""
    running: dict[str, subprocess.Popen] = {}
    with serve(oracle) as (service, host, port):
        logger.info("The chief listens on %s:%d and starts %d workers.", host, port, workers)
        address = {_HOST: host, _PORT: str(port), _STARTED_BY_CHIEF: "1", "no_grpc_proxy": host}
        gpus = len(tf.config.list_physical_devices("GPU"))
        shares = {f"local{n}": share(n, workers, gpus) for n in range(workers)}

        def start(name: str) -> None:
            environment = {**os.environ, **address, **shares[name], _NAME: name}
            # In a session of its own, so that Ctrl-C reaches the chief alone.
            running[name] = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, start_new_session=True
            )

        try:
            for name in shares:
                start(name)
            while not (service.stop_triggered and oracle_chief.exit_chief(oracle)):
                if time.monotonic() > deadline and oracle.defaults_are_done():
                    break
                time.sleep(_POLL_SECONDS)
                for name in [name for name, worker in running.items() if worker.poll() is not None]:
                    if _blame_trial(oracle, name, _end(running.pop(name))):
                        start(name)
                if workers and not running and not oracle.tuner_ids:
                    if service.stop_triggered or time.monotonic() > deadline:
                        break
                    raise InputError("Every worker has stopped; their messages above say why.")
        finally:
            for worker in running.values():
                _end(worker)


def _end(worker: subprocess.Popen) -> int:
    with worker:  # closes its pipe and waits
        worker.kill()
    return worker.returncode


def _blame_trial(oracle: Oracle, name: str, exit_code: int) -> bool:
    """Fail the trial that the worker `name` died in. False if it was in none."""
    oracle.tuner_ids.discard(name)
    trial = oracle.ongoing_trials.get(name)
    if trial:
        oracle.fail(trial, f"Its worker died (exit code {exit_code}), perhaps for lack of memory.")
    return trial is not None


def share(number: int, workers: int, gpus: int) -> dict[str, str]:
    """The environment that gives a worker one GPU, in turn, and its part of the cores."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    threads = str(max(cores // workers, 1))
    environment = {"TF_NUM_INTRAOP_THREADS": threads, "OMP_NUM_THREADS": threads}
    if gpus:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = visible.split(",") if visible else list(map(str, range(gpus)))
        environment["CUDA_VISIBLE_DEVICES"] = names[number % gpus]
    return environment
