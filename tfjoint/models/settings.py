"""What users may choose about a model, with the defaults."""

import difflib
import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tfjoint.errors import InputError

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"

Size = Annotated[int, Field(ge=1, le=2048)]
Share = Annotated[float, Field(ge=0, lt=1)]


def as_source(value: Any) -> Any:
    if value is None:
        return "none"
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Source = Annotated[str, BeforeValidator(as_source)]


class Settings(BaseModel):
    """The settings that every preset has. `docs/training.md` describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    # These shape training but not the weights, so they may change when training goes on.
    training_only: ClassVar[frozenset[str]] = frozenset({"seed", "learning_rate", "batch_tokens"})
    # `Extractor.prepare` reads only these, so models that agree on them can share its work.
    prepared_from: ClassVar[tuple[str, ...]] = ()
    # Settings newer than the first release, with the value that does what was done without them.
    before_added: ClassVar[Mapping[str, Any]] = {}

    seed: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    learning_rate: Annotated[float, Field(gt=0)] = 2e-3
    batch_tokens: Annotated[int, Field(ge=1, le=1_000_000)] = 384

    @property
    def default_epochs(self) -> int:
        return 30

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Settings":
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] != "extra_forbidden":
                raise InputError(f"Setting {name} = {values[name]!r}: {problem['msg']}.") from None
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            known = ", ".join(cls.model_fields)
            raise InputError(f"There is no setting {name!r}.{hint} Known: {known}.") from None


class VectorSettings(Settings):
    """Of a preset that starts from a table of word vectors."""

    prepared_from: ClassVar[tuple[str, ...]] = ("vectors",)

    vectors: Source = DEFAULT_VECTORS
