"""Settings files."""

from pathlib import Path
from typing import Any

import tomli

from tfjoint.errors import InputError
from tfjoint.files import PathLike


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomli.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a TOML file in UTF-8 ({error}).") from error
