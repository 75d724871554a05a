"""Running a model over any amount of text in bounded memory, with the answer of a single pass."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfjoint.models.flat import (
    Found,
    Passages,
    Spans,
    indices_of,
    look_up,
    span_ends,
    span_keys,
    take,
)

# Small enough for a window's tensors to stay in the processor's cache.
CORE_TOKENS = 3072

Annotate = Callable[[slice, Passages, Spans | None], Found]


def annotate_in_windows(
    annotate: Annotate,
    passages: Passages,
    given: Spans | None,
    radius: int,
    core_tokens: int | None = None,
) -> Found:
    """Each window answers for its core, and reads `radius` tokens of the same passages around."""
    core, count = max(core_tokens or CORE_TOKENS, 4 * radius), tf.size(passages.first)

    def answer(number: tf.Tensor) -> list[tf.Tensor]:
        core_start = number * core
        core_stop = tf.minimum(core_start + core, count)
        start = tf.maximum(core_start - radius, passages.first[core_start])
        stop = tf.minimum(core_stop + radius, passages.last[core_stop - 1] + 1)
        last = stop - start - 1
        inside = Passages(
            tf.maximum(passages.first[start:stop] - start, 0),
            tf.minimum(passages.last[start:stop] - start, last),
        )
        spans = None
        if given is not None:
            spans = take(given, indices_of((given.first >= start) & (given.first < stop)))
            spans = Spans(spans.first - start, spans.last - start, spans.type)
        found = annotate(
            slice(start, stop), inside, spans and spans._replace(last=tf.minimum(spans.last, last))
        )
        first = found.spans.first + start
        keys = span_keys(first, (spans or found.spans).last + start)
        owned = (first >= core_start) & (first < core_stop)
        entities = keys, found.spans.type, found.span_scores
        links = take(keys, found.left), take(keys, found.right), found.classes, found.link_scores
        return [
            *take(entities, indices_of(owned)),
            *take(links, indices_of(take(owned, found.left))),
        ]

    kinds = [tf.int64, tf.int32, tf.float32, tf.int64, tf.int64, tf.int32, tf.float32]
    keys, types, scores, *links = concatenated(answer, (count + core - 1) // core, kinds)
    # Rounding can make two windows disagree about a span right at the threshold.
    (left, _), (right, present) = look_up(keys, links[0]), look_up(keys, links[1])
    spans = Spans(*span_ends(keys), types)
    return Found(spans, scores, *take((left, right, *links[2:]), indices_of(present)))


def concatenated(
    answer: Callable[[tf.Tensor], list[tf.Tensor]], count: tf.Tensor, kinds: list[tf.DType]
) -> list[tf.Tensor]:
    """The columns that `answer` gives for each number below `count`, one after another."""

    def add(number: tf.Tensor, arrays: list[Any]) -> tuple[tf.Tensor, list[Any]]:
        parts = zip(arrays, answer(number), strict=True)
        return number + 1, [array.write(number, part) for array, part in parts]

    arrays = [
        tf.TensorArray(kind, count, infer_shape=False, element_shape=[None]) for kind in kinds
    ]
    # This keeps the loop one op. Lowered to switches, it would walk its whole body again to exit.
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        _, arrays = tf.while_loop(lambda number, _: number < count, add, (0, arrays))
    return [array.concat() for array in arrays]
