"""Which reader an open file needs, judged by its first lines."""

from tfjoint.errors import InputError
from tfjoint.formats import (
    bracketed,
    brat,
    conll,
    conll2012,
    conll_u,
    json_records,
    roth_yih,
    semeval,
    table,
)
from tfjoint.formats.source import Source

# Results of `detect` that are no format's name, because the reader decides as it goes.
ANY_JSON, ANY_TEXT = "any JSON", "any text"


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
    for name, reader in {"conll2012": conll2012, "conllu": conll_u, "trees": bracketed}.items():
        if reader.recognises(lines):
            return name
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
    if lines[0].startswith("#FORMAT=WebAnno"):
        return "WebAnno TSV"
    if brat.looks_like_annotations(lines):
        return "brat annotations outside a pair of .ann and .txt files"
    return None
