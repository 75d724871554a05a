"""The `tfjoint` command. Heavy modules are imported by the commands that need them."""

from collections.abc import Sequence

from tfjoint.cli import data, demo, models, training
from tfjoint.cli.common import Parser, run


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="tfjoint", description="Find entities and their relations in text.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (demo, training, models, data):
        module.add_commands(commands)
    options = parser.parse_args(arguments)
    return run(lambda: options.command(options))
