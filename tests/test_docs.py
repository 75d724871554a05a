"""The manual's Python examples run as they are printed, with training cut to two steps."""

import re
from pathlib import Path

import pytest
import tensorflow as tf

import tfjoint
from tfjoint.models.extractor import Extractor
from tfjoint.models.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a running TF Serving, a Beam runner or a spaCy pipeline, and have tests of their own.
ELSEWHERE = "requests.post", "grpc", "apache_beam", "parse_with_spacy"


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [block for block in blocks if not any(name in block for name in ELSEWHERE)]


@pytest.fixture
def quick(monkeypatch, encoder):
    fit, parse = Extractor.fit, Settings.parse.__func__
    offline = {"vectors": "none", "encoder": encoder}

    def parse_offline(cls, values):
        return parse(cls, {k: v for k, v in offline.items() if k in cls.model_fields} | values)

    def fit_briefly(model, batches, **options):
        return fit(model, batches.take(2), **options | {"epochs": 1})

    monkeypatch.setattr(Settings, "parse", classmethod(parse_offline))
    monkeypatch.setattr(Extractor, "fit", fit_briefly)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, model, quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, dev = tfjoint.sample("train")[:100], tfjoint.sample("dev")
    for folder in ("dev", "annotations"):
        (tmp_path / folder).mkdir()
        tfjoint.write(dev, tmp_path / folder / "part.jsonl")
    tfjoint.write(train, "train.json")
    Path("news.csv").write_text("body\nAnn left Rome.\n")
    code = "".join(examples(page)).replace("max_trials=3", "max_trials=1")
    if "saved_model.load" in code:
        tfjoint.export(model, "serving/news")
    # What the prose around an example has introduced.
    names = {"tfjoint": tfjoint, "tf": tf, "model": model, "train": train, "dev": dev}
    exec(code, names | {"texts": [dev[0].text], "history": {"loss": [2.0, 1.0]}})


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "tuning" / "README.md"], ids=lambda page: page.name
)
def test_every_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in tfjoint.__all__ if not re.search(rf"`{name}\b", page)] == []
