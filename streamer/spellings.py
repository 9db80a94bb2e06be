"""One spelling of a name or a term through a meeting, where Whisper wavers between several."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Word
from switchscribe.frequencies import frequencies

CORE = re.compile(r"[^\W\d_]{6,}")
RARE, NO_WORD = 3.0, 2.0  # on the Zipf scale: what may be a term, and what may be a misspelt one
SURE = 0.85  # two sure spellings may well be two people
LETTERS_AN_EDIT = 4.5
ENDING = 2  # letters; words that differ only there are forms of one


class Spellings:
    def __init__(self, terms: Iterable[str] = ()) -> None:
        self._listed = {word for term in terms for word in CORE.findall(term.casefold())}
        self._weights: dict[str, float] = defaultdict(float)  # the sum of its probabilities
        self._written: dict[str, str] = {}

    def learn(self, words: Iterable[Word]) -> None:
        for word in words:
            if core := _rare_core(word, RARE):
                self._weights[core.casefold()] += word.probability
                self._written.setdefault(core.casefold(), core)

    def unified(self, words: Sequence[Word]) -> list[Word]:
        """An unsure word that no list has takes the spelling of a like one with more weight."""
        return [word if word.probability >= SURE else self._respelt(word) for word in words]

    def _respelt(self, word: Word) -> Word:
        if not (core := _rare_core(word, NO_WORD)) or (key := core.casefold()) in self._listed:
            return word
        edits, weights = int(len(key) / LETTERS_AN_EDIT), self._weights
        near = process.extract(
            key, weights.keys(), scorer=Levenshtein.distance, score_cutoff=edits, limit=None
        )
        rivals = [own for own, *_ in near if not _is_form_of(own, key)]
        best = max(rivals, key=weights.__getitem__, default=None)
        if not best or weights[best] <= max(weights.get(key, 0.0), word.probability):
            return word
        written = self._written[best]
        written = written[0].upper() + written[1:] if core[0].isupper() else written
        return replace(word, text=word.text.replace(core, written, 1))


def _rare_core(word: Word, under: float) -> str | None:
    listed = None if word.language in UNSPACED else frequencies(word.language)
    found = CORE.search(word.text)
    # A small list lacks ordinary words too.
    usable = listed and listed.rarest < NO_WORD
    return found[0] if found and listed and usable and listed.of(found[0]) < under else None


def _is_form_of(one: str, other: str) -> bool:
    stem = min(len(one), len(other), max(len(one), len(other)) - ENDING)
    return one[:stem] == other[:stem]
