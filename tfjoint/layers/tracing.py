import inspect
from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf

Method = TypeVar("Method", bound=Callable)


def without_autograph(method: Method) -> Method:
    """For code that never branches on a tensor. Converting it would add seconds to every start."""
    wrapper = tf.autograph.experimental.do_not_convert(method)
    wrapper.__signature__ = inspect.signature(method)  # Keras looks for `training` and `mask`
    return wrapper
