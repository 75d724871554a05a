import csv
import importlib.metadata
import io
import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

import tfjoint
from tfjoint.calibration import calibration_errors
from tfjoint.cli import main
from tfjoint.display import gallery

SENTENCE = "Nadia Ferreira works for Brightwater Labs in São Paulo."
GOOD = '{"text": "Ann left", "entities": [{"start": 0, "end": 3, "type": "P"}]}\n'


@pytest.fixture
def run(capfd, tmp_path, monkeypatch, model, model_file):
    """Runs a command in a temporary folder, where MODEL is the shared model, already traced."""
    monkeypatch.chdir(tmp_path)
    load = tfjoint.load
    monkeypatch.setattr(
        tfjoint, "load", lambda path: model if path == "MODEL" else load(path), raising=False
    )
    tfjoint.write(tfjoint.sample("dev"), "dev.jsonl")

    def call(*arguments):
        capfd.readouterr()
        code = main(list(map(str, arguments)))
        return code, *capfd.readouterr()

    return call


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_the_demo_is_quiet_and_ends_with_extractions(tmp_path):
    command = [sys.executable, "-m", "tfjoint", "demo", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Nadia Ferreira --works_for--> Brightwater Labs" in done.stdout
    assert "Halcyon Bank --based_in--> Dublin" in done.stdout
    assert "Halcyon Bank --lives_in" not in done.stdout
    assert (tmp_path / "serving" / "1" / "saved_model.pb").is_file()
    ours = ("Device", "Training on", "Epoch", "Kept epoch", "Saved", "Exported")
    assert [line for line in done.stderr.splitlines() if not line.startswith(ours)] == []


def test_ctrl_c_saves_the_best_so_far(tmp_path, small):
    tfjoint.write(tfjoint.sample("dev"), tmp_path / "data.jsonl")
    settings = [f"{name} = {json.dumps(value)}" for name, value in small.items()]
    (tmp_path / "small.toml").write_text("\ufeff" + "\r\n".join([*settings, "epochs = 900"]))
    arguments = ["train", "data.jsonl", "--out", "m.keras", "--config", "small.toml"]
    with subprocess.Popen(
        [sys.executable, "-m", "tfjoint", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("Epoch 4/900" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130
    assert "Saved the best model so far" in rest and "Traceback" not in rest
    assert tfjoint.load(tmp_path / "m.keras").spec.settings.context_filters == 48


@pytest.mark.parametrize("arguments", [["--help"], ["convert", "a.jsonl"], ["check", "a.jsonl"]])
def test_light_commands_leave_tensorflow_alone(tmp_path, arguments):
    (tmp_path / "a.jsonl").write_text(GOOD)
    command = [sys.executable, "-X", "importtime", "-m", "tfjoint", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert done.stdout and "tensorflow" not in done.stderr


def test_evaluate_names_unknown_labels_and_counts_them_as_misses(run, model, tmp_path):
    with (tmp_path / "dev.jsonl").open("a") as file:
        file.write(GOOD)
    code, out, err = run("evaluate", "MODEL", "dev.jsonl", "--json")
    gold = tfjoint.read("dev.jsonl")
    found = model.extract(gold)
    errors = {"calibration_error": calibration_errors(gold, found)}
    assert (code, json.loads(out)) == (0, tfjoint.score(gold, found).to_dict() | errors)
    assert "not trained on: P" in err


def test_evaluate_gives_offsets_to_a_model_that_finds_none(run, model, monkeypatch):
    lenient = SimpleNamespace(to_dict=lambda: {"f1": 0.5})
    monkeypatch.setattr(type(model), "paper_scores", lambda *_: lenient)
    monkeypatch.setattr(type(model.pipeline), "needs_entities", True)
    code, out, err = run("evaluate", "MODEL", "dev.jsonl", "--json")
    entities = json.loads(out)["entities"]["micro"]
    assert entities["gold"] == entities["predicted"] > 0
    assert (code, json.loads(out)["lenient"]) == (0, {"f1": 0.5}) and "not their types" in err


def test_predict_reads_files_csv_and_standard_input(run, model, tmp_path, monkeypatch):
    (expected,) = model.extract([SENTENCE])
    (tmp_path / "a.csv").write_text(f"n,body\n1,{SENTENCE}\n", encoding="utf-8-sig")
    (tmp_path / "a.txt").write_text(SENTENCE, encoding="utf-8")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{SENTENCE}\n".encode())))
    for arguments in (["a.csv", "--column", "body"], ["a.txt"], [], ["--text", SENTENCE]):
        code, out, _ = run("predict", "MODEL", *arguments)
        (record,) = records(out)
        assert (code, record["relations"]) == (0, expected.to_dict()["relations"])


def test_predict_keeps_given_entities_only_on_request(run, model):
    gold = tfjoint.read("dev.jsonl")
    for flags in ([], ["--given-entities"]):
        assert run("predict", "MODEL", "dev.jsonl", "--out", "out.jsonl", *flags)[:2] == (0, "")
        assert tfjoint.read("out.jsonl") == model.extract(gold, given_entities=bool(flags))


def test_predict_refuses_one_over_long_document_and_goes_on(run, tmp_path):
    lines = [json.dumps({"text": text}) for text in (SENTENCE, "a" * 1_000_001, SENTENCE)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    code, out, err = run("predict", "MODEL", "in.jsonl")
    assert [("error" in r, bool(r["entities"])) for r in records(out)] == [(0, 1), (1, 0), (0, 1)]
    assert code == 1 and "in.jsonl, line 2" in err


def test_predict_draws_a_bounded_page_and_still_writes_everything(run, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_DOCUMENTS", 5)
    code, out, err = run("predict", "MODEL", "dev.jsonl", "--html", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert (code, len(records(out))) == (0, 80)
    assert page.count("<sub ") == sum(len(record["entities"]) for record in records(out)[:5]) > 0
    assert "75 documents not shown" in page and "75 documents not shown" in err


def test_the_page_is_written_when_the_pipe_closes_early(run, tmp_path, monkeypatch):
    def closed(documents, *_, **__):
        next(documents)
        raise BrokenPipeError

    monkeypatch.setattr("tfjoint.cli.models.write", closed)
    assert run("predict", "MODEL", "dev.jsonl", "--html", "page.html")[0] == 0
    assert "line 80" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_predict_writes_triples_to_a_csv_file(run, model, tmp_path):
    code, out, err = run("predict", "MODEL", "dev.jsonl", "--out", "out.CSV")
    with (tmp_path / "out.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["head"], row["relation"], row["tail"]) for row in csv.DictReader(file)]
    assert rows == [
        (d.entities[r.head].text, r.type, d.entities[r.tail].text)
        for d in model.extract(tfjoint.sample("dev"))
        for r in d.relations
    ]
    assert (code, out) == (0, "") and rows and "entities without a row" in err


def test_evaluate_writes_a_report_beside_its_scores(run, tmp_path):
    code, out, _ = run("evaluate", "MODEL", "dev.jsonl", "--json", "--html", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert code == 0 and f">{100 * json.loads(out)['relations']['micro']['f1']:.1f}<" in page
    assert "MODEL on dev.jsonl" in page and "<h4" in page


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("evaluate", ["--html", "dev.jsonl"], "also an input"),
        ("predict", ["--html", "dev.jsonl"], "also an input"),
        ("predict", ["--html", "a", "--out", "./a"], "its own file"),
        ("predict", ["--html", "-"], "name of a file"),
        ("evaluate", ["--html", "."], "is a folder"),
    ],
)
def test_a_bad_page_name_is_refused_before_the_model_loads(run, command, flags, message):
    code, out, err = run(command, "missing.keras", "dev.jsonl", *flags)
    assert (code, out, len(err.splitlines())) == (1, "", 1) and message in err
    assert len(tfjoint.read("dev.jsonl")) == 80


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["evaluate", "dev.jsonl", "m.keras"], 1, "model first"),
        (["predict", "dev.jsonl", "m.keras"], 1, "model first"),
        (["predict", "MODEL", SENTENCE * 10], 1, "use --text"),
        (["evaluate", "MODEL", "plain text.txt"], 0, "no entities marked"),
        (["convert", "dev.jsonl", "--out", "a.csv"], 0, "will hold jsonl"),
    ],
)
def test_a_first_try_gets_a_hint(run, tmp_path, arguments, code, message):
    (tmp_path / "plain text.txt").write_text("Ann left.")
    found, _, err = run(*arguments)
    assert (found, len(err.splitlines())) == (code, 1) and message in err


def test_without_a_command_it_lists_them_and_it_knows_its_version(run, capfd):
    code, out, err = run()
    assert (code, out) == (2, "") and "evaluate" in err and "tfjoint.tune" in err
    with pytest.raises(SystemExit, match="0"):
        run("--version")
    assert capfd.readouterr().out == f"tfjoint {importlib.metadata.version('tfjoint')}\n"


def test_predict_says_that_it_waits_for_the_keyboard(run, monkeypatch):
    for is_terminal in (True, False):
        monkeypatch.setattr(sys, "stdin", io.StringIO(SENTENCE))
        monkeypatch.setattr(sys.stdin, "isatty", lambda answer=is_terminal: answer)
        code, out, err = run("predict", "MODEL")
        assert (code, len(records(out)), "Ctrl-D" in err) == (0, 1, is_terminal)


def test_export_checks_on_the_texts_of_a_file(run, monkeypatch):
    monkeypatch.setattr(tfjoint, "export", lambda *_, verify_on, **__: verify_on[-1].text, False)
    out = run("export", "MODEL", "serving", "--verify-on", "dev.jsonl")[1]
    assert out.strip() == tfjoint.sample("dev")[-1].text


def test_what_keras_was_kept_from_loading_can_still_be_imported():
    script = (
        "import sys; from tfjoint.cli.common import import_tensorflow; import_tensorflow();"
        "print(sorted({'keras', 'pandas', 'scipy'} & sys.modules.keys())); import pandas, scipy"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['keras']\n"


def test_convert_and_back(run):
    assert run("convert", "dev.jsonl", "--to", "brat", "--out", "brat")[0] == 0
    assert records(run("convert", "brat")[1]) == [d.to_dict() for d in tfjoint.sample("dev")]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, [], "bad.jsonl"),
        (GOOD + '{"text": ', [], "bad.jsonl, line 2"),
        (GOOD.replace('"end": 3', '"end": 30'), [], "30"),
        (GOOD[:-2] + ', "relations": [{"head": 0, "tail": 7, "type": "r"}]}', [], "7"),
        ("", [], "bad.jsonl"),
        ('{"text": "plain"}', [], "nothing to learn"),
        (GOOD, ["--out", "dev.jsonl/m.keras"], "Cannot write"),
        (GOOD, ["--out", "bad.jsonl"], "also an input"),
        (GOOD, ["--out", "models/"], "names a folder"),
        (GOOD, ["--preset", "CNN", "--encoder", "bert"], "belongs to transformer"),
        (GOOD, ["--epochs", "0"], "epochs"),
        (GOOD, ["--config", "dev.jsonl"], "not a TOML file"),
        (GOOD, ["--init", "dev.jsonl"], "damaged"),
    ],
)
def test_a_mistake_is_one_message_before_training(run, tmp_path, content, flags, message):
    (tmp_path / "m.keras").write_text("old")
    if content is not None:
        (tmp_path / "bad.jsonl").write_text(content)
    code, out, err = run("train", "bad.jsonl", "--out", "m.keras", "--vectors", "none", *flags)
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert message in err
    assert (tmp_path / "m.keras").read_text() == "old"
