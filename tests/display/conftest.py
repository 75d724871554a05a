import os
import shutil

import pytest
from selenium import webdriver

from tfjoint import Document, Entity, Relation


def annotate(text, entities, relations=()):
    """Entities are (mention, type), each at the mention's first place in the text."""
    spans = [Entity(at := text.index(s), at + len(s), kind, score=0.9) for s, kind in entities]
    return Document(text, spans, [Relation(*relation, score=0.75) for relation in relations])


@pytest.fixture(scope="session")
def marked():
    return annotate


@pytest.fixture(scope="session")
def hard_cases():
    names = [f"Name{letter}" for letter in "ABCDEFGH"]
    filler = "The talks went on through the night, and nobody would say what had been agreed. "
    trick = "<img src=x onerror=alert(1)>\"'&amp;</style>"
    return {
        "nested": annotate(
            "Li Wei joined the Bank of China Hong Kong branch, near New York University Press.",
            [
                ("Li Wei", "Person"),
                ("Bank of China Hong Kong branch", "Branch"),
                ("Bank of China", "Organization"),
                ("China", "Place"),
                ("Hong Kong", "Place"),
                ("New York University", "School"),
                ("University Press", "Publisher"),
            ],
            [(0, 1, "works_for"), (2, 3, "based_in"), (1, 4, "based_in"), (1, 2, "part_of")],
        ),
        "long": annotate(
            f"Ann Lee spoke first. {filler * 3}She works for Acme.\n\n{filler}{'x' * 150} Rome",
            [("Ann Lee", "Person"), ("Acme", "Org"), ("Rome", "Place"), (filler * 2, "Quote")],
            [(0, 1, "works_for"), (2, 1, "hosts")],
        ),
        "cjk": annotate(
            "王小明在北京大学工作，住在上海。"
            + "今日は天気がとても良いですね。" * 4
            + "😀 김민수는 서울에 산다.",
            [
                ("王小明", "人物"),
                ("北京大学", "机构"),
                ("北京", "地点"),
                ("김민수", "Person"),
                ("서울", "Place"),
            ],
            [(0, 1, "任职于"), (1, 2, "位于"), (3, 4, "lives_in")],
        ),
        "rtl": annotate(
            "يعمل أحمد حسن في شركة Bank of China في مدينة القاهرة منذ عام 2019.",
            [
                ("أحمد حسن", "شخص"),
                ("Bank of China", "Org"),
                ("China", "Place"),
                ("القاهرة", "مكان"),
            ],
            [(0, 1, "يعمل_في"), (1, 3, "based_in")],
        ),
        "quoted": annotate(
            "The note on the door said: דני גר בעיר חיפה, and nothing else.",
            [("דני", "Person"), ("חיפה", "Place")],
            [(0, 1, "lives_in")],
        ),
        "crowded": annotate(
            ", ".join(names),
            [(name, "Person") for name in names],
            [(a, b, "knows") for a in range(8) for b in range(8) if a < b or a == b + 1],
        ),
        "markup": annotate(
            f"{trick} costs $5 or $6",
            [(trick, trick), ("$6", "Price")],
            [(0, 1, trick), (1, 1, "same")],
        ),
    }


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1280,900"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('profile')}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium
