"""Trees to entities, in core ops. `extract` and the export both run this."""

from typing import TYPE_CHECKING

import tensorflow as tf

from tfjoint.models.confidence import calibrated
from tfjoint.models.flat import indices_of, take
from tfjoint.models.pipeline import Answer, Entities, Pipeline, Relations
from tfjoint.models.tree import links as linking
from tfjoint.models.tree.decoding import decode
from tfjoint.models.tree.features import TreeFeatures
from tfjoint.models.windows import concatenated

if TYPE_CHECKING:
    from tfjoint.models.tree.model import TreeExtractor

# Whole sentences of about this many nodes go through the network at once, which bounds memory.
NODES_AT_ONCE = 8192


class TreePipeline(Pipeline):
    model: "TreeExtractor"
    features: TreeFeatures

    def answer(
        self,
        words: tf.Tensor,
        labels: tf.Tensor,
        links: tf.Tensor,
        places: tf.Tensor,
        errors: tf.Tensor,
    ) -> Answer:
        """For one sound forest. `places` holds each token's row, start and end."""
        nodes, types, scores = self._find_in_pieces(words, labels, links)
        scores = calibrated(scores, self.model.calibration[0])
        found = linking.columns(take(links, nodes))
        rows, starts, _ = tf.unstack(take(places, found.first), axis=1)
        entities = Entities(rows, starts, take(places[:, 2], found.last), types, scores)
        nothing = tf.zeros([0], tf.int32)
        return Answer(
            entities, Relations(nothing, nothing, nothing, nothing, tf.zeros([0])), errors
        )

    def _find_in_pieces(self, words: tf.Tensor, labels: tf.Tensor, links: tf.Tensor) -> list:
        roots = indices_of(linking.is_root(linking.columns(links)))
        pieces = roots // NODES_AT_ONCE
        cuts = take(roots, tf.searchsorted(pieces, tf.unique(pieces)[0]))
        token_cuts = tf.concat([take(links[:, 0], cuts), [tf.size(words)]], axis=0)
        node_cuts = tf.concat([cuts, [tf.size(labels)]], axis=0)

        def find(piece: tf.Tensor) -> list[tf.Tensor]:
            tokens = slice(token_cuts[piece], token_cuts[piece + 1])
            nodes = slice(node_cuts[piece], node_cuts[piece + 1])
            own = linking.columns(linking.moved(links[nodes], -tokens.start, -nodes.start))
            trees = self.features.trees(words[tokens], labels[nodes], own)
            chosen, classes, scores = decode(self.model.network(trees), own, self.schema.nested)
            return [chosen + nodes.start, classes - 1, scores]

        return concatenated(find, tf.size(cuts), [tf.int32, tf.int32, tf.float32])
