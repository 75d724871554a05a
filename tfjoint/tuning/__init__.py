"""Searching for settings with keras-tuner. `tfjoint.tune` is the way in."""

METHODS = ("bayesian", "hyperband", "random")
DEFAULT_TRIALS = 20
