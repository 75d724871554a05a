import html
import random
import re
import subprocess
import sys
import time

import pytest

import tfjoint
from tfjoint import Document, Entity, InputError, Relation
from tfjoint.display import gallery


def lines(markup):
    cell = re.compile(r'<(?:span|mark) style="grid[^>]*>([^<]*)<')
    return [html.unescape("".join(cell.findall(line))) for line in markup.split('"tfj-line')[1:]]


def test_a_document_draws_itself_without_heavy_imports():
    code = (
        "import sys, tfjoint; d = tfjoint.sample()[0]; tfjoint.error_report([d], [d]);"
        "assert '<mark' in d._repr_html_();"
        "assert not {'tensorflow', 'matplotlib', 'pandas'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("seed", range(40))
def test_nothing_is_lost_from_a_random_document(seed):
    rng = random.Random(seed)
    words = ["a", "word", " ", " ", "\n", "\r\n\r\n", "北京", "שלום", "e\u0301", "<", "x" * 30]
    text = "".join(rng.choices(words, k=60))
    spans = [sorted(rng.sample(range(len(text) + 1), 2)) for _ in range(rng.randint(1, 12))]
    entities = [Entity(*span, f"E{at}_") for at, span in enumerate(spans)]
    ends = range(len(entities))
    relations = [Relation(*rng.choices(ends, k=2), f"R{at}_") for at in range(rng.randrange(60))]
    markup = tfjoint.draw(Document(text, entities, relations), width=rng.randint(10, 120)).html
    assert "".join("".join(lines(markup)).split()) == "".join(text.split())
    visible = re.sub(r"<[^>]*>", "", markup)
    assert all(item.type in visible for item in entities + relations)
    for area in re.findall(r"grid-area:([-\d/]+)", markup):
        top, left, bottom, right = map(int, area.split("/"))
        assert 0 < top < bottom and 0 < left < right


def test_lines_break_between_words_and_keep_an_arrow_whole(marked):
    text = "one two three four five six Ann of New York seven eight"
    document = marked(text, [("Ann", "P"), ("New York", "L")], [(0, 1, "r")])
    assert lines(tfjoint.draw(document, width=44).html) == [text[:28], text[28:]]
    assert set(lines(tfjoint.draw(Document("e\u0301" * 90), width=10).html)) == {"e\u0301" * 9}


def test_a_huge_document_is_cut_quickly_and_says_so():
    entities = [Entity(at, at + 4, "T") for at in range(0, 1_000_000, 5)]
    relations = [Relation(at, at + 1, "r") for at in range(199_999)]
    document = Document("word " * 200_000, entities, relations)
    started = time.process_time()
    markup = document._repr_html_()
    assert time.process_time() - started < 5 and len(markup) < 3_000_000
    assert (
        "Not shown: 980,000 of 1,000,000 characters, 198,000 of 200,000 entities, "
        "198,000 of 199,999 relations." in markup
    )


@pytest.mark.parametrize(("limit", "value"), [("MAX_DOCUMENTS", 1), ("MAX_MARKUP", 100)])
def test_a_full_page_counts_the_rest(monkeypatch, limit, value):
    monkeypatch.setattr(gallery, limit, value)
    markup = tfjoint.draw([Document("first"), Document("second"), Document("third")]).html
    assert lines(markup) == ["first"]
    assert "2 documents not shown: the page is full at 1 (first: document 1)" in markup


def test_unsound_documents_are_drawn_as_far_as_they_go(tmp_path):
    broken = Document("Ann \ud83d\0", [Entity(0, 3), Entity(2, 99, "T")], [Relation(0, 7, "r")])
    tfjoint.draw([broken, Document(""), Document("x", error="too long")]).save(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert lines(page)[0] == "Ann \ufffd\ufffd"
    for words in ("1 of 2 entities, 1 of 1 relations", "No text.", "Refused: too long."):
        assert words in page


def test_types_in_one_picture_differ_in_colour():
    entities = [Entity(at, at + 1, f"type {at}") for at in range(9)]
    assert len(set(re.findall(r"--hue:(\d+)", Document("x" * 9, entities)._repr_html_()))) == 9


@pytest.mark.parametrize(("documents", "width"), [("text", 80), (["text"], 80), ([], 0)])
def test_wrong_arguments_are_named(documents, width):
    with pytest.raises(InputError, match=r"list of documents|width"):
        tfjoint.draw(documents, width=width)
