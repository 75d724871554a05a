"""The `tfjoint` command. Heavy modules are imported by the commands that need them."""

import sys
from collections.abc import Sequence

import tfjoint
from tfjoint.cli import data, demo, models, training
from tfjoint.cli.common import Parser, run

_EPILOG = "`tfjoint COMMAND --help` says more. `python -m tfjoint.tune` searches settings."


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="tfjoint", description="Find entities and their relations in text.", epilog=_EPILOG
    )
    parser.add_argument("--version", action="version", version=f"tfjoint {tfjoint.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (demo, training, models, data):
        module.add_commands(commands)
    options = parser.parse_args(arguments)
    if "command" not in options:
        parser.print_help(sys.stderr)
        return 2
    return run(lambda: options.command(options))
