"""Keras layers that know nothing of documents, for use in any model."""

from tfjoint.layers.char_cnn_highway import CharCNNHighway
from tfjoint.layers.k_max_pooling import KMaxPooling
from tfjoint.layers.linear_chain_crf import LinearChainCRF
from tfjoint.layers.tree_recursion import TreeRecursion

__all__ = ["CharCNNHighway", "KMaxPooling", "LinearChainCRF", "TreeRecursion"]
