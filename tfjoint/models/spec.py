"""Everything but the weights that is needed to rebuild a model."""

from dataclasses import dataclass, field
from typing import Any

from tfjoint.models.settings import Settings
from tfjoint.schema import Schema


@dataclass(frozen=True)
class Vocabulary:
    """The rows of a table of pretrained vectors.

    Attributes:
        keys: a key that begins a word begins with a space; any other continues a word.
        size: the length of each vector.
        in_pieces: a word without a row of its own is split into pieces that have one.
        uncased: the keys have neither capitals nor accents.
    """

    keys: tuple[str, ...] = ()
    size: int = 0
    in_pieces: bool = False
    uncased: bool = False


@dataclass(frozen=True)
class Spec:
    """`extras` is JSON that only one preset needs; that preset checks it when it is built."""

    settings: Settings
    schema: Schema
    alphabet: str
    vocabulary: Vocabulary
    extras: dict[str, Any] = field(default_factory=dict)
