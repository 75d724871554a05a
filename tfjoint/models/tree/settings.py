from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from tfjoint.models.settings import Settings, Share, Size, VectorSettings, as_source
from tfjoint.trees import TreeForm


def _paths(value: Any) -> Any:
    return (
        list(map(as_source, value)) if isinstance(value, list | tuple) else as_source(value or None)
    )


class TreeSettings(VectorSettings):
    """`docs/li2017.md` describes them."""

    training_only = Settings.training_only | {
        "dropout",
        "input_dropout",
        "label_dropout",
        "word_dropout",
        "input_masks",
        "epsilon",
        "clip_norm",
        "schedule",
        "patience",
    }
    prepared_from = ("vectors", "lexicons")

    binarize: bool = TreeForm.binarize
    pyramid: bool = TreeForm.pyramid
    lexicons: Annotated[str | list[str], BeforeValidator(_paths)] = "none"

    word_size: Size = 100
    characters: bool = True
    character_size: Annotated[int, Field(ge=0, le=256)] = 16
    character_kernels: Annotated[int, Field(ge=1, le=256)] = 20
    character_height: Annotated[int, Field(ge=1, le=5)] = 3

    directions: Literal["both", "up", "down"] = "both"
    hidden_size: Size = 96
    hidden_layers: Annotated[int, Field(ge=1, le=8)] = 3
    random_biases: bool = False

    dropout: Share = 0.2
    input_dropout: Share = 0.2
    label_dropout: Share = 0.05
    word_dropout: Share = 0.1
    input_masks: Literal["word", "node"] = "word"

    learning_rate: Annotated[float, Field(gt=0)] = 2e-3
    batch_tokens: Annotated[int, Field(ge=1, le=1_000_000)] = 640
    epsilon: Annotated[float, Field(gt=0)] = 1e-7
    clip_norm: Annotated[float, Field(ge=0)] = 100.0
    schedule: Literal["cosine", "constant"] = "cosine"
    patience: Annotated[int, Field(ge=0)] = 0

    @property
    def default_epochs(self) -> int:
        return 12

    @property
    def form(self) -> TreeForm:
        return TreeForm(self.binarize, self.pyramid)
