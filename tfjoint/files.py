"""Writing files so that a crash never leaves half of one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfjoint.errors import InputError

PathLike = str | os.PathLike[str]


def require_writable(path: PathLike) -> None:
    """Fail now, rather than after the work, if the file `path` cannot be written."""
    if os.fspath(path).endswith(os.sep):
        raise InputError(f"Cannot write {path}: it names a folder. Give a file name.")
    with _staging_folder(Path(path)):
        pass


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces the file `path` once the block has succeeded."""
    target = Path(path)
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # a pipe or device is written to, never replaced
        return
    target = target.resolve()
    with _staging_folder(target) as folder:
        staged = Path(folder, target.name)
        yield staged
        if target.exists():
            staged.chmod(target.stat().st_mode)
        staged.replace(target)


def _staging_folder(target: Path) -> tempfile.TemporaryDirectory[str]:
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Give a file name.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=".tfjoint-", dir=target.parent)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror} ({target.parent}).") from error
