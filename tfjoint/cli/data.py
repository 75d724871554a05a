"""The commands that need no model."""

import itertools
import json
from typing import Any

import tfjoint
from tfjoint.cli.common import (
    Options,
    add_command,
    add_format_flags,
    read_data,
    refuse_overwriting,
    show,
)
from tfjoint.download import CORPORA
from tfjoint.download import download as fetch
from tfjoint.errors import InputError
from tfjoint.formats import WRITERS, stream, write
from tfjoint.notes import Notes, logger
from tfjoint.trees import parse_with_spacy


def add_commands(commands: Any) -> None:
    parser = add_command(commands, convert)
    parser.add_argument("data", metavar="DATA", help="a file, a folder, or - for standard input")
    parser.add_argument("--to", choices=WRITERS, default="jsonl", type=str.lower)
    parser.add_argument("--out", metavar="PATH", help="standard output by default")
    parser.add_argument(
        "--parse", metavar="PIPELINE", help="add dependency parses by this spaCy pipeline"
    )
    add_format_flags(parser)

    parser = add_command(commands, check)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--dev", metavar="DATA")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_format_flags(parser)

    parser = add_command(commands, download)
    parser.add_argument("name", choices=CORPORA, type=str.lower)
    parser.add_argument("--out", metavar="DIR", default="data", help="default: data")


def convert(options: Options) -> None:
    """Turn any supported format into JSON Lines, or into an annotation tool's format."""
    refuse_overwriting(options.out, options.data)
    if (options.out or "").lower().endswith((".csv", ".tsv")):
        logger.warning("%s will hold %s, not a table.", options.out, options.to)
    notes = Notes()
    documents = stream(options.data, options.format, column=options.column, notes=notes)
    if options.parse:
        documents = parse_with_spacy(documents, options.parse)
    try:
        if (first := next(documents, None)) is None:
            raise InputError(f"{options.data} holds no documents.")
        write(itertools.chain([first], documents), options.out, options.to, notes=notes)
    finally:
        notes.report(f"While converting {options.data}:")


def check(options: Options) -> int:
    """Audit annotations before training."""
    documents = read_data(options.data, options)
    report = tfjoint.check(documents, read_data(options.dev, options) if options.dev else None)
    show(json.dumps(report.to_dict()) if options.json else report)
    return int(bool(report.errors))


def download(options: Options) -> None:
    """Fetch a public corpus."""
    show(fetch(options.name, options.out))
