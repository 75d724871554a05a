"""Texts for warming up and verifying an export. None comes from the training data."""

import random
from collections.abc import Iterable

from tfjoint.documents import Document, Entity
from tfjoint.errors import InputError
from tfjoint.models.spec import Spec

_MADE_UP_TEXTS = 24
_WORDS_PER_TEXT = 12


def own_sentences(spec: Spec) -> list[Document]:
    """With entities marked, so that the relation layers run whatever the model finds."""
    marked = [Entity(0, 14, spec.schema.entity_types[0]), Entity(29, 35), Entity(47, 64)]
    return [
        Document(
            "Mara Lindqvist, who lives in Lisbon, works for Harbour Labs Inc. in Porto, Portugal.",
            marked,
        ),
        Document("We apply a parser to translation.\n\nZoë 😀 moved to São Paulo; 李明住在北京。"),
    ]


def for_verification(spec: Spec, users_texts: Iterable[str | Document] = ()) -> list[Document]:
    texts = list(users_texts)
    if isinstance(users_texts, str) or not all(isinstance(t, str | Document) for t in texts):
        raise InputError("verify_on must be a list of strings or Documents.")
    chance = random.Random(0)
    return [
        *own_sentences(spec),
        Document(""),
        Document("Refused", [Entity(0, 99)]),
        *(_made_up(spec, chance) for _ in range(_MADE_UP_TEXTS)),
        *(Document(text) if isinstance(text, str) else text for text in texts),
    ]


def _made_up(spec: Spec, chance: random.Random) -> Document:
    """Nonsense in the model's own script, where a model that knows no English finds entities."""
    words = [_made_up_word(spec, chance) for _ in range(_WORDS_PER_TEXT)]
    entities, start = [], 0
    for number, word in enumerate(words):
        if number % 4 < 2:  # side by side, which is within any model's reach
            kind = chance.choice(spec.schema.entity_types) if number % 2 else None
            entities.append(Entity(start, start + len(word), kind))
        start += len(word) + 1
    return Document(" ".join(words), entities)


def _made_up_word(spec: Spec, chance: random.Random) -> str:
    if spec.vocabulary.keys and chance.random() < 0.5:
        word = chance.choice(spec.vocabulary.keys).strip()
    else:
        alphabet = spec.alphabet or "x"  # the commonest characters come first
        places = (int(len(alphabet) * chance.random() ** 3) for _ in range(chance.randint(1, 8)))
        word = "".join(alphabet[place] for place in places)
    return word.capitalize() if chance.random() < 0.4 else word
