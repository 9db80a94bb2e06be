"""A second opinion where English may be only a name, a term or an accent.

Slices hear English in "Harvard College" at the end of a German sentence, and in German spoken with
an English accent. So a doubtful phrase is decoded in both languages. Whisper writes English words
inside another language with ease, but translates into it only haltingly: if it is surer of the
whole phrase in the other language, that is the phrase's language. In another script each switch
makes it unsure, but there the words themselves show a phrase that mixes the two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from switchscribe.core.audio import WINDOW, Floats, levelled
from switchscribe.core.scripts import LATIN, script_in, scripts_of
from switchscribe.core.segments import Word, certainty, join_words
from switchscribe.models.engine import Engine
from switchscribe.models.prompts import prompt_for
from switchscribe.models.recogniser import CELL, Request
from switchscribe.models.vad import SPEECH_ON
from switchscribe.segmenters.evidence import Cells
from switchscribe.segmenters.viterbi import Labels

PAUSE = 0.12  # a phrase ends where a cut does less harm than this
NEAR = 8  # cells: the pause between two phrases, as far as it is kept
WEAK_LEAD, SURE_LEAD = 4.0, 6.5  # of English, in score per cell
MIXED_SUPPORT = 1.0  # clear English has twice this
SHORTEST_PHRASE = 15  # cells of speech; in fewer, a decode says nothing of the language
LONGEST_ENGLISH = 80
FLUENT = 0.65
LONGEST_MIXED = 40
HOST_SHARE = 0.2
FEW_WORDS = 2
SAME_TEXT = 0.85
CELLS_AN_AUDITION = 300  # each costs an encoder pass, so there is at most one in 30 s,
FREE_AUDITIONS = 3  # besides these


@dataclass(frozen=True, order=True)
class _Doubt:
    support: float  # the lead of English in the slices that favour it least
    start: int
    end: int
    host: int  # the label that the phrase would have instead


async def reconsider_english(
    cells: Cells,
    labels: Labels,
    scores: Floats,
    slices: Floats,
    languages: Sequence[str],
    engine: Engine,
) -> Labels:
    """`labels` are places in `languages`, chosen by `scores`; `slices` is the evidence alone."""
    if "en" not in languages or len(languages) < 2:
        return labels
    languages = ["zh" if code == "yue" else code for code in languages]  # as `small` knows it
    english = languages.index("en")
    budget = FREE_AUDITIONS + len(labels) // CELLS_AN_AUDITION
    doubts = sorted(_doubts(cells, labels, scores, slices, languages))[:budget]
    requests = []
    for doubt in doubts:
        samples = levelled(cells.samples[doubt.start : doubt.end].ravel())
        host = languages[doubt.host]
        mixed = LATIN not in scripts_of(host)
        requests += [
            Request(samples, host, prompt_for(host), mixed=mixed, trial=True),
            Request(samples, "en", trial=True),
        ]
    decodes = await engine.audition(requests)
    labels = labels.copy()
    for doubt, as_host, as_english in zip(doubts, decodes[::2], decodes[1::2], strict=True):
        phrase = slice(doubt.start, doubt.end)
        disputed = cells.speech[phrase] * (labels[phrase] == english)
        if _is_mixed(as_host, disputed) or (
            certainty(as_host) > certainty(as_english)
            and _is_fluent(as_host, disputed)
            and not _is_echo(as_host, as_english)
        ):
            labels[phrase][labels[phrase] == english] = doubt.host
    return labels


def _doubts(
    cells: Cells, labels: Labels, scores: Floats, slices: Floats, languages: Sequence[str]
) -> Iterator[_Doubt]:
    """Phrases whose English is weak and beside a switch, or that many slices dispute."""
    english = languages.index("en")
    edges = sorted({0, *np.flatnonzero(cells.harm < PAUSE).tolist(), len(labels)})
    for start, end in pairwise(edges):
        spoken = cells.speech[start:end] > SPEECH_ON
        own = start + np.flatnonzero(spoken & (labels[start:end] == english))
        if (
            not 2 <= len(own) <= LONGEST_ENGLISH
            or spoken.sum() < SHORTEST_PHRASE
            or end - start > WINDOW // CELL
        ):
            continue
        rivals = scores[start:end].sum(0)
        rivals[english] = -np.inf
        host = int(rivals.argmax())
        lead = (scores[own, english] - scores[own, host]).mean()
        support = float(np.percentile(slices[own, english] - slices[own, host], 25))
        at_switch = (labels[max(start - NEAR, 0) : end + NEAR] != english).any()
        disputed = support < (0 if LATIN in scripts_of(languages[host]) else MIXED_SUPPORT)
        if (at_switch and lead < WEAK_LEAD) or (disputed and lead < SURE_LEAD):
            yield _Doubt(support, start, end, host)


def _is_echo(words: Sequence[Word], english: Sequence[Word]) -> bool:
    """Asked for another language, Whisper often just writes the English down."""
    one, other = (join_words(decode).lower() for decode in (words, english))
    return SequenceMatcher(None, one, other, autojunk=False).ratio() > SAME_TEXT


def _is_mixed(words: Sequence[Word], disputed: Floats) -> bool:
    """Whether the disputed cells hold English words, and either few of them or the host's too."""
    own = _covering(words, disputed)
    english = sum(script_in(word.text) == LATIN for word in own)
    hosts = [word for word in words if script_in(word.text) not in (LATIN, None)]
    if not english or len(hosts) < FEW_WORDS or certainty(hosts) < FLUENT / 2:
        return False
    among = sum(word in own for word in hosts)
    interwoven = among >= max(FEW_WORDS, HOST_SHARE * len(own))
    return disputed.sum() <= LONGEST_MIXED and (interwoven or english <= FEW_WORDS)


def _is_fluent(words: Sequence[Word], disputed: Floats) -> bool:
    return certainty(_covering(words, disputed)) >= FLUENT


def _covering(words: Sequence[Word], disputed: Floats) -> list[Word]:
    """The words in the disputed cells, or none if the decode has skipped much of those."""
    covered = np.zeros(len(disputed), bool)
    own = []
    for word in words:
        place = slice(word.start_sample // CELL, word.end_sample // CELL + 1)
        covered[place] = True
        own += [word] if disputed[place].any() else []
    return own if disputed[covered].sum() >= FLUENT * disputed.sum() else []
