"""Why some cuts are worse than others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench.metrics.counts import Additive, Share
from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Span, meeting_each

TOLERANCE = to_samples(0.3)
STEP_S = 0.01
STEP = to_samples(STEP_S)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class CutCounts(Additive):
    """The first three count cuts, and the others seconds of the reference's speech."""

    precision: Share = field(default_factory=Share)
    recall: Share = field(default_factory=Share)
    switch_recall: Share = field(default_factory=Share)
    purity: Share = field(default_factory=Share)
    dropped: Share = field(default_factory=Share)
    wrong_language: Share = field(default_factory=Share)


def diagnose(reference: Annotation, hypothesis: Annotation, cuts: Sequence[Span]) -> CutCounts:
    """`cuts` are the segments that the hypothesis was made from, in order."""
    said = reference.utterances
    expected, found = _boundaries(said), _boundaries(cuts)
    switches = [
        boundary
        for boundary, before, after in zip(expected, said, said[1:], strict=False)
        if before.language and after.language and before.language != after.language
    ]
    hits = _matches(expected, found)
    clock = _Clock(said)
    speech, spoken = clock.mask(said), clock.by_language(said)
    labelled = clock.mask(own for own in said if own.language)
    places = [clock.place(cut) for cut in cuts]
    pure = sum(max((own[at].sum() for own in spoken.values()), default=0) for at in places)
    written = clock.by_language([own for own in hypothesis.utterances if own.text])
    right, worded = np.zeros_like(speech), np.zeros_like(speech)
    for language, mask in written.items():
        worded |= mask
        right |= mask & spoken.get(language, False)
    return CutCounts(
        Share(hits, len(found)),
        Share(hits, len(expected)),
        Share(_matches(switches, found), len(switches)),
        _seconds(pure, sum(labelled[at].sum() for at in places)),
        _seconds((speech & ~clock.mask(cuts)).sum(), speech.sum()),
        _seconds(
            (labelled & worded & ~right).sum(),
            labelled.sum() * bool(written or not hypothesis.text),
        ),
    )


def _boundaries(segments: Sequence[Span]) -> list[Span]:
    """The pause before each segment but the first; its start, if the one before is not over."""
    boundaries, reached = [], 0
    for segment in segments:
        boundaries.append(Span(min(reached, segment.start_sample), segment.start_sample))
        reached = max(reached, segment.end_sample)
    return boundaries[1:]


def _matches(expected: Sequence[Span], found: Sequence[Span]) -> int:
    """No boundary matches two."""
    widened = [
        Span(own.start_sample - TOLERANCE - 1, own.end_sample + TOLERANCE + 1) for own in expected
    ]
    taken: set[int] = set()
    for near in meeting_each(widened, found):
        taken.update([id(own) for own in near if id(own) not in taken][:1])
    return len(taken)


def _seconds(part: float, whole: float) -> Share:
    return Share(round(float(part) * STEP_S, 2), round(float(whole) * STEP_S, 2))


class _Clock:
    """Steps that cover the reference's speech, and leave out what no utterance reaches."""

    def __init__(self, said: Sequence[Span]) -> None:
        reaches = accumulate((own.end_sample // STEP for own in said), max, initial=0)
        steps = [
            np.arange(max(own.start_sample // STEP, reached), own.end_sample // STEP)
            for own, reached in zip(said, reaches, strict=False)
        ]
        self._steps = np.concatenate([np.zeros(0, int), *steps])

    def place(self, span: Span) -> slice:
        return slice(
            *self._steps.searchsorted([span.start_sample // STEP, span.end_sample // STEP])
        )

    def mask(self, spans: Iterable[Span]) -> Mask:
        mask = np.zeros(len(self._steps), bool)
        for span in spans:
            mask[self.place(span)] = True
        return mask

    def by_language(self, said: Sequence[Utterance]) -> dict[str, Mask]:
        languages = {own.language for own in said if own.language}
        return {code: self.mask(own for own in said if own.language == code) for code in languages}
