"""A user's prompt, for a recording in several languages."""

from functools import lru_cache
from statistics import fmean

import regex

from switchscribe.core.scripts import UNSPACED
from switchscribe.frequencies import frequencies

WORD = regex.compile(rf"{UNSPACED}|(?:(?!{UNSPACED})[\w'’-])+")
# On the Zipf scale:
PROSE = 4.0  # the mean of a text's words in its own language; a list of names has less in any
LEAD = 0.5
RARE = 3.0


@lru_cache(maxsize=256)
def prompt_in(prompt: str, language: str, spoken: tuple[str, ...]) -> str:
    """Prose in another language makes Whisper translate, so only its rare words carry over."""
    if not (words := WORD.findall(prompt)):
        return ""
    lists = {code: own for code in (language, *spoken, "en") if (own := frequencies(code))}
    fits = {code: fmean(map(own.of, words)) for code, own in lists.items()}
    best = max(fits, key=fits.__getitem__)
    if fits[best] < max(PROSE, fits.get(language, 0) + LEAD):
        return prompt
    return ", ".join(dict.fromkeys(own for own in words if lists[best].of(own) < RARE and own[1:]))
