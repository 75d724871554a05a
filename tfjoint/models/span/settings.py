from typing import Annotated, ClassVar

from pydantic import Field

from tfjoint.models.settings import Settings, Share, Size, VectorSettings

Depth = Annotated[int, Field(ge=1, le=8)]


class HeadSettings(Settings):
    """Of the layers that find and relate spans, whatever gives them their token vectors."""

    training_only = Settings.training_only | {
        "swap_entities",
        "join_sentences",
        "unrelated_parts",
        "dropout",
        "input_dropout",
        "word_dropout",
    }
    before_added = {"unrelated_parts": 0.0}  # noqa: RUF012
    # A small corpus is gone through several times an epoch, each time varied, up to this size.
    epoch_tokens: ClassVar[int] = 55_000

    swap_entities: Share = 0.5
    join_sentences: Share = 0.2
    unrelated_parts: Share = 0.3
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


class SpanSettings(HeadSettings, VectorSettings):
    prepared_from = VectorSettings.prepared_from
