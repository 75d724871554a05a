"""What all commands share: messages, exit codes and the flags for reading data."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.formats import FORMATS, read
from tfjoint.notes import logger

Parser = argparse.ArgumentParser
Options = argparse.Namespace


def add_command(commands: Any, function: Callable[[Options], int | None]) -> Parser:
    """A command takes its name and its help from its function."""
    parser = commands.add_parser(
        function.__name__, help=function.__doc__, description=function.__doc__
    )
    parser.set_defaults(command=function)
    return parser


def add_format_flags(parser: Parser) -> None:
    parser.add_argument(
        "--format",
        choices=FORMATS,
        type=str.lower,
        metavar="NAME",
        help=f"recognised from the content by default; one of {', '.join(FORMATS)}",
    )
    parser.add_argument("--column", metavar="NAME", help="the CSV column or JSON field of the text")


def read_data(path: str, options: Options) -> list[Document]:
    return read(path, options.format, column=options.column)


def refuse_overwriting(out: str | None, *inputs: str | None) -> None:
    for path in filter(None, inputs):
        if out and Path(out).is_file() and Path(path).exists() and Path(out).samefile(path):
            raise InputError(f"{out} is also an input, and would be lost. Give another name.")


def import_tensorflow() -> None:
    """Without pandas and SciPy, which Keras would load for features that no command uses."""
    hidden = {"pandas", "scipy"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("tensorflow")
    finally:
        for name in hidden:
            del sys.modules[name]


def run(command: Callable[[], int | None]) -> int:
    """Run a command with TensorFlow silent and a user's mistake as one plain message."""
    gc.set_threshold(100_000)  # collecting TensorFlow's many objects often costs a second
    atexit.register(gc.freeze)  # and so does collecting them at the exit
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for name in ("tensorflow", "absl", "huggingface_hub"):
        logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        code = command() or 0
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # the reader has what it wants, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


def show(text: object) -> None:
    """Print a result, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()
