"""Which child heads a Penn Treebank constituent: the table of Li et al., after Collins (1999)."""

from collections.abc import Iterable, Sequence

from tfjoint.trees.nodes import Node

_FROM_THE_LEFT = {
    "ADVP": "RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN",
    "CONJP": "CC RB IN",
    "FRAG": "",
    "LST": "LS :",
    "PP": "IN TO VBG VBN RP FW",
    "PRT": "RP",
    "RRC": "VP NP ADVP ADJP PP",
    "UCP": "",
    "WHADVP": "CC WRB",
    "WHPP": "IN TO FW",
}
_FROM_THE_RIGHT = {
    "ADJP": "NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB",
    **dict.fromkeys(
        ["NAC", "NX", "X"], "NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW"
    ),
    "QP": "$ IN NNS NN JJ RB DT CD NCD QP JJR JJS",
    "S": "TO IN VP S SBAR ADJP UCP NP",
    "SBAR": "WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "SQ S SINV SBARQ FRAG",
    "SINV": "VBZ VBD VBP VB MD VP S SINV ADJP NP",
    "SQ": "VBZ VBD VBP VB MD VP SQ",
    "VP": "TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP",
    "WHADJP": "CC WRB JJ ADJP",
    "WHNP": "WDT WP WP$ WHADJP WHPP WHNP",
}
_NOUNS = {"NN", "NNP", "NNPS", "NNS", "NX", "POS", "JJR"}
_APPOSITIONS = ["NP", ",", "NP", ","], ["NP", "NP"]


def head_child(label: str, children: Sequence[Node], tags: Sequence[str]) -> Node:
    """A child matches a category by its own label or by the tag of its head word."""

    def first_match(categories: set[str], among: Iterable[Node]) -> Node | None:
        return next((c for c in among if c.label in categories or tags[c.head] in categories), None)

    if len(children) == 1:
        return children[0]
    backwards = children[::-1]
    if label in ("NP", "NML"):
        if _is_led_by_its_first(children) and first_match(_NOUNS, children[:1]):
            return children[0]
        if tags[children[-1].head] == "POS":
            return children[-2]
        return (
            first_match(_NOUNS, backwards)
            or first_match({"NP", "NML"}, children)
            or first_match({"$", "ADJP", "PRN"}, backwards)
            or first_match({"CD"}, backwards)
            or first_match({"JJ", "JJS", "RB", "QP"}, backwards)
            or children[-1]
        )
    ordered = children if label in _FROM_THE_LEFT else backwards
    for category in _FROM_THE_LEFT.get(label, _FROM_THE_RIGHT.get(label, "")).split():
        if child := first_match({category}, ordered):
            return child
    return ordered[0]


def _is_led_by_its_first(children: Sequence[Node]) -> bool:
    """An apposition or a coordination."""
    labels = [child.label for child in children]
    return labels in _APPOSITIONS or (
        len(labels) == 3 and {labels[0], labels[2]} <= {"NP", "NNP"} and labels[1] in ("CC", ",")
    )
