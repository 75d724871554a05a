import tensorflow as tf

_MOST_DOUBLINGS = 31


def sum_over_ancestors(values: tf.Tensor, parents: tf.Tensor) -> tf.Tensor:
    """For each node of a forest, the sum of `values` over the nodes above it. Roots have parent -1.

    Each round doubles how far a node sees, so a tree of depth d takes log2(d) rounds.
    """
    beyond = tf.size(parents)  # one more node, above all roots and above itself
    above = tf.concat([tf.where(parents < 0, beyond, parents), [beyond]], axis=0)
    sums, above = tf.while_loop(
        lambda _, above: tf.reduce_min(above) < beyond,
        lambda sums, above: (sums + tf.gather(sums, above), tf.gather(above, above)),
        (tf.gather(tf.pad(values, [[0, 1]]), above), above),
        shape_invariants=(tf.TensorShape([None]),) * 2,
        maximum_iterations=_MOST_DOUBLINGS,
    )
    rooted = tf.raw_ops.Assert(
        condition=tf.reduce_min(above) >= beyond, data=["`parents` holds a cycle"]
    )
    with tf.control_dependencies([rooted]):
        return sums[:-1]
