"""The training recipe behind `tfjoint train`."""

from tfjoint.training.recipe import train

__all__ = ["train"]
