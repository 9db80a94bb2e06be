"""What speakers say about languages: a new voice may bring a new one, and most keep to one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import FRAME, Block, Floats, levelled, to_frames
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Slices
from switchscribe.segmenters.evidence import Cells
from switchscribe.segmenters.horizons import frames_of
from switchscribe.segmenters.probes import ENGLISH_HANDICAP
from switchscribe.segmenters.viterbi import Labels

NEAR_CHANGE = to_frames(0.1)
REPLY = to_frames(1.5)  # a turn this short is narrower than a slice, which hears its neighbours
LEAST_REPLY = 2  # cells
MOST_ODDS = 2.5  # in log-probability: clear speech in another language overrules any habit
UNKNOWN_S = 2.0  # a speaker counts as having spoken each language for this long
CELLS_A_HEARING, FREE_HEARINGS = 100, 5


def speaker_changes(block: Block) -> NDArray[np.bool_]:
    """For each frame, whether one speaker takes over from another there."""
    changes = np.zeros(len(block.speech), bool)
    for one, other in pairwise(block.turns):
        if one.speaker != other.speaker and other.end_sample > one.end_sample:
            first, last = sorted((frames_of(one, block).stop, frames_of(other, block).start))
            changes[max(first - NEAR_CHANGE, 0) : last + NEAR_CHANGE * (last > 0)] = True
    return changes


class Habits:
    """How long each speaker has spoken each language."""

    def __init__(self) -> None:
        self._seconds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def note(self, speaker: str, language: str, seconds: float) -> None:
        self._seconds[speaker][language] += seconds

    def odds(self, speaker: str, languages: Sequence[str]) -> Floats:
        """The logarithm of each language's odds against the speaker's usual one."""
        logs = np.log([self._seconds[speaker][language] + UNKNOWN_S for language in languages])
        return np.asarray(np.maximum(logs - logs.max(), -MOST_ODDS), np.float32)


async def reconsider_replies(
    horizon: Block,
    cells: Cells,
    labels: Labels,
    languages: Sequence[str],
    habits: Habits,
    engine: Engine,
    columns: Sequence[int],
) -> Labels:
    """A short reply that is not in its speaker's usual language is heard again by itself.

    `labels` are places in `languages`, and `columns` their places in what the engine identifies.
    """
    places = [
        np.arange(*np.searchsorted(cells.frame, (own.start, own.stop)))
        for own in (frames_of(turn, horizon) for turn in horizon.turns)
    ]
    voices = np.bincount(np.concatenate([np.zeros(0, int), *places]), minlength=len(labels))
    replies = []
    for turn, own in zip(horizon.turns, places, strict=True):
        alone = own[voices[own] == 1]
        if turn.length > REPLY * FRAME:
            for label, cell_count in enumerate(np.bincount(labels[alone], cells.speech[alone])):
                habits.note(turn.speaker, languages[label], cell_count / 10)
        elif cells.speech[alone].sum() >= LEAST_REPLY and 2 * len(alone) > len(own):
            replies.append((turn.speaker, alone))
    unusual = [
        (odds, own)
        for speaker, own in replies
        if (odds := habits.odds(speaker, languages))[labels[own]].mean() < -MOST_ODDS / 6
    ]
    unusual.sort(key=lambda reply: -len(reply[1]))
    unusual = unusual[: FREE_HEARINGS + len(labels) // CELLS_A_HEARING]
    clips = [levelled(cells.samples[own].ravel()) for _, own in unusual]
    heard = await engine.identify([Slices.whole(clip) for clip in clips])
    handicap = [ENGLISH_HANDICAP / 2 * (language == "en") for language in languages]
    labels = labels.copy()
    for (odds, own), found in zip(unusual, heard, strict=True):
        best = (np.log(found.probabilities[0, columns] + 1e-9) - handicap + odds).argmax()
        if odds[best] == 0:
            labels[own] = best
    return labels
