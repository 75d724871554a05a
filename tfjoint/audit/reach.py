"""How much of the gold a perfect model of a given schema would get strictly right."""

from tfjoint.alignment import Aligned
from tfjoint.audit.split import Split
from tfjoint.documents import Document, Entity, Relation
from tfjoint.schema import Schema
from tfjoint.scoring import score
from tfjoint.tokens import tokenize


def reachable(split: Split, schema: Schema) -> tuple[int, int]:
    """The numbers of entities and of relations. `split.corpus` is restricted in place."""
    entities = relations = 0
    gold, best = [], []
    for document, aligned in zip(split.documents, split.corpus, strict=True):
        schema.restrict(aligned, split.warnings)
        if _is_intact(aligned):
            entities += aligned.entity_count
            relations += aligned.relation_count
        else:
            gold.append(document)
            best.append(_best_prediction(document.text, aligned))
    scores = score(gold, best)
    return entities + scores.entities.micro.correct, relations + scores.relations.micro.correct


def _is_intact(document: Aligned) -> bool:
    return (
        sum(mention.exact for mention in document.mentions) == document.entity_count
        and sum(map(len, document.links.values())) == document.relation_count
    )


def _best_prediction(text: str, document: Aligned) -> Document:
    starts, ends, _ = tokenize(text)
    entities = [Entity(int(starts[m.first]), int(ends[m.last]), m.type) for m in document.mentions]
    relations = [
        Relation(left, right, label) if forward else Relation(right, left, label)
        for (left, right), arrows in document.links.items()
        for label, forward in arrows
    ]
    return Document(text, entities, relations)
