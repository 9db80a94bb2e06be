"""Follows voices from one window to the next, without knowing whose they are.

A network says who speaks within a window, in an order of its own. Where windows overlap, each voice
joins the track that it agrees with. A track that has been silent for a while is taken by the next
new voice, so tracks tell neighbours apart and nothing more.
"""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from switchscribe.core.audio import FRAME, Block, Floats, Samples
from switchscribe.models.activity import SPAN
from switchscribe.models.vad import SPEECH_OFF

TRACKS = 6
ACTIVE = 0.5

Detector = Callable[[Sequence[Samples]], Awaitable[list[Floats]]]


class Tracks:
    """Counts in frames."""

    def __init__(self, count: int = TRACKS) -> None:
        self._start = 0
        self._sums = np.zeros((0, count + 1), np.float32)  # the last column holds the weights
        self._last_heard = np.zeros(count)

    def add(self, start: int, activity: Floats) -> None:
        """`activity` is (frames, people), from frame `start` on."""
        from scipy.optimize import linear_sum_assignment

        end, taper = start + len(activity), np.hamming(len(activity))[:, None]
        known, sums = self.activity(start, end), self._rows(start, end)
        trust = taper * sums[:, -1:].clip(max=1)
        costs = (np.abs(activity[:, :, None] - known[:, None]) * trust[:, None]).sum(0)
        recency = self._last_heard.argsort().argsort()
        costs += (activity.max(0) > ACTIVE)[:, None] * recency  # a newcomer takes the stalest
        people, tracks = linear_sum_assignment(costs)
        sums[:, tracks] += activity[:, people] * taper
        sums[:, -1:] += taper
        for person, track in zip(people, tracks, strict=True):
            heard = start + np.flatnonzero(activity[:, person] > ACTIVE)
            self._last_heard[track] = heard.max(initial=self._last_heard[track])

    def activity(self, start: int, end: int) -> Floats:
        """(frames, tracks): the probability that each speaks."""
        sums = self._rows(start, end)
        return sums[:, :-1] / (sums[:, -1:] + np.float32(1e-6))

    def forget(self, before: int) -> None:
        if before > self._start:
            self._sums, self._start = self._sums[before - self._start :], before

    def _rows(self, start: int, end: int) -> Floats:
        if (lacking := end - self._start - len(self._sums)) > 0:
            self._sums = np.pad(self._sums, ((0, lacking), (0, 0)))
        return self._sums[start - self._start : end - self._start]


async def track_activity(block: Block, detect: Detector, span: int = SPAN) -> Floats:
    """(frames, tracks) for a whole block, from windows of `span` samples that overlap by half."""
    size, frames = span // FRAME, len(block.speech)
    starts = [*range(0, frames - size, size // 2), max(frames - size, 0)]
    starts = [at for at in starts if block.speech[at : at + size].max(initial=0) > SPEECH_OFF]
    found = await detect([block.samples[at * FRAME : at * FRAME + span] for at in starts])
    tracks = Tracks(max([TRACKS, *(activity.shape[1] for activity in found)]))
    for start, activity in zip(starts, found, strict=True):
        tracks.add(start, activity)
    return tracks.activity(0, frames)
