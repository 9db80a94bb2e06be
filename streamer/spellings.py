"""One spelling of a name or a term through a meeting, where Whisper wavers between several."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Word
from switchscribe.frequencies import frequencies

CORE = re.compile(r"[^\W\d_]{6,}")
RARE = 3.0  # on the Zipf scale
LARGE_LIST = 2.0  # one that ends above this lacks ordinary words too
SURE = 0.85  # two sure spellings may well be two people
ESTABLISHED = 1.0  # a greater sum of probabilities than this takes two hearings
# Near either end, one letter makes another word: micro and macro, sulfate and sulfite.
HEAD, TAIL = 2, 3
ALIKE = str.maketrans("eiouykzw", "aaaaacsv")


class Spellings:
    def __init__(self, terms: Iterable[str] = ()) -> None:
        # By sound, the spellings, each with the sum of its probabilities.
        self._weights: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for core in (own for term in terms for own in CORE.findall(term)):
            self._weights[_sound(core)][core] = math.inf

    def learn(self, words: Iterable[Word]) -> None:
        for word in words:
            if core := _core(word, RARE):
                self._weights[_sound(core)][core] += word.probability

    def unified(self, words: Sequence[Word]) -> list[Word]:
        """An unsure word that no list has takes the usual spelling of its sound."""
        return [word if word.probability >= SURE else self._respelt(word) for word in words]

    def _respelt(self, word: Word) -> Word:
        if not (core := _core(word, 0)) or not (weights := self._weights.get(_sound(core))):
            return word
        usual = max(weights, key=weights.__getitem__)
        one_letter = Levenshtein.distance(usual.lower(), core.lower()) == 1
        if not one_letter or weights[usual] <= max(weights.get(core, 0.0), ESTABLISHED):
            return word
        usual = usual[0].upper() + usual[1:] if core[0].isupper() else usual
        return replace(word, text=word.text.replace(core, usual, 1))


def _core(word: Word, commonest: float) -> str | None:
    """Its letters, if it is that rare."""
    listed = None if word.language in UNSPACED else frequencies(word.language)
    found = CORE.search(word.text) if listed and listed.rarest < LARGE_LIST else None
    return found[0] if found and listed and listed.of(found[0]) <= commonest else None


def _sound(core: str) -> str:
    letters = core.lower()
    middle = re.sub(r"(.)\1", r"\1", letters[HEAD:-TAIL].translate(ALIKE))
    return letters[:HEAD] + middle + letters[-TAIL:]
