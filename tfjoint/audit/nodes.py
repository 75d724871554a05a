"""How many gold entities match a node of their parse, which caps the recall of `li2017`."""

from tfjoint.audit.report import OnNodes
from tfjoint.audit.split import Split
from tfjoint.trees.forest import NO_PARSE, TreeForm, forest_or_error

_FORMS = TreeForm(False, False), TreeForm(True, False), TreeForm(True, True)


def on_nodes(split: Split) -> OnNodes | None:
    """None if the split has no parses or no entities. Entities without a parse match nothing."""
    if not any(document.parse for document in split.documents):
        return None
    total, matched = 0, [0] * len(_FORMS)
    for document, aligned in zip(split.documents, split.corpus, strict=True):
        entities = {(entity.start, entity.end, entity.type) for entity in document.entities}
        total += len(entities)
        for index, form in enumerate(_FORMS):
            forest, error = forest_or_error(document, form)
            if error == NO_PARSE:
                split.warnings.add("documents without a parse", aligned.where)
            elif error:
                split.warnings.add("parses that li2017 would refuse", f"{aligned.where}: {error}")
            if error or not entities:
                break
            spans = set(forest.spans())
            matched[index] += sum((start, end) in spans for start, end, _ in entities)
    return OnNodes(*(count / total for count in matched)) if total else None
