from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from tfjoint.models.settings import Settings, Share, Size, VectorSettings

_SIZES = {"context_filters": 500, "entity_filters": 100, "relation_hidden": 100}
# Table 4 of the paper departs from those for two of its six models.
_OTHER_SIZES = {
    (1, "crf"): {"context_filters": 200, "entity_filters": 50},
    (2, "crf"): {"relation_hidden": 200},
}


class AdelSettings(VectorSettings):
    """`docs/adel2017.md` describes them."""

    prepared_from = ("vectors", "vector_size", "own_tokens")
    training_only = Settings.training_only | {"relation_rate", "l2", "halving", "negatives_kept"}

    setup: Annotated[int, Field(ge=1, le=3)] = 3
    output: Literal["crf", "softmax"] = "crf"
    own_tokens: bool = False
    vector_size: Size = 50
    characters: bool = False
    character_kernels: Annotated[int, Field(ge=1, le=256)] = 16
    context_filters: Size = _SIZES["context_filters"]
    entity_filters: Size = _SIZES["entity_filters"]
    relation_hidden: Size = _SIZES["relation_hidden"]
    entity_hidden: Size = 50
    k: Annotated[int, Field(ge=1, le=5)] = 3

    learning_rate: Annotated[float, Field(gt=0)] = 0.1
    relation_rate: Annotated[float, Field(gt=0, le=100)] = 12.0
    batch_tokens: Annotated[int, Field(ge=1, le=20_000)] = 64
    negatives_kept: Annotated[float, Field(gt=0, le=1)] = 0.1

    # Here the paper and its code disagree. The defaults are the paper's.
    l2: Share = 1e-3
    head_labels: Literal["all", "own"] = "all"
    halving: Literal["drop", "no_best"] = "drop"

    @property
    def default_epochs(self) -> int:
        return 20

    @model_validator(mode="before")
    @classmethod
    def _with_the_defaults_of_the_setup(cls, values: dict[str, Any]) -> dict[str, Any]:
        model = values.get("setup"), values.get("output", "crf")
        sizes = next((sizes for key, sizes in _OTHER_SIZES.items() if key == model), {})
        # Related pairs are about ten times as common in setup 1.
        return sizes | ({"relation_rate": 3.0} if model[0] == 1 else {}) | values
