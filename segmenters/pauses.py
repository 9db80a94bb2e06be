"""Where a block has speech, and where a cut would do least harm."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import FRAME, WINDOW, Block, Floats, framed, runs, smoothed, to_frames
from switchscribe.models.vad import SPEECH_OFF, SPEECH_ON

PADDING = to_frames(0.3)  # kept either side of speech, whose soft edges the detector misses
LOUDNESS_RANGE_DB = 30
NEIGHBOURHOOD = to_frames(3)
SCRAP, LONGEST_BRIDGE = to_frames(2.5), to_frames(1.5)


def near_speech(speech: Floats) -> NDArray[np.bool_]:
    """The frames of speech, with their padding."""
    mask = np.zeros(len(speech), bool)
    for start, end in runs(speech > SPEECH_OFF):
        if speech[start:end].max() > SPEECH_ON:
            mask[max(start - PADDING, 0) : end + PADDING] = True
    return mask


def cut_harm(block: Block) -> Floats:
    """For each frame, from 0 in a long pause to 1 in the middle of a syllable."""
    power = framed(block.samples).var(1)
    level = 10 * np.log10(smoothed(power, 3) + 1e-12)
    # Measured against the speech nearby, so that a quiet talker's words do not count as pauses.
    nearby, reach = np.pad(level, NEIGHBOURHOOD, "edge"), 1
    while step := min(reach, 2 * NEIGHBOURHOOD + 1 - reach):
        nearby, reach = np.maximum(nearby[:-step], nearby[step:]), reach + step
    loudness = np.clip((level - nearby) / LOUDNESS_RANGE_DB + 1, 0, 1)
    harm = 0.4 * loudness + 0.3 * smoothed(loudness, 13) + 0.3 * smoothed(block.speech, 13)
    return np.asarray(harm, np.float32)


def split_long(
    harm: Floats, start: int, end: int, longest: int = WINDOW // FRAME
) -> list[tuple[int, int]]:
    """Pieces of at most `longest` steps, cut where it is quietest towards the end of each."""
    edges, reach = [start], longest // 4
    lateness = np.linspace(0.1, 0, reach)  # among equal pauses, the one that fills the window
    while end - edges[-1] > longest:
        first = min(edges[-1] + longest, end - reach // 4) - reach  # and leaves no mere scrap
        edges.append(first + int((harm[first : first + reach] + lateness).argmin()))
    return list(pairwise([*edges, end]))


def without_scraps(stretches: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Alone, a word or two are misheard. They join the nearer neighbour, if one is near."""
    pauses = [math.inf, *(other[0] - one[1] for one, other in pairwise(stretches)), math.inf]
    bridged = {
        index + (pauses[index + 1] < pauses[index])
        for index, (start, end) in enumerate(stretches)
        if end - start < SCRAP and min(pauses[index : index + 2]) < LONGEST_BRIDGE
    }
    edges = [index for index in range(len(stretches) + 1) if index not in bridged]
    return [(stretches[first][0], stretches[last - 1][1]) for first, last in pairwise(edges)]
