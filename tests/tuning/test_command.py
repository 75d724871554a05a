"""`python -m tfjoint.tune`, with real training."""

import csv
import dataclasses
import subprocess
import sys

import pytest
import tomli_w

import tfjoint
from tfjoint.config import read_toml
from tfjoint.models import parse_settings
from tfjoint.tune import main

COMMAND = [sys.executable, "-m", "tfjoint.tune"]


@pytest.fixture
def arguments(corpus, tiny, tmp_path):
    for name, documents in zip(("train", "dev"), corpus, strict=True):
        # Without relations a model traces in half the time.
        bare = [dataclasses.replace(document, relations=[]) for document in documents]
        tfjoint.write(bare, tmp_path / f"{name}.jsonl")
    (tmp_path / "space.toml").write_text(tomli_w.dumps(tiny | {"learning_rate": [0.01, 1e30]}))
    paths = {"--dev": "dev.jsonl", "--space": "space.toml", "--out": "out"}
    flags = [f"{flag}={tmp_path / name}" for flag, name in paths.items()]
    return [str(tmp_path / "train.jsonl"), *flags, "--epochs=6"]


def test_a_killed_search_resumes_with_workers_and_a_diverging_trial_fails_alone(
    arguments, tmp_path
):
    command = [*COMMAND, *arguments]
    with subprocess.Popen([*command, "--workers=1"], stderr=subprocess.PIPE, text=True) as killed:
        next(line for line in killed.stderr if line.startswith("Trial"))
        killed.kill()
        # The pipe closes only when the worker has left too.
        assert "done" not in killed.stderr.read()

    done = subprocess.run([*command, "--workers=2"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "Resuming" in done.stderr
    expected_starts = ("Device: ", "Resuming", "The chief listens on 127.0.0.1:", "Trial ")
    assert all(line.startswith(expected_starts) for line in done.stderr.splitlines()), done.stderr
    assert len(done.stdout.splitlines()) == 5

    out = tmp_path / "out"
    best, _, failed = csv.DictReader((out / "trials.csv").read_text().splitlines())
    assert "diverged" in failed["failure"]
    model, dev = tfjoint.load(out / "best.keras"), tfjoint.read(tmp_path / "dev.jsonl")
    f1 = tfjoint.score(dev, model.extract(dev)).entities.micro.f1
    assert f1 == pytest.approx(float(best["entity_f1"]), abs=1e-6)
    assert f1 > 0
    settings = read_toml(out / "best.toml")
    assert settings.pop("epochs") == 6
    assert parse_settings(settings.pop("preset"), settings) == model.spec.settings


def test_a_bad_space_is_one_message_and_leaves_no_folder(arguments, tmp_path, capsys):
    (tmp_path / "space.toml").write_text("dropuot = [0.1]")
    assert main(arguments) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "Did you mean 'dropout'" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("flag", ["--max-trials=0", "--workers=x", "--max-minutes=nan"])
def test_bad_numbers_are_refused(flag, arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, flag])
    assert f"argument {flag.partition('=')[0]}" in capsys.readouterr().err


@pytest.mark.parametrize("words", [["--help"], ["missing.jsonl", "--out=out"]])
def test_help_and_early_mistakes_do_not_load_tensorflow(words, tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *words]
    imports = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr
    assert "tfjoint.cli.common" in imports
    assert "tensorflow" not in imports
