"""The export's dense inputs, checked row by row, so that a bad row fails no other."""

from collections.abc import Mapping

import tensorflow as tf

from tfjoint.models.flat import indices_of, take
from tfjoint.models.pipeline import Answer
from tfjoint.models.text import Tokens, text_errors, tokenize
from tfjoint.models.tree import links as linking
from tfjoint.models.tree.decoding import PYRAMID_TOKENS
from tfjoint.models.tree.pipeline import TreePipeline
from tfjoint.trees.forest import NO_PARSE, NONE, TreeForm
from tfjoint.trees.nodes import MAX_SENTENCE_NODES, MAX_SENTENCE_TOKENS

_SPECS = (
    tf.TensorSpec([None], tf.string, "text"),
    tf.TensorSpec([None], tf.string, "tree_form"),
    tf.TensorSpec([None], tf.int32, "token_count"),
    tf.TensorSpec([None, None, 2], tf.int32, "token_offsets"),
    tf.TensorSpec([None], tf.int32, "node_count"),
    tf.TensorSpec([None, None], tf.string, "node_label"),
    tf.TensorSpec([None, None, linking.COLUMNS], tf.int32, "node_links"),
)
INPUTS = {spec.name: spec for spec in _SPECS}

BAD_COUNT = "token_count or node_count is negative or larger than its columns are wide"
BAD_TOKENS = "token_offsets must rise, and stay within the text"
BAD_TREE = (
    f"node_links must hold whole trees of at most {MAX_SENTENCE_TOKENS:,} tokens and "
    f"{MAX_SENTENCE_NODES:,} nodes, parents first, as tfjoint.serving.reply.tree_request makes them"
)


def answer_request(
    pipeline: TreePipeline, form: TreeForm, request: Mapping[str, tf.Tensor]
) -> tuple[Answer, Tokens]:
    heights = tf.stack([tf.shape(values)[0] for values in request.values()])
    check = tf.raw_ops.Assert(
        condition=tf.reduce_all(heights == heights[0]),
        data=["every input needs one row for each text"],
    )
    with tf.control_dependencies([check]):
        request = {name: tf.identity(values) for name, values in request.items()}
    errors = text_errors(request["text"])
    text = tokenize(tf.where(errors == "", request["text"], ""), blank_lines_split=False)

    def refuse(bad: tf.Tensor, reason: str) -> tuple[tf.Tensor, tf.Tensor]:
        """The counts of tokens and nodes, with none left in a refused row."""
        nonlocal errors
        errors = tf.where((errors == "") & bad, reason, errors)
        tokens, nodes = request["token_count"], request["node_count"]
        return tf.where(errors == "", tokens, 0), tf.where(errors == "", nodes, 0)

    tokens, nodes = refuse(request["tree_form"] != str(form), f"this model needs trees of {form}")
    widths = [tf.shape(request[name])[1] for name in ("token_offsets", "node_label", "node_links")]
    too_many = (tokens > widths[0]) | (nodes > tf.minimum(widths[1], widths[2]))
    tokens, nodes = refuse(too_many | (tf.minimum(tokens, nodes) < 0), BAD_COUNT)
    refuse((nodes == 0) & _any(tf.ones_like(text.rows, tf.bool), text.rows, nodes), NO_PARSE)
    refuse(_bad_tokens(request["token_offsets"], tokens, text.row_lengths), BAD_TOKENS)
    tokens, nodes = refuse(_bad_trees(request["node_links"], tokens, nodes), BAD_TREE)

    places, rows = linking.counted_places(tokens)
    starts, ends = tf.unstack(tf.gather_nd(request["token_offsets"], places), axis=1)
    shift = take(text.row_starts, rows)
    answer = pipeline.answer(
        text.strings(starts + shift, ends + shift),
        tf.gather_nd(request["node_label"], linking.counted_places(nodes)[0]),
        linking.unpadded(request["node_links"], tokens, nodes),
        tf.stack([rows, starts, ends], axis=1),
        errors,
    )
    return answer, text


def _any(flags: tf.Tensor, rows: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), rows, tf.size(like)) > 0


def _before(values: tf.Tensor) -> tf.Tensor:
    return tf.pad(values, [[1, 0]])[:-1]


def _bad_tokens(offsets: tf.Tensor, counts: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    places, rows = linking.counted_places(counts)
    starts, ends = tf.unstack(tf.gather_nd(offsets, places), axis=1)
    earliest = tf.where(places[:, 1] == 0, 0, _before(ends))
    return _any((starts < earliest) | (ends < starts) | (ends > take(lengths, rows)), rows, counts)


def _bad_trees(padded: tf.Tensor, token_counts: tf.Tensor, node_counts: tf.Tensor) -> tf.Tensor:
    places, rows = linking.counted_places(node_counts)
    own, links = places[:, 1], linking.columns(tf.gather_nd(padded, places))
    is_root = linking.is_root(links)
    opens = is_root | (own == 0)
    roots, sentence = indices_of(opens), tf.cumsum(tf.cast(opens, tf.int32)) - 1
    root, first, last = take((own, links.first, links.last), roots)
    sizes = tf.concat([roots, [tf.size(own)]], axis=0)[1:] - roots
    widths = last - first + 1
    sound_sentence = take(is_root, roots) & (first == tf.where(root == 0, 0, _before(last) + 1))
    sound_sentence &= (widths > 0) & (widths <= MAX_SENTENCE_TOKENS) & (sizes <= MAX_SENTENCE_NODES)
    covered = tf.math.unsorted_segment_sum(widths, take(rows, roots), tf.size(token_counts))

    def within(values: tf.Tensor, low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
        return (low <= values) & (values <= high)

    sound, root, first, last, sizes = take((sound_sentence, root, first, last, sizes), sentence)
    sound &= within(links.first, first, links.last) & (links.last <= last)
    in_tree = (links.left_part == NONE) & (links.right_part == NONE)
    in_tree &= within(links.head, links.first, links.last)
    in_tree &= is_root | within(links.parent, root, own - 1)
    pyramid = (links.parent == NONE) & (links.head == NONE)
    pyramid &= links.last - links.first < PYRAMID_TOKENS
    for part in (links.left_part, links.right_part):
        pyramid &= within(part, root, root + sizes - 1)
    return _any(~(sound & (in_tree | pyramid)), rows, node_counts) | (covered != token_counts)
