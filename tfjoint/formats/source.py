"""A file or standard input as UTF-8 lines that can be looked at before they are read."""

import io
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from tfjoint.documents import MAX_CHARACTERS
from tfjoint.errors import InputError

# The most characters held at once: one line, or one file that has to be read whole.
MAX_HELD = 500_000_000


class NotText(InputError):
    """The bytes are not UTF-8 text."""


class Source:
    """Lines keep their line ends, since offsets may count them. `path` is None for a stream."""

    def __init__(self, file: TextIO, path: Path | None, root: Path | None = None) -> None:
        self.path = path
        # For formats in which a file is a document: its path below `root`, without the suffix.
        self.id = path.relative_to(root).with_suffix("").as_posix() if path and root else None
        self.name = str(path or "standard input")
        self.suffix = path.suffix.lower() if path else ""
        self._file = file
        self._unread = self._decode()
        self._peeked: deque[tuple[int, str]] = deque()

    def at(self, line_number: int) -> str:
        return f"{self.name}, line {line_number}"

    def peek(self, count: int) -> list[str]:
        """The next `count` lines that are not blank, without their line ends."""
        filled = [line for _, line in self._peeked if not line.isspace()]
        while len(filled) < count and (numbered := next(self._unread, None)):
            self._peeked.append(numbered)
            if not numbered[1].isspace():
                filled.append(numbered[1])
        return [line.rstrip("\r\n") for line in islice(filled, count)]

    def is_longer_than(self, characters: int) -> bool:
        seen = sum(len(line) for _, line in self._peeked)
        while seen <= characters and (numbered := next(self._unread, None)):
            self._peeked.append(numbered)
            seen += len(numbered[1])
        return seen > characters

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines not yet read, with their numbers from 1."""
        while self._peeked:
            yield self._peeked.popleft()
        # Not `yield from`, which would close the decoder when a caller stops early.
        while numbered := next(self._unread, None):
            yield numbered

    def blocks(self) -> Iterator[list[tuple[int, str]]]:
        """Runs of numbered lines between blank ones, without the spaces at their ends."""
        block: list[tuple[int, str]] = []
        for number, line in self.lines():
            if stripped := line.strip(" \t\r\n\f\x1a\ufeff"):
                block.append((number, stripped))
                if len(block) > MAX_CHARACTERS:
                    raise InputError(
                        f"{self.at(block[0][0])}: no blank line ends this sentence within "
                        f"{MAX_CHARACTERS:,} lines."
                    )
            elif block:
                yield block
                block = []
        if block:
            yield block

    def rest(self) -> str:
        size = self.path.stat().st_size if self.path else 0
        if size > MAX_HELD or self.is_longer_than(MAX_HELD):
            raise InputError(
                f"{self.name} has to be read whole, and the limit for that is {MAX_HELD:,} bytes. "
                "Split it, or use JSON Lines."
            )
        return "".join([line for _, line in self.lines()])

    def _decode(self) -> Iterator[tuple[int, str]]:
        number = 0
        try:
            while line := self._file.readline(MAX_HELD + 1):
                number += 1
                if number == 1 and line.count("\0") > len(line) // 4:
                    raise NotText(
                        f"{self.at(number)}: found many zero bytes, so this is a binary or UTF-16 "
                        "file. Save it as UTF-8 text."
                    )
                if len(line) > MAX_HELD:
                    raise InputError(f"{self.at(number)} is longer than {MAX_HELD:,} characters.")
                yield number, line
        except UnicodeDecodeError as error:
            number += 1 + error.object.count(b"\n", 0, error.start)
            raise NotText(
                f"{self.at(number)}: byte 0x{error.object[error.start]:02x} is not UTF-8. "
                "Unpack the file if it is compressed, or save it with the UTF-8 encoding."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from error


@contextmanager
def opened(path: Path | None, root: Path | None = None) -> Iterator[Source]:
    """Open the file `path`, or standard input for None."""
    if path is None and not hasattr(sys.stdin, "buffer"):
        yield Source(sys.stdin or io.StringIO(), None)
        return
    try:
        binary = path.open("rb") if path else sys.stdin.buffer
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    file = io.TextIOWrapper(binary, encoding="utf-8-sig", newline="")
    try:
        yield Source(file, path, root)
    finally:
        if path:
            file.close()
        elif not file.closed:
            file.detach()  # standard input stays open for its owner
