"""The course of a search, with scripted trials in place of training."""

import csv
import json
import runpy
import shutil
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
import tensorflow as tf

from tfjoint import InputError
from tfjoint.config import read_toml
from tfjoint.tune import search
from tfjoint.tuning import METHODS, cluster, trials
from tfjoint.tuning.folder import Folder
from tfjoint.tuning.oracles import make_oracle

SCRIPT = Path(__file__).with_name("scripted.py")
Scripted, SPACE = map(runpy.run_path(str(SCRIPT)).get, ("Scripted", "SPACE"))


@pytest.fixture(autouse=True)
def no_collection(monkeypatch):
    """With TensorFlow loaded, collecting garbage takes longer than a scripted trial."""
    monkeypatch.setattr(trials, "_forget_earlier_models", lambda: None)


def statuses(results):
    return {row["context_filters"]: row["status"] for row in results.trials}


def raising(error, at):
    def event(number, filters):
        if number in at:
            raise error

    return event


@pytest.mark.parametrize("method", METHODS)
def test_the_defaults_come_first_at_full_length_and_win_if_unbeaten(method, tmp_path):
    hypermodel = Scripted(default_f1=0.9)
    results = search(hypermodel, tmp_path, method=method)
    default = hypermodel.space.defaults["context_filters"]
    assert default not in SPACE["context_filters"]
    assert hypermodel.fitted[0] == default
    assert set(hypermodel.fitted[1:]) == set(SPACE["context_filters"])
    assert results.trials[0]["trial"] == 0
    assert (tmp_path / "best.keras").read_text() == f"{default} filters, 4 epochs"


def test_the_results_describe_the_best_trial(tmp_path):
    results = search(Scripted(), tmp_path, method="random")
    assert (tmp_path / "best.keras").read_text() == "40 filters, 4 epochs"
    assert read_toml(tmp_path / "best.toml") == results.settings
    assert results.settings.items() >= {"context_filters": 40, "epochs": 4, "seed": 0}.items()
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert [row["entity_f1"] for row in rows] == ["0.4", "0.24", "0.16", "0.1", "0.08"]
    assert (tmp_path / "trials.png").read_bytes().startswith(b"\x89PNG")


def test_hyperband_goes_on_from_the_weights_of_the_earlier_round(tmp_path):
    space = SPACE | {"context_filters": {"min": 20, "max": 90}}
    best = search(Scripted(space), tmp_path, method="hyperband", max_trials=8).trials[0]
    assert best["trial"] > 5  # after the first round
    assert (tmp_path / "best.keras").read_text() == f"{best['context_filters']} filters, 4 epochs"


def test_a_hyperband_search_too_short_to_compare_says_so(tmp_path, caplog):
    search(Scripted(), tmp_path, method="hyperband", max_trials=2)
    assert "before any of its trials reached 4 epochs" in caplog.text


def test_seed_0_repeats_a_search(tmp_path):
    space = SPACE | {"context_filters": {"min": 1, "max": 2000}}
    first, second = Scripted(space), Scripted(space)
    search(first, tmp_path / "a", max_trials=3)
    search(second, tmp_path / "b", max_trials=3)
    assert first.fitted == second.fitted


def test_an_interrupted_search_saves_its_best_and_resumes(tmp_path):
    first, second = Scripted(event=raising(KeyboardInterrupt, at=[2])), Scripted()
    with pytest.raises(KeyboardInterrupt):
        search(first, tmp_path, method="random")
    assert (tmp_path / "best.keras").exists()
    results = search(second, tmp_path, method="random")
    assert second.fitted[0] == first.fitted[2]
    assert len(second.fitted) == 3
    assert set(statuses(results).values()) == {"completed"}


def test_a_killed_trial_is_run_again_once_and_then_failed(tmp_path):
    def as_if_killed(at, copy):
        source = tmp_path / str(copy - 1)
        return lambda number, _: number == at and shutil.copytree(source, tmp_path / str(copy))

    runs = Scripted(event=as_if_killed(1, 1)), Scripted(event=as_if_killed(0, 2)), Scripted()
    for number, hypermodel in enumerate(runs):
        results = search(hypermodel, tmp_path / str(number), method="random", max_trials=3)
    killer = runs[0].fitted[1]
    assert runs[1].fitted[0] == killer
    assert runs[2].fitted == [runs[0].fitted[2]]
    assert statuses(results)[killer] == "failed"


def test_a_finished_search_goes_on_only_when_given_more_trials(tmp_path):
    hypermodel = Scripted(SPACE | {"context_filters": {"min": 1, "max": 90}})
    for max_trials in (2, 2, 11):
        results = search(hypermodel, tmp_path, method="random", max_trials=max_trials)
        assert len(hypermodel.fitted) == max_trials
    assert sorted(row["trial"] for row in results.trials) == list(range(11))


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (tf.errors.ResourceExhaustedError(None, None, "OOM"), "It ran out of memory."),
        (MemoryError(), "It ran out of memory."),
        (InputError("=HYPERLINK(1)"), "'=HYPERLINK(1)"),
        (KeyError("x"), "KeyError: 'x'"),
    ],
)
def test_trials_fail_alone_even_three_in_a_row(error, reason, tmp_path):
    results = search(Scripted(event=raising(error, at=[1, 2, 3])), tmp_path, method="random")
    assert list(statuses(results).values()) == ["completed"] * 2 + ["failed"] * 3
    rows = csv.DictReader((tmp_path / "trials.csv").read_text().splitlines())
    assert [row["failure"] for row in rows][2:] == [reason] * 3


def test_a_failed_trial_is_never_the_winner(tmp_path):
    with pytest.raises(InputError, match="No trial completed"):
        search(Scripted(event=raising(MemoryError(), at=range(9))), tmp_path)
    assert not (tmp_path / "best.keras").exists()


def test_the_time_limit_spares_the_defaults_and_cuts_the_next_trial(tmp_path, monkeypatch):
    assert list(statuses(search(Scripted(), tmp_path, max_minutes=0)).values()) == ["completed"]
    later = time.monotonic() + 3600
    slow = Scripted(event=lambda *_: monkeypatch.setattr(time, "monotonic", lambda: later))
    results = search(slow, tmp_path, max_minutes=1)
    assert list(statuses(results).values()) == ["completed", "unfinished"]


def test_two_searches_cannot_share_a_folder(tmp_path):
    with Folder(tmp_path).claim({}), pytest.raises(InputError, match="Another search is running"):
        search(Scripted(), tmp_path)


def test_files_of_other_origin_are_not_overwritten(tmp_path):
    (tmp_path / "best.keras").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite its best\.keras"):
        search(Scripted(), tmp_path)
    assert (tmp_path / "best.keras").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("search.json", json.dumps({"format": 2}), "format 2"),
        ("search.json", "{", "damaged"),
        ("oracle.json", "[1]", "damaged"),
        ("oracle.json", "{}", "damaged"),
        ("trials/0/weights.index", "", "damaged"),
    ],
)
def test_an_unreadable_folder_is_explained(name, content, message, tmp_path):
    search(Scripted(), tmp_path, max_trials=1)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        search(Scripted(), tmp_path, max_trials=1)


def test_a_worker_that_is_killed_fails_its_trial_and_is_replaced(tmp_path):
    chief, command = Scripted(), [sys.executable, str(SCRIPT), str(tmp_path)]
    results = search(chief, tmp_path, method="random", workers=1, worker_command=command)
    assert chief.fitted == []
    assert [filters for filters, s in statuses(results).items() if s != "completed"] == [24]
    assert len(results.trials) == 5
    assert "worker died" in results.trials[-1]["failure"]


def test_workers_that_cannot_start_end_the_search(tmp_path):
    with pytest.raises(InputError, match="Every worker has stopped"):
        search(Scripted(), tmp_path, workers=2, worker_command=[sys.executable, "-c", "exit(1)"])


@pytest.fixture
def oracle(tmp_path):
    hypermodel = Scripted()
    return make_oracle("random", hypermodel.space, Folder(tmp_path), hypermodel.objective, 4, 2)


def test_the_chief_listens_on_loopback_alone(oracle):
    with cluster.serve(oracle) as (_, _, port):
        sockets = psutil.Process().net_connections()
        hosts = {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.laddr.port == port}
    assert hosts == {"127.0.0.1"}


def test_a_taken_port_and_a_silent_chief_are_explained(oracle, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.2)
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    monkeypatch.setenv("KERASTUNER_ORACLE_IP", "127.0.0.1")
    with pytest.raises(InputError, match="KERASTUNER_ORACLE_PORT"):
        cluster.role()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("KERASTUNER_ORACLE_PORT", str(silent.getsockname()[1]))
        monkeypatch.setenv("KERASTUNER_TUNER_ID", "chief")
        with pytest.raises(InputError, match="Cannot listen"), cluster.serve(oracle):
            pass
        with pytest.raises(InputError, match="No answer from the chief"), cluster.join(oracle):
            pass


def test_workers_take_the_visible_gpus_in_turn(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    given = [cluster.share(number, 3, gpus=2)["CUDA_VISIBLE_DEVICES"] for number in range(3)]
    assert given == ["4", "6", "4"]
