"""Numbered version folders, which a server may read at any moment."""

import errno
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from tfjoint.errors import InputError

GRAPH_FILE = "saved_model.pb"

# What the server parses as a version. A number beyond int64 is just a name to it.
_NUMBER = re.compile(r"\s*\+?\d+\s*", re.ASCII)
_INT64_END = 2**63


def add_version(base: Path, write: Callable[[Path], None]) -> Path:
    """Let `write` fill a folder that the server skips, then give it the next number."""
    if (base / GRAPH_FILE).exists():
        raise InputError(f"{base} is itself a SavedModel. Give the folder that holds the versions.")
    try:
        base.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".tfjoint-", dir=base) as private:
            # Only its owner can enter a temporary folder; one made inside it follows the umask.
            staged = Path(private, "version")
            staged.mkdir()
            write(staged)
            _flush(staged)
            return _publish(staged, base)
    except OSError as error:
        raise InputError(f"Cannot export to {base}: {error.strerror or error}.") from error


def _flush(folder: Path) -> None:
    """After a power cut, a rename can have reached the disk without the files' contents."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file)


def _publish(staged: Path, base: Path) -> Path:
    while True:
        number = _highest_version(base) + 1
        if number == _INT64_END:
            raise InputError(f"{base} holds the highest version that a server can read.")
        try:
            return staged.rename(base / str(number))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # another export took it first
                raise


def _highest_version(base: Path) -> int:
    numbers = (int(child.name) for child in base.iterdir() if _NUMBER.fullmatch(child.name))
    return max((number for number in numbers if number < _INT64_END), default=0)
