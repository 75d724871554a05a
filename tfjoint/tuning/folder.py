"""The folder of a search, and the checks that keep two searches from mixing in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from tfjoint.errors import InputError
from tfjoint.files import PathLike, replacing, require_writable

FORMAT = 1
SETTINGS = "fixed and default settings"


class Folder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.identity = self.path / "search.json"
        self.state = self.path / "oracle.json"
        self.trials = self.path / "trials"
        self.best_model = self.path / "best.keras"
        self.best_settings = self.path / "best.toml"
        self.table = self.path / "trials.csv"
        self.plot = self.path / "trials.png"

    def weights(self, trial_id: str) -> Path:
        """The prefix of a TensorFlow checkpoint."""
        return self.trials / str(int(trial_id)) / "weights"

    def failure(self, trial_id: str) -> Path:
        """One line that says why, then the traceback if there is one."""
        return self.weights(trial_id).with_name("failure.txt")

    @contextmanager
    def claim(self, fingerprint: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for one search: a new one, or the same one as before."""
        require_writable(self.identity)
        lock = filelock.FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"Another search is running in {self.path}.") from None
        try:
            if not self.identity.exists():
                self._require_unused()
                write_json(self.identity, {"format": FORMAT, **fingerprint})
            self.require_same(fingerprint)
            yield
        finally:
            lock.release()

    def stored_settings(self) -> dict[str, Any] | None:
        settings = read_json(self.identity).get(SETTINGS) if self.identity.is_file() else None
        return settings if isinstance(settings, dict) else None

    def require_same(self, fingerprint: dict[str, Any]) -> None:
        stored, wanted = read_json(self.identity), json.loads(json.dumps(fingerprint))
        if stored.get("format") != FORMAT:
            raise InputError(
                f"{self.path} holds a search in format {stored.get('format')!r}, and this release "
                f"reads format {FORMAT}. Use the release that began it, or another folder (--out)."
            )
        changes = [
            name + _detail(stored.get(name), value)
            for name, value in wanted.items()
            if stored.get(name) != value
        ]
        if changes:
            raise InputError(
                f"{self.path} holds a search that differs in: {'; '.join(changes)}. It was left as "
                "it is. Give another folder (--out), or resume it with its own data and options."
            )

    def _require_unused(self) -> None:
        ours = self.state, self.trials, self.best_model, self.best_settings, self.table, self.plot
        if taken := [path.name for path in ours if path.exists()]:
            raise InputError(
                f"{self.path} has no {self.identity.name}, but a search would overwrite its "
                f"{', '.join(taken)}. Give another folder (--out)."
            )


def _detail(before: Any, now: Any) -> str:
    if isinstance(before, dict) and isinstance(now, dict):
        return f" ({', '.join(name for name in before | now if before.get(name) != now.get(name))})"
    is_digest = isinstance(now, str) and len(now) == 64
    return "" if is_digest else f" ({before} then, {now} now)"


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as staged:
        staged.write_text(json.dumps(content, indent=1), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())}
    except (ValueError, TypeError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0][:200]
    return InputError(f"{path} is damaged ({cause}). Search again in another folder (--out).")
