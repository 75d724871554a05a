"""Moving trained weights into a model that has more labels or characters."""

import numpy as np
from tensorflow import keras

from tfjoint.layers import CharCNNHighway, LinearChainCRF

_WORD_MARKS = 2  # the start and end symbols, which follow the alphabet
_UNLIKELY = -5.0


def carry_over(old: keras.Model, new: keras.Model) -> None:
    """Old labels and characters keep their numbers; new labels start out unlikely."""
    layers = {layer.name: layer for layer in new.layers}
    for layer in old.layers:
        grown = layers[layer.name].get_weights()
        for source, target in zip(layer.get_weights(), grown, strict=True):
            axes = []
            for before, after in zip(source.shape, target.shape, strict=True):
                places = np.arange(before)
                if isinstance(layer, CharCNNHighway):
                    places[-_WORD_MARKS:] += after - before
                elif isinstance(layer, LinearChainCRF):
                    types = len(old.spec.schema.entity_types)
                    places[types:] += len(new.spec.schema.entity_types) - types
                axes.append(places)
            if source.shape[-1] < target.shape[-1] and not isinstance(layer, LinearChainCRF):
                target[...] = _UNLIKELY if target.ndim == 1 else 0  # a layer that scores labels
            target[np.ix_(*axes)] = source
        layers[layer.name].set_weights(grown)
    new.threshold.assign(old.threshold)
    new.calibration.assign(old.calibration)
