"""A second opinion where English may be only a name, a term or an accent.

Slices hear English in "Harvard College" at the end of a German sentence, and in German spoken with
an English accent. So a doubtful phrase is decoded in both languages. Whisper writes English words
inside another language with ease, but translates into it only haltingly: if it is surer of the
whole phrase in the other language, that is the phrase's language.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from switchscribe.core.audio import WINDOW, Floats, levelled
from switchscribe.core.segments import Word, certainty
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import CELL, Request
from switchscribe.segmenters.evidence import Cells
from switchscribe.segmenters.viterbi import Labels

PAUSE = 0.12  # a phrase ends where a cut does less harm than this
SURE_MARGIN = 5.0  # a lead of English, per cell, that needs no second opinion
SHORTEST_PHRASE = 15  # cells of speech; in fewer, a decode says nothing of the language
LONGEST_ENGLISH = 80
FLUENT = 0.65
CELLS_AN_AUDITION = 300  # each costs an encoder pass, so there is at most one in 30 s,
FREE_AUDITIONS = 3  # besides these


@dataclass(frozen=True, order=True)
class _Doubt:
    margin: float
    start: int
    end: int
    host: int  # the label that the phrase would have instead


async def reconsider_english(
    cells: Cells, labels: Labels, scores: Floats, languages: Sequence[str], engine: Engine
) -> Labels:
    """`labels` are places in `languages`, and `scores` is what they were chosen by."""
    if "en" not in languages or len(languages) < 2:
        return labels
    english = languages.index("en")
    budget = FREE_AUDITIONS + len(labels) // CELLS_AN_AUDITION
    doubts = sorted(_doubts(cells, labels, scores, english))[:budget]
    requests = []
    for doubt in doubts:
        samples = levelled(cells.samples[doubt.start : doubt.end].ravel())
        requests += [Request(samples, languages[doubt.host]), Request(samples, "en")]
    decodes = await engine.audition(requests)
    labels = labels.copy()
    for doubt, as_host, as_english in zip(doubts, decodes[::2], decodes[1::2], strict=True):
        phrase = slice(doubt.start, doubt.end)
        disputed = cells.speech[phrase] * (labels[phrase] == english)
        if certainty(as_host) > certainty(as_english) and _is_fluent(as_host, disputed):
            labels[phrase][labels[phrase] == english] = doubt.host
    return labels


def _doubts(cells: Cells, labels: Labels, scores: Floats, english: int) -> Iterator[_Doubt]:
    """Phrases with weakly supported English in them, at a switch or at an end of the horizon."""
    pauses = np.flatnonzero(cells.harm < PAUSE).tolist()
    edges = sorted({0, *pauses, len(labels)})
    phrases = [(a, b) for a, b in pairwise(edges) if cells.speech[a:b].sum() >= 2]
    for index, (start, end) in enumerate(phrases):
        weights = cells.speech[start:end] * (labels[start:end] == english)
        if (
            not 2 <= weights.sum() <= LONGEST_ENGLISH
            or cells.speech[start:end].sum() < SHORTEST_PHRASE
            or end - start > WINDOW // CELL
        ):
            continue
        inside = 0 < index < len(phrases) - 1
        if (
            inside
            and (labels[phrases[index - 1][1] - 1 : phrases[index + 1][0] + 1] == english).all()
        ):
            continue
        rivals = scores[start:end].sum(0)
        rivals[english] = -np.inf
        host = int(rivals.argmax())
        lead = scores[start:end, english] - scores[start:end, host]
        if (margin := float(lead @ (weights > 0) / weights.sum())) < SURE_MARGIN:
            yield _Doubt(margin, start, end, host)


def _is_fluent(words: Sequence[Word], disputed: Floats) -> bool:
    """Whether sure words cover the disputed cells, which a decode might as well have skipped."""
    covered = np.zeros(len(disputed), bool)
    own = []
    for word in words:
        place = slice(word.start_sample // CELL, word.end_sample // CELL + 1)
        covered[place] = True
        own += [word] if disputed[place].any() else []
    return certainty(own) >= FLUENT and disputed[covered].sum() >= FLUENT * disputed.sum()
