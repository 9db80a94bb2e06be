"""A list of terms as a trie of Whisper's tokens, and how much each is favoured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from switchscribe.models.whisper.vocabulary import Vocabulary

# In nats. Whisper's prejudice against a word grows with its tokens.
BASE_BONUS, TOKEN_BONUS, MOST_BONUS = 1.5, 1.5, 10.0
COMMON_TOKENS = 20_000  # they are numbered by frequency
USUAL_SIZE = 500  # in a longer list each term is less likely to be spoken, and in a shorter more


@dataclass
class Node:
    children: dict[int, "Node"] = field(default_factory=dict)
    spelling: str | None = None  # of the term that ends here, with any space before it
    bonus: float = 0.0
    most_bonus: float = -math.inf  # here or further down

    @cached_property
    def needs(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Its children's tokens, and the likelihood under which no term down each can win."""
        bonuses = [child.most_bonus for child in self.children.values()]
        return np.array(list(self.children), np.int64), -np.array(bonuses)


class Lexicon:
    """Whisper may know a word only in another case than the list's, so each has a few paths.

    A term is written as listed, but one in lower case may get the capital that the sentence wants.
    """

    def __init__(self, terms: Sequence[str], vocabulary: Vocabulary) -> None:
        self.spaced, self.glued = Node(), Node()  # as after a quotation mark, or in Chinese
        forms = [
            (root, space + form, space + (form if term.islower() else term))
            for case in (str, str.capitalize, str.lower, _titled)
            for term in terms
            if (form := case(term)) != term or case is str
            for root, space in ((self.spaced, " "), (self.glued, ""))
        ]
        shift = min(math.log(USUAL_SIZE / len(terms)) / 2, 1.0)
        paths = vocabulary.encode_each([form for _, form, _ in forms])
        for (node, form, spelling), path in zip(forms, paths, strict=True):
            if form != spelling and len(path) == 1 and path[0] < COMMON_TOKENS:
                continue  # WHO on the list does not make every "who" the organisation
            bonus = min(BASE_BONUS + TOKEN_BONUS * len(path), MOST_BONUS) + shift
            for token in path:
                node = node.children.setdefault(token, Node())
                node.most_bonus = max(node.most_bonus, bonus)
            node.spelling, node.bonus = node.spelling or spelling, bonus


def _titled(term: str) -> str:
    return term.title() if " " in term else term
