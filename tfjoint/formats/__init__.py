"""Readers and writers for annotation formats. Nothing here imports TensorFlow or NumPy."""

from tfjoint.formats.reading import FORMATS, read, stream
from tfjoint.formats.writing import WRITERS, write

__all__ = ["FORMATS", "WRITERS", "read", "stream", "write"]
