"""An audit of annotations before training. It never loads TensorFlow."""

from tfjoint.audit.checking import check
from tfjoint.audit.report import Report

__all__ = ["Report", "check"]
