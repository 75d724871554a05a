"""The layers that find and relate spans."""

import tensorflow as tf

from tfjoint.layers import KMaxPooling, LinearChainCRF
from tfjoint.models.flat import Pairs, Passages, Spans, Text
from tfjoint.models.span import mentions
from tfjoint.models.span.encoder import ContextEncoder
from tfjoint.models.span.pairs import MentionContexts, PairScorer
from tfjoint.models.span.settings import HeadSettings
from tfjoint.models.spec import Spec
from tfjoint.models.word_layers import PieceVectors, spelling_layer


class Network:
    """Its methods only call layers, so they take symbolic and real tensors alike."""

    def __init__(self, spec: Spec) -> None:
        schema, settings = spec.schema, spec.settings
        assert isinstance(settings, HeadSettings)
        self.spelling = spelling_layer(spec, settings.character_kernels)
        self.encoder = ContextEncoder(settings, name="encoder")
        self.proposer = mentions.SpanProposer(schema, name="span_proposer")
        self.span_scorer = mentions.SpanScorer(settings, schema, name="span_scorer")
        if schema.relation_types:
            self.contexts = MentionContexts(settings, schema, name="mention_contexts")
            self.pooling = KMaxPooling(settings.k, name="context_pooling")
            self.pair_scorer = PairScorer(settings, schema, name="pair_scorer")
            self.crf = LinearChainCRF(name="crf")

    @property
    def radius(self) -> int:
        """How many tokens away the text can still change a token's vector."""
        return self.encoder.convolutions.radius

    def encode(self, text: Text) -> tf.Tensor:
        raise NotImplementedError

    def relate(
        self, states: tf.Tensor, passages: Passages, found: Spans
    ) -> tuple[Pairs, tf.Tensor]:
        states, contexts, real = self.contexts(states, passages, found)
        return self.pair_scorer(states, self.pooling(contexts, mask=real), passages, found)


class VectorNetwork(Network):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        vocabulary = spec.vocabulary
        self.vectors = PieceVectors(vocabulary, name="vectors") if vocabulary.keys else None

    def encode(self, text: Text) -> tf.Tensor:
        features = [self.spelling(text.characters)]
        if self.vectors:
            features.append(self.vectors(text.pieces))
        return self.encoder(features, text.words, text.passages)
