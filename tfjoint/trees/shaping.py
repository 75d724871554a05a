"""Two ways to give more spans a node of their own: binarisation and pyramid nodes."""

from collections.abc import Iterator

from tfjoint.trees.nodes import Node, top_down


def binarize(root: Node) -> None:
    """In place. Children are split off from the right up to the head, then from the left.

    New nodes take the label and head of the node that they stand in. Unary chains stay.
    """
    for node in [node for node, _ in top_down(root) if len(node.children) > 2]:
        children = node.children
        place = next(at for at, child in enumerate(children) if child.head == node.head)
        inner = children[place]
        for child in reversed(children[:place]):
            inner = Node.over(node.label, (child, inner), node.head)
        for child in children[place + 1 :]:
            inner = Node.over(node.label, (inner, child), node.head)
        node.children = inner.children


def pyramid_spans(root: Node) -> Iterator[tuple[int, int]]:
    """Every span of three tokens and then of two, right to left: the order of decoding."""
    for width in (3, 2):
        for last in range(root.last, root.first + width - 2, -1):
            yield last - width + 1, last
