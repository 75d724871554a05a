"""The rules in docs/architecture.md."""

import ast
from pathlib import Path

import tfjoint
from tfjoint.models import PRESETS

PACKAGE = Path(tfjoint.__file__).parent
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}
ROOMS = [
    {"cli", "tune", "__main__"},
    {"tuning"},
    {"training", "serving", "display"},
    {"models"},
    {"layers"},
]


def level(module):
    return next((n for n, room in enumerate(ROOMS) if module[0] in room), len(ROOMS))


def imports():
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tfjoint."):
                yield module, tuple(node.module.split(".")[1:])


def test_imports_run_one_way():
    upward = {pair for pair in imports() if level(pair[1]) < level(pair[0])}
    assert upward == {(("documents",), ("display",))}  # on use, for a notebook to draw a document


def test_only_the_transformer_builds_on_another_preset():
    folders = {place.split(".")[2] for place in PRESETS.values()}
    crossing = {
        (module[:2], imported[1])
        for module, imported in imports()
        if imported[0] == "models" and folders.intersection(imported[1:2])
        if module[:2] != imported[:2]
    }
    assert crossing == {(("models", "transformer"), "span")}


def test_no_code_outside_models_asks_for_a_preset_by_name():
    naming = {
        module[0]
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in PRESETS
    }
    assert naming == {"models"}
