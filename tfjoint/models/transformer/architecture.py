"""The facts about an encoder that a saved model keeps, so that it needs the Hub only once."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_PARAMETERS = 1_500_000_000

Row = Annotated[int, Field(ge=0)]


class Architecture(BaseModel):
    """`opening`, `closing` and `unknown` are the rows of [CLS], [SEP] and [UNK]."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    layers: Annotated[int, Field(ge=1, le=64)]
    size: Annotated[int, Field(ge=1, le=4096)]
    heads: Annotated[int, Field(ge=1, le=128)]
    inner_size: Annotated[int, Field(ge=1, le=16384)]
    positions: Annotated[int, Field(ge=16, le=512)]
    epsilon: Annotated[float, Field(gt=0)]
    opening: Row
    closing: Row
    unknown: Row
    lowercase: bool
    strip_accents: bool

    @model_validator(mode="after")
    def _fits(self) -> "Architecture":
        if self.size % self.heads:
            raise ValueError(f"{self.heads} heads do not divide a size of {self.size}")
        if self.layers * self.size * (4 * self.size + 2 * self.inner_size) > MAX_PARAMETERS:
            raise ValueError(f"the limit is {MAX_PARAMETERS:,} parameters")
        return self
