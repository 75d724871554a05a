"""`python -m tfjoint.tune`: search for the settings that suit your data.

In Python, `HyperModel` serves any keras-tuner tuner, and `search` does what the command does.
"""

import argparse
import importlib
import signal
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from tfjoint.cli.common import (
    Options,
    Parser,
    add_format_flags,
    import_tensorflow,
    read_data,
    run,
    show,
)
from tfjoint.errors import InputError
from tfjoint.tuning import DEFAULT_TRIALS, METHODS

# Imported on first use, so that --help need not wait for TensorFlow.
_HOMES = {"HyperModel": "tfjoint.tuning.hypermodel", "search": "tfjoint.tuning.searching"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tfjoint.tune' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    options = _parser().parse_args(arguments)
    return run(lambda: _tune(options, arguments))


def _parser() -> Parser:
    parser = Parser(
        prog="python -m tfjoint.tune",
        description="Search for the settings that suit your data. Run it again to resume.",
    )
    add, count = parser.add_argument, _at_least(1, int)
    add("data", metavar="DATA", help="annotations: a file or a folder")
    add(
        "--out", metavar="DIR", required=True, help="gets best.keras, best.toml, a table and a plot"
    )
    add("--dev", metavar="DATA", help="trials are scored on it; by default a tenth of DATA")
    add("--space", metavar="FILE", help="a TOML file of values to try; flags win over it")
    add(
        "--method", choices=METHODS, default=METHODS[0], type=str.lower, help="default: %(default)s"
    )
    add(
        "--max-trials",
        metavar="N",
        type=count,
        help=f"over all runs; default: {DEFAULT_TRIALS}, or all of Hyperband's",
    )
    add(
        "--max-minutes",
        metavar="M",
        type=_at_least(0, float),
        help="stop after this long, once the defaults have been tried",
    )
    add("--workers", metavar="N", type=count, help="trials side by side; default: one for each GPU")
    add("--epochs", metavar="N", type=count, help="of a full trial; default: as for train")
    add("--preset", metavar="NAME", type=str.lower, help="the architecture, as for train")
    add("--vectors", metavar="SOURCE", help="pretrained vectors, as for train")
    add("--encoder", metavar="SOURCE", help="of the transformer preset, as for train")
    add("--seed", metavar="N", type=_at_least(0, int), help="of trials and search; default: 0")
    add_format_flags(parser)
    return parser


def _at_least(least: int, kind: type) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) >= least:
            raise argparse.ArgumentTypeError(f"must be {least} or more, not {text}")
        return kind(text)

    return number


def _tune(options: Options, arguments: list[str]) -> None:
    started = time.monotonic()
    piped = "-" in (options.data, options.dev)
    if piped and options.workers:
        raise InputError("Each worker reads the data itself, so give a file, not standard input.")
    documents = read_data(options.data, options)
    dev = read_data(options.dev, options) if options.dev else None

    import_tensorflow()
    from tfjoint.tuning.hypermodel import HyperModel
    from tfjoint.tuning.searching import search

    flags = {
        name: vars(options)[name] for name in ("preset", "vectors", "encoder", "seed", "epochs")
    }
    given = {name: value for name, value in flags.items() if value is not None}
    hypermodel = HyperModel(documents, dev, space=options.space, **given)
    results = search(
        hypermodel,
        options.out,
        method=options.method,
        max_trials=options.max_trials,
        max_minutes=options.max_minutes and options.max_minutes - (time.monotonic() - started) / 60,
        workers=options.workers,
        worker_command=() if piped else [sys.executable, "-m", "tfjoint.tune", *arguments],
    )
    if results:
        show(results)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is a Ctrl-C
    sys.exit(main())
