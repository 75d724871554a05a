"""The training recipes behind `tfjoint train` and `tfjoint distill`."""

from tfjoint.training.distillation import distill
from tfjoint.training.recipe import train

__all__ = ["distill", "train"]
