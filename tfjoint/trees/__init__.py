"""Parse trees as the `li2017` preset sees them. Nothing here imports TensorFlow or NumPy."""

from tfjoint.trees.forest import Forest, TreeForm, forest_of
from tfjoint.trees.from_spacy import parse_with_spacy

__all__ = ["Forest", "TreeForm", "forest_of", "parse_with_spacy"]
