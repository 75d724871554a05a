from typing import Annotated, Literal

from pydantic import Field

from tfjoint.models.settings import Share, Size, Source
from tfjoint.models.span.settings import Depth, HeadSettings

DEFAULT_ENCODER = "google-bert/bert-base-cased"


class TransformerSettings(HeadSettings):
    training_only = HeadSettings.training_only | {"encoder_rate", "encoder_dropout"}
    prepared_from = ("encoder",)
    epoch_tokens = 25_000

    encoder: Source = DEFAULT_ENCODER
    encoder_rate: Annotated[float, Field(gt=0)] | Literal["auto"] = "auto"
    encoder_dropout: Share = 0.1

    swap_entities: Share = 0.25
    join_sentences: Share = 0.1
    character_kernels: Annotated[int, Field(ge=1, le=256)] = 16
    context_filters: Size = 256
    context_layers: Depth = 1
    entity_hidden: Size = 256
    relation_layers: Depth = 1
    relation_hidden: Size = 256
    input_dropout: Share = 0.1
    word_dropout: Share = 0.0
    learning_rate: Annotated[float, Field(gt=0)] = 1e-3
    batch_tokens: Annotated[int, Field(ge=1, le=1_000_000)] = 320

    @property
    def default_epochs(self) -> int:
        return 12
