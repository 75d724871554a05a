"""What Chromium makes of the pictures, measured on the rendered page."""

import io
import itertools
import re

import numpy as np
import pytest
from PIL import Image

import tfjoint
from tfjoint import Document

CASES = ["nested", "long", "cjk", "rtl", "quoted", "crowded", "markup"]
MEASURE = """
const range = document.createRange();
const rect = e => e.getBoundingClientRect().toJSON();
const ink = e => (range.selectNodeContents(e), rect(range));
const all = (root, selector, f) => [...root.querySelectorAll(selector)].map(f);
const part = e => ({title: e.title, text: e.textContent, ink: ink(e), ...rect(e)});
return {
  cells: all(document, ".tfj-line > span, .tfj-line > mark", part),
  boxes: all(document, "sub", part),
  arrows: all(document, ".tfj-arrow", e => ({
    title: e.title, label: part(e.querySelector("small > span")),
    heads: all(e, "i:not(.tfj-tip)", rect), tips: all(e, ".tfj-tip", rect)})),
  overflow: all(document, ".tfj-document", e => e.scrollWidth - e.clientWidth),
};
"""


@pytest.fixture
def show(browser, tmp_path):
    def load(picture, scheme="light"):
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        picture.save(tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        return browser.execute_script(MEASURE)

    return load


def plain(title):
    return re.sub("[\u2066-\u2069]", "", title)


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 4


def boxes_of(page, entity):
    title = f"{entity.text}: {entity.type}, confidence 0.90"
    return [box for box in page["boxes"] if plain(box["title"]) == title]


@pytest.mark.parametrize("name", CASES)
def test_all_text_is_there_and_none_lies_on_other_text(show, hard_cases, name):
    page = show(tfjoint.draw(hard_cases[name]))
    assert "".join("".join(c["text"] for c in page["cells"]).split()) == "".join(
        hard_cases[name].text.split()
    )
    parts = [*page["cells"], *page["boxes"], *(arrow["label"] for arrow in page["arrows"])]
    for a, b in itertools.combinations(parts, 2):
        assert not overlap(a["ink"], b["ink"]), (a["text"], b["text"])
    assert page["overflow"] == [0]


@pytest.mark.parametrize("name", CASES)
def test_boxes_hold_their_words_and_arrows_join_their_boxes(show, hard_cases, name):
    document = hard_cases[name]
    page = show(tfjoint.draw(document))
    for entity in (entity for entity in document.entities if entity.type != "Quote"):
        (box,) = boxes_of(page, entity)
        assert "".join(c["text"] for c in page["cells"] if overlap(c["ink"], box)) == entity.text
    drawn = 0
    for relation in document.relations:
        head, tail = document.entities[relation.head], document.entities[relation.tail]
        title = f"{head.text} → {tail.text}: {relation.type}, confidence 0.75"
        parts = [arrow for arrow in page["arrows"] if plain(arrow["title"]) == title]
        drawn += bool(parts)
        for entity, ends in ((head, "heads"), (tail, "tips")) if parts else ():
            (stem,) = (stem for part in parts for stem in part[ends])
            (box,) = boxes_of(page, entity)
            assert box["left"] < stem["left"] < box["right"]
            assert stem["bottom"] == pytest.approx(box["top"], abs=1) and stem["height"] > 3
    assert drawn == min(len(document.relations), 24)


def test_words_stand_in_reading_order(show, hard_cases):
    def from_the_left(name):
        cells = show(tfjoint.draw(hard_cases[name]))["cells"]
        return [c["text"] for c in sorted(cells, key=lambda c: c["left"]) if c["title"]]

    assert from_the_left("rtl") == ["القاهرة", "Bank of ", "China", "أحمد حسن"]
    assert from_the_left("quoted") == ["חיפה", "דני"]


def test_the_pointer_finds_the_confidence_of_what_is_under_it(show, browser, hard_cases):
    page = show(tfjoint.draw(hard_cases["nested"]))
    labels = [(box, box["ink"]) for box in page["boxes"]]
    for part, ink in labels + [(arrow, arrow["label"]) for arrow in page["arrows"]]:
        script = "return document.elementFromPoint(...arguments).closest('[title]').title"
        assert browser.execute_script(script, ink["left"] + 3, ink["top"] + 8) == part["title"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_either_theme(show, browser, hard_cases, scheme):
    page = show(tfjoint.draw(hard_cases["nested"]), scheme)
    image = Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")
    light = (np.asarray(image) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (np.median(light) < 0.1) == (scheme == "dark")
    for part in [*page["boxes"], *(cell for cell in page["cells"] if cell["text"][-1].isalpha())]:
        top, bottom, left, right = (int(part["ink"][k]) for k in ("top", "bottom", "left", "right"))
        patch = light[top:bottom, left:right]
        ink = patch.max() if scheme == "dark" else patch.min()
        dimmer, brighter = sorted([ink + 0.05, np.median(patch) + 0.05])
        assert brighter / dimmer > 4.5, part["text"]  # WCAG's level AA


def test_markup_in_any_field_stays_text(show, browser, hard_cases):
    gold = hard_cases["markup"]
    trick = gold.entities[0].type
    other = Document(gold.text, id=trick, source=trick, error=trick)
    for picture in (
        tfjoint.draw([gold, other]),
        tfjoint.error_report([gold, other], [other, gold], note=trick),
    ):
        show(picture)
        assert browser.find_elements("css selector", "img, script, link, [onerror]") == []
        assert browser.find_element("tag name", "body").text.count(trick) >= 4


def test_without_styles_it_still_reads(show, browser, marked):
    show(tfjoint.draw(marked("Ann is in Rome.", [("Ann", "P"), ("Rome", "L")], [(0, 1, "in")])))
    browser.execute_script(
        "document.querySelector('style').remove();"
        "document.querySelectorAll('[style]').forEach(e => e.removeAttribute('style'))"
    )
    assert browser.find_element("tag name", "body").text == "Ann P is in Rome L.\nAnn → Rome: in"


def test_without_styles_an_arrow_in_arabic_still_points_at_the_tail(show, browser, hard_cases):
    show(tfjoint.draw(hard_cases["rtl"]))
    script = """
        document.querySelector('style').remove();
        const words = document.querySelector('.tfj-plain').firstChild, range = new Range();
        return [...arguments].map(word => {
            const at = words.data.indexOf(word);
            range.setStart(words, at), range.setEnd(words, at + 1);
            return range.getBoundingClientRect().left});
    """
    head, arrow, tail = browser.execute_script(script, "أحمد", "→", "Bank")
    assert head < arrow < tail


def test_the_report_puts_gold_beside_predicted(show, hard_cases):
    gold = hard_cases["nested"]
    page = show(tfjoint.error_report([gold], [Document(gold.text, gold.entities)]))
    left, right = boxes_of(page, gold.entities[0])
    assert left["right"] < 640 < right["left"] and page["overflow"] == [0, 0]
