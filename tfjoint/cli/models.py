"""The commands that use a model."""

import collections
import itertools
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tfjoint
from tfjoint.calibration import calibration_errors
from tfjoint.cli.common import (
    Options,
    Parser,
    add_command,
    add_format_flags,
    import_tensorflow,
    read_data,
    refuse_overwriting,
    show,
)
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.files import require_writable
from tfjoint.formats import stream, write
from tfjoint.notes import Notes, logger
from tfjoint.scoring import extract_to_score


def add_commands(commands: Any) -> None:
    parser = _model_command(commands, evaluate)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON, 0 to 1")
    parser.add_argument("--html", metavar="FILE", help="also write an error report as one page")
    _add_input_flags(parser)

    parser = _model_command(commands, predict)
    parser.add_argument("files", metavar="FILE", nargs="*", help="standard input by default")
    parser.add_argument("--text", action="append", default=[], help="may be repeated")
    parser.add_argument(
        "--out", metavar="FILE", help="standard output by default; a .csv gets one row a relation"
    )
    parser.add_argument("--html", metavar="FILE", help="also draw the results on one page")
    _add_input_flags(parser)

    parser = _model_command(commands, export)
    parser.add_argument("base", metavar="BASE_DIR", help="the folder that TF Serving watches")
    parser.add_argument("--verify-on", metavar="FILE", help="also check the export on these texts")


def _model_command(commands: Any, function: Any) -> Parser:
    parser = add_command(commands, function)
    parser.add_argument("model", metavar="MODEL", help="a .keras file")
    parser.add_argument(
        "--threshold", metavar="P", type=float, help="the confidence that a relation needs, 0 to 1"
    )
    return parser


def _add_input_flags(parser: Parser) -> None:
    parser.add_argument(
        "--given-entities", action="store_true", help="relate the entities marked in the input"
    )
    add_format_flags(parser)


def evaluate(options: Options) -> None:
    """Score a model strictly, end to end, per class and overall."""
    _check_paths(options, options.data)
    gold = read_data(options.data, options)
    if not any(document.entities for document in gold):
        logger.warning("%s has no entities marked, so every score is 0. See predict.", options.data)
    model = _load(options)
    found = extract_to_score(model, gold, options.given_entities, options.threshold)
    scores, schema = tfjoint.score(gold, found), model.spec.schema
    given = ""
    if options.given_entities:
        given = "This model was given the entities."
    elif model.pipeline.needs_entities:
        given = "This model was given the entities' offsets, but not their types."
        logger.info(given)
    unknown = {*scores.entities.classes}.difference(schema.entity_types)
    unknown |= {*scores.relations.classes}.difference(schema.relation_types)
    if unknown:
        logger.warning("Labels that the model was not trained on: %s", ", ".join(sorted(unknown)))
    lenient, errors = model.paper_scores(gold), calibration_errors(gold, found)
    if options.json:
        extras = {"calibration_error": errors} | ({"lenient": lenient.to_dict()} if lenient else {})
        show(json.dumps(scores.to_dict() | extras))
    else:
        gaps = ", ".join(
            f"{kind} {100 * gap:.1f}" for kind, gap in errors.items() if gap is not None
        )
        calibration = (
            gaps and f"Calibration error, the gap between confidence and precision: {gaps}"
        )
        show("\n\n".join(map(str, filter(None, [scores, calibration, lenient]))))
    if options.html:
        threshold = model.threshold.numpy() if options.threshold is None else options.threshold
        note = f"{options.model} on {options.data}, at threshold {threshold:.2f}. {given}"
        tfjoint.error_report(gold, found, note=note).save(options.html)
        logger.info("Saved %s.", options.html)


def predict(options: Options) -> int:
    """Extract entities and relations, and write them as JSON Lines in input order."""
    from tfjoint.display.gallery import Gallery

    _check_paths(options, *options.files)
    if options.given_entities and options.text:
        raise InputError("--given-entities needs a file with entities marked; --text has none.")
    notes, refused, gallery = Notes(), Notes(), Gallery()
    inputs = _inputs(options, notes)
    first = list(itertools.islice(inputs, 1))  # a bad file is reported before the model loads
    model = _load(options)

    def extracted() -> Iterator[Document]:
        documents = itertools.chain(first, inputs)
        for result in model.extraction.stream(documents, options.given_entities, options.threshold):
            if result.error:
                refused.add(f"documents refused: {result.error}", result.source)
            if options.html:
                gallery.add(result)
            yield result

    results = extracted()
    try:
        if (options.out or "").lower().endswith(".csv"):
            tfjoint.to_csv(results, options.out, lone_entities=not model.spec.schema.relation_types)
        else:
            write(results, options.out, notes=notes)
    except BrokenPipeError:
        if not options.html:
            raise
        collections.deque(results, maxlen=0)  # the pipe's reader has left, but the page is wanted
        gallery.picture().save(options.html)
        raise
    notes.report("While reading:")
    refused.report("Some documents got an `error` and no extractions:")
    if options.html:
        gallery.picture().save(options.html)
        logger.info("Saved %s.", options.html)
        gallery.notes.report("The page has less than the main output:")
    return int(bool(refused.counts))


def _check_paths(options: Options, *inputs: str) -> None:
    """Fail before the work if an input is a model, or an output cannot be written safely."""
    if models := [path for path in inputs if path.lower().endswith(".keras")]:
        raise InputError(f"{models[0]} stands where data should. Give the model first, then data.")
    if options.html == "-":
        raise InputError("--html needs the name of a file: standard output has the results.")
    outputs = [path for path in (vars(options).get("out"), options.html) if path not in (None, "-")]
    if len({Path(path).resolve() for path in outputs}) < len(outputs):
        raise InputError(f"--out and --html both name {options.html}. Give each its own file.")
    for path in outputs:
        refuse_overwriting(path, options.model, *inputs)
        require_writable(path)


def _inputs(options: Options, notes: Notes) -> Iterator[Document]:
    given = options.given_entities
    for path in options.files or ([] if options.text else ["-"]):
        if path == "-" and sys.stdin and sys.stdin.isatty():
            logger.info("Type one text a line, then Ctrl-D. Or give a file, or --text.")
        if " " in path and not os.path.lexists(path):
            raise InputError(f"There is no file {path!r}. To give a text, use --text.")
        yield from stream(
            path, options.format, column=options.column, labels=given, untyped=given, notes=notes
        )
    yield from (Document(text, source="--text") for text in options.text)


def export(options: Options) -> None:
    """Add the next version folder for TF Serving."""
    texts = list(stream(options.verify_on, labels=False)) if options.verify_on else []
    show(tfjoint.export(_load(options), options.base, threshold=options.threshold, verify_on=texts))


def _load(options: Options) -> Any:
    import_tensorflow()
    return tfjoint.load(options.model)
