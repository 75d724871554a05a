"""The commands that train a model."""

from typing import Any

import tfjoint
from tfjoint.cli.common import (
    Options,
    Parser,
    add_command,
    add_format_flags,
    import_tensorflow,
    read_data,
    refuse_overwriting,
)
from tfjoint.errors import InputError
from tfjoint.files import require_writable
from tfjoint.formats import stream
from tfjoint.notes import Notes

_FLAGS = "preset", "init", "vectors", "encoder", "seed", "epochs"
_ARGUMENTS = "teacher", "documents", "unlabelled", "dev", "out", "callbacks", "init"


def add_commands(commands: Any) -> None:
    _add_training_arguments(add_command(commands, train))

    parser = add_command(commands, distill)
    parser.add_argument("teacher", metavar="TEACHER", help="a .keras file, trained on DATA")
    _add_training_arguments(parser)
    parser.add_argument(
        "--unlabelled", metavar="TEXT", required=True, help="a file or folder of plain text"
    )
    parser.add_argument(
        "--threshold", metavar="P", type=float, help="the confidence that the teacher needs"
    )


def _add_training_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="annotations: a file or a folder")
    add("--out", metavar="MODEL", required=True, help="the .keras file to write")
    add("--dev", metavar="DATA", help="by default a tenth of DATA is held out")
    add(
        "--preset",
        metavar="NAME",
        type=str.lower,
        help="cnn (default), transformer, adel2017 or li2017",
    )
    add("--config", metavar="FILE", help="a TOML file of settings; flags win")
    add("--init", metavar="MODEL", help="go on from this model")
    add("--vectors", metavar="SOURCE", help="a Hub name, a vector file, spacy:PIPELINE or none")
    add("--encoder", metavar="SOURCE", help="for the transformer preset: a Hub name or a folder")
    add("--seed", metavar="N", type=int, help="default: 0")
    add("--epochs", metavar="N", type=int, help="default: the preset's, or fewer on large data")
    add_format_flags(parser)


def train(options: Options) -> None:
    """Train a model and save its best epoch."""
    arguments = _arguments(options)  # bad input is reported before TensorFlow loads
    import_tensorflow()
    tfjoint.train(**arguments)


def distill(options: Options) -> None:
    """Train a fast model on annotations and on what a teacher finds in plain text."""
    refuse_overwriting(options.out, options.teacher, options.unlabelled)
    arguments, notes = _arguments(options), Notes()
    if options.threshold is not None:
        arguments["threshold"] = options.threshold
    texts = list(stream(options.unlabelled, column=options.column, labels=False, notes=notes))
    notes.report(f"Reading {options.unlabelled}:")
    import_tensorflow()
    tfjoint.distill(options.teacher, unlabelled=texts, **arguments)


def _arguments(options: Options) -> dict[str, Any]:
    from tfjoint.config import read_toml

    refuse_overwriting(options.out, options.data, options.dev, options.config)
    require_writable(options.out)
    settings = {"seed": 0} | (read_toml(options.config) if options.config else {})
    for name in _ARGUMENTS:
        if name in settings:
            raise InputError(f"{options.config}: {name!r} is not a setting.")
    settings |= {name: vars(options)[name] for name in _FLAGS if vars(options)[name] is not None}
    return settings | {
        "documents": read_data(options.data, options),
        "dev": read_data(options.dev, options) if options.dev else None,
        "out": options.out,
    }
