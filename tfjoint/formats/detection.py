"""Which reader an open file needs, judged by its first lines."""

import re

from tfjoint.errors import InputError
from tfjoint.formats import brat, conll, json_records, roth_yih, semeval, table
from tfjoint.formats.source import Source

# Results of `detect` that are no format's name, because the reader decides as it goes.
ANY_JSON, ANY_TEXT = "any JSON", "any text"

_CONLL_2012 = re.compile(r"#begin document|\S+\s+\d+\s+\d+\s+\S+\s+\S+\s+\(\S*\*")
_CONLL_U = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}$")
_TREE = re.compile(r"\(\s*([A-Z][A-Z$=\d-]*\s*)?(\(\s*[A-Z][A-Z$=\d-]*\s*)+\s[^\s()]+\)")


def detect(source: Source, column: str | None) -> str:
    if source.suffix == ".ann":
        return "brat"
    if json_records.recognises(source):
        return ANY_JSON
    if column:
        return "csv"
    lines = [line[:2000] for line in source.peek(conll.SAMPLE_LINES)]
    if roth_yih.recognises(lines):
        return "roth-yih"
    if semeval.recognises(lines):
        return "semeval"
    if unsupported := _unsupported(lines):
        raise InputError(
            f"{source.name} looks like {unsupported}, which tfjoint does not read. Convert it to "
            "JSON Lines or to CoNLL columns with IOB tags, or give --format text if it is prose."
        )
    if source.suffix != ".csv" and conll.recognises(lines):
        return "conll"
    return "csv" if source.suffix in table.SUFFIXES else ANY_TEXT


def _unsupported(lines: list[str]) -> str | None:
    if not lines:
        return None
    first_row = next((line for line in lines if not line.startswith("#")), "").rstrip()
    if _CONLL_2012.match(lines[0]) or _CONLL_2012.match(first_row):
        return "CoNLL-2012 (OntoNotes) columns"
    if _CONLL_U.match(first_row) or lines[0].startswith(("# newdoc", "# global.columns")):
        return None if conll.recognises(lines) else "CoNLL-U"
    if _TREE.match(" ".join(lines[:10]).strip()):
        return "bracketed parse trees"
    if lines[0].startswith("#FORMAT=WebAnno"):
        return "WebAnno TSV"
    if brat.looks_like_annotations(lines):
        return "brat annotations outside a pair of .ann and .txt files"
    return None
