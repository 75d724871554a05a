from typing import Annotated

from pydantic import Field

from tfjoint.models.settings import Settings, Share, Size

Depth = Annotated[int, Field(ge=1, le=8)]


class SpanSettings(Settings):
    training_only = Settings.training_only | {"dropout", "input_dropout", "word_dropout"}

    character_kernels: Annotated[int, Field(ge=1, le=256)] = 32
    context_filters: Size = 128
    context_layers: Depth = 4
    entity_hidden: Size = 128
    entity_filters: Size = 32
    k: Annotated[int, Field(ge=1, le=5)] = 2
    relation_layers: Depth = 2
    relation_hidden: Size = 128
    dropout: Share = 0.1
    input_dropout: Share = 0.3
    word_dropout: Share = 0.1
