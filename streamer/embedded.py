"""The language of each word in a segment, which may hold a few of another.

The sound has decided the segment's language. Within that, a word's script decides, or else how much
more common it is in another language. Slices and the decoder say too little about a single word.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from switchscribe.core.languages import UNSPACED
from switchscribe.core.scripts import script_in, scripts_of
from switchscribe.core.segments import NO_WORDS, Word, space_between
from switchscribe.frequencies import frequencies
from switchscribe.segmenters.viterbi import viterbi

# In steps of the Zipf scale, each a factor of ten.
SWITCH = 0.4  # paid on the way into another language, and on the way out
LOAN = 0.4  # names and loanwords have about this lead in the language that they came from
UNLISTED = 0.4  # how far below a list's end a word is taken to lie that it lacks
AT_HOME = 4.0  # the more common a word is than this in the segment's language, the less its lead
SHORT, SHORT_LEAD = 3, 0.15  # so few letters spell a word anywhere, as "um" does in German
BARRED = -1e3


def with_word_languages(words: Sequence[Word], host: str, others: Sequence[str]) -> list[Word]:
    """`host` is the segment's language, and `others` are those that its words may have."""
    languages = list(dict.fromkeys([host, *others]))
    if len(languages) == 1 or not words:
        return list(words)
    edge = [0.0] + [BARRED] * (len(languages) - 1)
    scores = np.array([edge, *(_scores(word.text, languages) for word in words), edge], np.float32)
    labels, _ = viterbi(scores, np.full(len(scores), SWITCH, np.float32))
    return [
        replace(word, language=languages[label])
        for word, label in zip(words, labels[1:-1], strict=True)
    ]


def _scores(text: str, languages: Sequence[str]) -> list[float]:
    script, host = script_in(text), languages[0]
    possible = [code for code in languages if script in scripts_of(code)]
    if text in NO_WORDS or (script and not possible):
        possible = [host]
    if not possible:  # a number, which goes with the words on both sides or else with the host
        return [0.0] + [-0.01] * (len(languages) - 1)
    first, *rivals = possible
    leads = {first: 0.0, **{code: _lead(text, code, first) for code in rivals}}
    return [leads.get(code, BARRED) for code in languages]


def _lead(text: str, guest: str, host: str) -> float:
    theirs, ours = frequencies(guest), frequencies(host)
    if not (theirs and ours) or host in UNSPACED:
        return -LOAN
    whole = re.sub(r"^\W+|\W+$", "", text)
    listed = theirs.of(whole) or ours.of(whole)
    parts = [whole] if listed else re.findall(r"[^\W\d]+", whole)
    there, here = (min(map(own.of, parts), default=0) for own in (theirs, ours))
    lead = (there or theirs.rarest - UNLISTED) - (here or ours.rarest - UNLISTED)
    lead = (lead if there else min(lead, 0.0)) - LOAN - max(here - AT_HOME, 0.0)
    return min(lead, SHORT_LEAD) if len(whole) <= SHORT else lead


def with_spacing(words: Sequence[Word]) -> list[Word]:
    """Japanese takes no space, even beside Latin words; those take one between them."""
    return [
        *words[:1],
        *(replace(b, spaced=space_between(a.text, b.text, "ja")) for a, b in pairwise(words)),
    ]
