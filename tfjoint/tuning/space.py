"""Search spaces: files of settings in which a list or a range stands for values to try."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfjoint.errors import InputError

_BUNDLED = Path(__file__).with_name("spaces")
_MAX_STEPS = 1000
_RANGE_EXAMPLE = "{ min = 32, max = 256, step = 32 } or { min = 1e-4, max = 1e-2, log = true }"


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def draw(self, hp: Any, name: str, default: Any) -> Any:
        value = hp.Choice(name, list(self.values), default=default if default in self else None)
        # keras-tuner turns booleans into numbers.
        return self.values[self.values.index(value)] if value in self else value


@dataclass(frozen=True)
class Range:
    """Both ends are included."""

    min: float
    max: float
    log: bool = False

    def __contains__(self, value: Any) -> bool:
        return self.min <= value <= self.max

    def draw(self, hp: Any, name: str, default: Any) -> Any:
        declare = hp.Int if isinstance(self.min, int) else hp.Float
        sampling = "log" if self.log else "linear"
        start = default if default in self else None
        value = declare(name, self.min, self.max, sampling=sampling, default=start)
        if value == default:
            return default
        short = value if isinstance(value, int) else float(f"{value:.3g}")  # people read these
        return min(max(short, self.min), self.max)


@dataclass(frozen=True)
class Space:
    """`defaults` holds every setting as it is without a search; `searched`, those that vary."""

    defaults: dict[str, Any]
    searched: dict[str, Choices | Range]

    def draw(self, hp: Any) -> dict[str, Any]:
        """Declare the space in keras-tuner's `hp`, and return the settings that `hp` holds."""
        return self.defaults | {
            name: values.draw(hp, name, self.defaults[name])
            for name, values in self.searched.items()
        }

    def holds_defaults(self) -> bool:
        return all(self.defaults[name] in values for name, values in self.searched.items())


def bundled_space(preset: str) -> Path:
    path = _BUNDLED / f"{preset}.toml"
    if not path.is_file():
        raise InputError(f"The preset {preset!r} comes with no search space. Give one (--space).")
    return path


def parse_space(
    entries: Mapping[str, Any], resolve: Callable[[dict[str, Any]], dict[str, Any]]
) -> Space:
    """`resolve` checks some settings and returns them with the defaults of the rest."""
    fixed = {name: v for name, v in entries.items() if not isinstance(v, list | tuple | Mapping)}
    defaults = resolve(fixed)
    searched = {
        name: _dimension(name, entry, lambda value, name=name: resolve(fixed | {name: value})[name])  # type: ignore[misc]
        for name, entry in entries.items()
        if name not in fixed
    }
    if not searched:
        raise InputError(
            "Nothing to search: every setting has one value. Give one a list, such as [1, 2, 3], "
            f"or a range, such as {_RANGE_EXAMPLE}."
        )
    return Space(defaults, searched)


def _dimension(name: str, entry: Any, check: Callable[[Any], Any]) -> Choices | Range:
    if not isinstance(entry, Mapping):
        if not entry:
            raise InputError(f"{name} = [] is empty. List the values to try, or leave it out.")
        return Choices(tuple(dict.fromkeys(map(check, entry))))
    if not {"min", "max"} <= entry.keys() <= {"min", "max", "step", "log"}:
        raise InputError(
            f"{name} has the keys {', '.join(map(str, entry)) or '(none)'}, so it is not a range "
            f"such as {_RANGE_EXAMPLE}. Settings stand at the top of the file, under no heading."
        )
    low, high, log = check(entry["min"]), check(entry["max"]), entry.get("log", False)
    if type(low) not in (int, float):
        raise InputError(f"{name} is not a number, so it has no range. List the values to try.")
    if low > high:
        raise InputError(f"The range of {name} is empty: min = {low} is above max = {high}.")
    if not isinstance(log, bool):
        raise InputError(f"In the range of {name}, log must be true or false, not {log!r}.")
    if log and (low <= 0 or "step" in entry):
        raise InputError(f"With log = true, the range of {name} needs min above 0, and no step.")
    if "step" in entry:
        return Choices(tuple(map(check, _steps(name, low, high, entry["step"]))))
    return Range(low, high, log) if low < high else Choices((low,))


def _steps(name: str, low: float, high: float, step: Any) -> list[float]:
    """Listed here, since keras-tuner's own steps lose the upper end to rounding."""
    if type(step) not in (int, type(low)) or not 0 < step < math.inf:
        kind = "whole number" if isinstance(low, int) else "number"
        raise InputError(f"The step of {name} must be a {kind} above 0, not {step!r}.")
    count = (high - low) / step + 1e-9
    if count > _MAX_STEPS:
        raise InputError(f"The range of {name} has over {_MAX_STEPS:,} steps. Leave out `step`.")
    return [round(low + n * step, 12) for n in range(int(count) + 1)]
