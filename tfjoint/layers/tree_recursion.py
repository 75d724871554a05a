from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import keras

from tfjoint.layers.ancestors import sum_over_ancestors
from tfjoint.layers.tracing import without_autograph

_DIRECTIONS = {"both": ("up", "down"), "up": ("up",), "down": ("down",)}
_PART_LEVELS = 2
# States are computed at this scale, so that relu6 caps them at 6,144 at no extra cost.
_SCALE = 2.0**-10


class _Levels(NamedTuple):
    """A forest sorted by depth, in which a level needs only the one beside it.

    Attributes:
        order, places: the node in each sorted place, and the place of each node.
        parent_slots: for each level, where its nodes' parents stand within the level above.
        wholes: for each round, the places of the nodes made of parts, and those of their parts.
    """

    order: tf.Tensor
    places: tf.Tensor
    sizes: tf.Tensor
    parent_slots: tf.TensorArray
    wholes: list[tuple[tf.Tensor, tf.Tensor]]


@keras.saving.register_keras_serializable(package="tfjoint")
class TreeRecursion(keras.layers.Layer):
    """Stacked bottom-up and top-down recursion over trees (Li et al. 2017).

    For a node with the input `x`, `up = relu([x, sum of its children's up] W + b)` and
    `down = relu([x, its parent's down] V + c)`. In a stack, each direction's state replaces `x`
    in its next layer. The output is `up + down` of the last layer. States are capped at 6,144,
    so that a very deep tree cannot overflow. Masked nodes give zeros.

    All trees of a batch are computed together, one level at a time.

    Args:
        units: the size of each state.
        depth: the number of stacked layers.
        directions: "both", or "up" or "down" alone.
        dropout: the share of a state dropped on its way to other nodes and to the output.
        kernel_initializer: for each whole matrix `W` or `V`.
        bias_initializer: for `b` and `c`.

    Call arguments:
        inputs: `[batch, nodes, features]`, or `[nodes, features]` for one forest. For a forest
            it may be a list, whose items are joined into `x`. An item may be a pair
            `(table, rows)`, which stands for `table[rows]`, with zeros for row -1. Each row of
            a table is multiplied only once, however many nodes share it.
        parents: integers `[batch, nodes]` or `[nodes]`, in any order; -1 for roots and padding.
        parts: optional integers `[..., nodes, k]`, padded with -1. A node with parts sums them
            as if they were its children, but sends nothing down. It has no parent or children,
            and its parts' parts have no parts. These are the paper's pyramid nodes.

    Output shape: that of `parents`, followed by `units`.

    Example:
        >>> parents = tf.constant([[-1, 0, 0, 2, 2]])  # (a (b c))
        >>> TreeRecursion(units=8, depth=2)(tf.ones([1, 5, 3]), parents).shape
        TensorShape([1, 5, 8])
    """

    def __init__(
        self,
        units: int,
        depth: int = 1,
        directions: str = "both",
        dropout: float = 0.0,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for name, size in {"units": units, "depth": depth}.items():
            if size < 1:
                raise ValueError(f"`{name}` must be at least 1, not {size}.")
        if directions not in _DIRECTIONS:
            raise ValueError(f"`directions` must be 'both', 'up' or 'down', not {directions!r}.")
        if not 0 <= dropout < 1:
            raise ValueError(f"`dropout` must be at least 0 and below 1, not {dropout}.")
        self.units = units
        self.depth = depth
        self.directions = directions
        self.dropout = dropout
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.state_dropout = keras.layers.Dropout(dropout, dtype="float32")
        self.supports_masking = True

    def build(self, input_shape: Any) -> None:
        """`kernels` and `biases` go through the layers up, then through those down."""
        is_list = isinstance(input_shape, list) and not isinstance(input_shape[-1], int)
        items = input_shape if is_list else [tf.TensorShape(input_shape)]
        width = sum((item[0] if isinstance(item, tuple) else item)[-1] for item in items)
        self.width, self.kernels, self.biases = width, [], []
        for direction in _DIRECTIONS[self.directions]:
            for layer in range(self.depth):
                shape = [(self.units if layer else width) + self.units, self.units]
                name = f"{direction}_{layer}"
                self.kernels.append(self._weight(f"{name}_kernel", shape, self.kernel_initializer))
                self.biases.append(self._weight(f"{name}_bias", shape[1:], self.bias_initializer))
        self.built = True

    def get_build_config(self) -> dict[str, int] | None:
        return {"width": self.width} if self.built else None

    def build_from_config(self, config: dict[str, int]) -> None:
        self.build(tf.TensorShape([None, config["width"]]))

    def _weight(self, name: str, shape: list[int], initializer: Any) -> tf.Variable:
        # One initializer object would give every weight the same numbers.
        fresh = type(initializer).from_config(initializer.get_config())
        return self.add_weight(name, shape, initializer=fresh, experimental_autocast=False)

    @without_autograph
    def call(
        self,
        inputs: Any,
        parents: tf.Tensor,
        parts: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
        training: bool | None = None,
    ) -> tf.Tensor:
        parents = tf.cast(parents, tf.int32)
        parts = None if parts is None else tf.cast(parts, tf.int32)
        if parents.shape.rank == 1:
            items = inputs if isinstance(inputs, list) else [inputs]
            outputs = self._forest(items, parents, parts, training)
        else:
            rows, nodes = tf.unstack(tf.shape(parents))
            shift = (tf.range(rows) * nodes)[:, None]
            if mask is not None:
                parents = tf.where(mask, parents, -1)
            if parts is not None:
                parts = tf.where(parts < 0, -1, parts + shift[:, :, None])
                parts = tf.reshape(parts, [rows * nodes, tf.shape(parts)[2]])
            outputs = self._forest(
                [tf.reshape(inputs, [-1, inputs.shape[-1]])],
                tf.reshape(tf.where(parents < 0, -1, parents + shift), [-1]),
                parts,
                training,
            )
            outputs = tf.reshape(outputs, [rows, nodes, self.units])
        if tf.is_tensor(mask):
            outputs *= tf.cast(mask, outputs.dtype)[..., None]  # type: ignore[index]
        return tf.cast(outputs, self.compute_dtype)

    def _forest(
        self, inputs: list[Any], parents: tf.Tensor, parts: tf.Tensor | None, training: bool | None
    ) -> tf.Tensor:
        levels = _sort_into_levels(parents, parts)
        tables, rows = zip(*(_in_order(item, levels.order) for item in inputs), strict=True)
        weights = zip(self.kernels, self.biases, strict=True)
        outputs = []
        for direction in _DIRECTIONS[self.directions]:
            states = None
            for _ in range(self.depth):
                kernel, bias = next(weights)
                if states is None:
                    widths = [table.shape[-1] for table in tables]
                    *blocks, recurrent = tf.split(kernel, [*widths, self.units])
                    drive = tf.add_n(list(map(_product, tables, rows, blocks))) * _SCALE
                else:
                    own, recurrent = tf.split(kernel, 2)
                    drive = states @ own
                drive = tf.nn.bias_add(drive, bias * _SCALE)
                kept = None
                if self.dropout and training is not False:
                    kept = self.state_dropout(tf.ones_like(drive), training=training)
                sweep = _bottom_up if direction == "up" else _top_down
                states = sweep(drive, recurrent, kept, levels)
            outputs.append(states if kept is None else states * kept)
        return tf.gather(tf.add_n(outputs), levels.places) * (1 / _SCALE)

    def compute_output_shape(self, input_shape: Any) -> tf.TensorShape:
        if isinstance(input_shape, list):
            return tf.TensorShape([None, self.units])
        return tf.TensorShape(input_shape)[:-1].concatenate([self.units])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "depth": self.depth,
            "directions": self.directions,
            "dropout": self.dropout,
            "kernel_initializer": keras.initializers.serialize(self.kernel_initializer),
            "bias_initializer": keras.initializers.serialize(self.bias_initializer),
        }


def _sort_into_levels(parents: tf.Tensor, parts: tf.Tensor | None) -> _Levels:
    ones = tf.ones_like(parents)
    depths = sum_over_ancestors(ones, parents)
    sizes = tf.math.unsorted_segment_sum(ones, depths, tf.maximum(tf.reduce_max(depths), 0) + 1)
    order = tf.argsort(depths, stable=True)
    places = tf.math.invert_permutation(order)
    slots = places - tf.gather(tf.cumsum(sizes, exclusive=True), depths)
    parent_slots = tf.gather(slots, tf.gather(tf.maximum(parents, 0), order))
    wholes = []
    if parts is not None:
        waiting = tf.reduce_any(parts >= 0, axis=1)
        for _ in range(_PART_LEVELS):
            blocked = tf.reduce_any(tf.gather(tf.pad(waiting, [[1, 0]]), parts + 1), axis=1)
            ready = tf.where(waiting & ~blocked)
            own = tf.gather(tf.pad(places + 1, [[1, 0]]), tf.gather_nd(parts, ready) + 1) - 1
            wholes.append((tf.gather(places, ready), own))
            waiting &= blocked
    return _Levels(order, places, sizes, _by_level(parent_slots, sizes), wholes)


def _in_order(item: Any, order: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    if isinstance(item, tuple):
        return item[0], tf.gather(item[1], order)
    return item, order


def _product(table: tf.Tensor, rows: tf.Tensor, block: tf.Tensor) -> tf.Tensor:
    products = tf.cast(table @ tf.cast(block, table.dtype), tf.float32)
    return tf.gather(tf.pad(products, [[1, 0], [0, 0]]), rows + 1)


def _by_level(values: tf.Tensor, sizes: tf.Tensor) -> tf.TensorArray:
    """Slicing in the loop instead would make a gradient of the whole array at every level."""
    return _levels_like(values, sizes).split(values, sizes)


def _levels_like(values: tf.Tensor, sizes: tf.Tensor) -> tf.TensorArray:
    shape = [None, *values.shape[1:]]
    return tf.TensorArray(
        values.dtype, tf.size(sizes), clear_after_read=False, infer_shape=False, element_shape=shape
    )


def _bottom_up(
    drive: tf.Tensor, kernel: tf.Tensor, kept: tf.Tensor | None, levels: _Levels
) -> tf.Tensor:
    sizes, units = levels.sizes, drive.shape[1]
    drives = _by_level(drive, sizes)
    keeps = None if kept is None else _by_level(kept, sizes)
    shapes = tf.stack([sizes, tf.fill(tf.shape(sizes), units)], axis=1)

    def step(level: tf.Tensor, below: tf.Tensor, done: tf.TensorArray) -> tuple:
        """From the states of `level` to those of the level above."""
        sent = (below if keeps is None else below * keeps.read(level)) @ kernel
        above = level - 1
        sums = tf.scatter_nd(
            levels.parent_slots.read(level)[:, None], sent, tf.gather(shapes, above)
        )
        states = tf.nn.relu6(tf.add_n([drives.read(above), sums]))
        return above, states, done.write(above, states)

    states = _sweep(step, tf.size(sizes) - 1, 0, drives, _levels_like(drive, sizes))
    for wholes, parts in levels.wholes:
        sent = tf.pad(states if kept is None else states * kept, [[1, 0], [0, 0]])
        sums = tf.reduce_sum(tf.gather(sent, parts + 1), axis=1)
        own = tf.nn.relu6(tf.gather(drive, wholes[:, 0]) + sums @ kernel)
        states = tf.tensor_scatter_nd_update(states, wholes, own)
    return states


def _top_down(
    drive: tf.Tensor, kernel: tf.Tensor, kept: tf.Tensor | None, levels: _Levels
) -> tf.Tensor:
    drives = _by_level(drive, levels.sizes)
    keeps = None if kept is None else _by_level(kept, levels.sizes)

    def step(level: tf.Tensor, above: tf.Tensor, done: tf.TensorArray) -> tuple:
        """From the states of `level` to those of the level below."""
        below = level + 1
        sent = above if keeps is None else above * keeps.read(level)
        received = tf.gather(sent, levels.parent_slots.read(below)) @ kernel
        states = tf.nn.relu6(tf.add_n([drives.read(below), received]))
        return below, states, done.write(below, states)

    last = tf.size(levels.sizes) - 1
    return _sweep(step, tf.constant(0), last, drives, _levels_like(drive, levels.sizes))


def _sweep(
    step: Any, first: tf.Tensor, last: tf.Tensor | int, drives: tf.TensorArray, done: tf.TensorArray
) -> tf.Tensor:
    """The states of all levels. Nothing flows into the `first`."""
    states = tf.nn.relu6(drives.read(first))
    _, _, done = tf.while_loop(
        lambda level, *_: level != last,
        step,
        (first, states, done.write(first, states)),
        shape_invariants=(
            first.shape,
            tf.TensorShape([None, states.shape[1]]),
            tf.TensorShape(None),
        ),
    )
    return tf.ensure_shape(done.concat(), [None, states.shape[1]])
