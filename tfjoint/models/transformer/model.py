"""The `transformer` preset. Only the way from words to token vectors differs from `cnn`."""

from typing import Any

import tensorflow as tf
from tensorflow import keras

from tfjoint.alignment import align_all
from tfjoint.documents import Document
from tfjoint.models.flat import Text
from tfjoint.models.span.model import SpanExtractor
from tfjoint.models.span.network import Network
from tfjoint.models.spec import Spec
from tfjoint.models.start import Pretrained, Start, learn_start
from tfjoint.models.transformer.architecture import Architecture
from tfjoint.models.transformer.bert import Bert
from tfjoint.models.transformer.checkpoint import read_checkpoint
from tfjoint.models.transformer.optimizer import TwoRateAdam
from tfjoint.models.transformer.pieces import WordPieces
from tfjoint.models.transformer.sequences import Sequencer, TokenMeans
from tfjoint.models.transformer.settings import TransformerSettings
from tfjoint.models.words import WordFeatures
from tfjoint.notes import Notes

# Wider encoders need lower rates. This gives 1.3e-4 for MiniLM and 6.5e-5 for BERT-base.
_RATE_TIMES_SIZE = 0.05


class _BertNetwork(Network):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        assert isinstance(spec.settings, TransformerSettings)
        architecture, rows = Architecture(**spec.extras), len(spec.vocabulary.keys)
        if max(architecture.opening, architecture.closing, architecture.unknown) >= rows:
            raise ValueError("the special pieces are not in the vocabulary")
        self.sequencer = Sequencer(architecture, name="sequencer")
        self.bert = Bert(architecture, rows, spec.settings.encoder_dropout, name="bert")
        self.means = TokenMeans(name="token_means")

    @property
    def radius(self) -> int:
        return super().radius + self.sequencer.room

    def encode(self, text: Text) -> tf.Tensor:
        rows, lengths, tokens = self.sequencer(text)
        spelling = self.spelling(text.characters)
        features = self.means(self.bert(rows, lengths), tokens, spelling, text.words)
        return self.encoder(features, None, text.passages)


def _read_encoder(source: str, _: set[str]) -> Pretrained:
    architecture, vocabulary, weights = read_checkpoint(source)
    return Pretrained(vocabulary, architecture.model_dump(), {"bert": weights})


class TransformerExtractor(SpanExtractor):
    preset = "transformer"
    settings_class = TransformerSettings
    network_class = _BertNetwork

    @classmethod
    def prepare(cls, documents: list[Document], settings: Any, base: Spec | None) -> Start:
        return learn_start(align_all(documents, Notes()), settings, base, "encoder", _read_encoder)

    def word_features(self) -> WordFeatures:
        spec = self.spec
        return WordPieces(spec.alphabet, spec.vocabulary, Architecture(**spec.extras))

    def own_optimizer(self) -> keras.optimizers.legacy.Optimizer:
        settings = self.spec.settings
        assert isinstance(settings, TransformerSettings)
        rate = settings.encoder_rate
        if rate == "auto":
            rate = _RATE_TIMES_SIZE / self.spec.vocabulary.size
        share = rate / settings.learning_rate
        return TwoRateAdam(settings.learning_rate, "bert", share, global_clipnorm=5.0)
