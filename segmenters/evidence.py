"""What the language model makes of a horizon's speech, a cell of 0.1 s at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import FRAME, WINDOW, Block, Floats, framed, smoothed
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import CELL, Slices
from switchscribe.segmenters.pauses import near_speech, split_long

CELL_FRAMES = CELL // FRAME
SLICE_REACH = 8  # cells either side; shorter slices are swayed by accents and by single words
SLICE_STEP = 3


@dataclass(frozen=True)
class Cells:
    """A horizon with its long silences taken out. The first axis of each field is the cell."""

    frame: NDArray[np.int64]  # in the horizon, of the best place to cut near the cell's start
    samples: Floats
    speech: Floats
    harm: Floats  # of a cut there
    new_voice: NDArray[np.bool_]  # whether the speaker changes there

    @classmethod
    def of(cls, horizon: Block, harm: Floats, changes: NDArray[np.bool_]) -> "Cells":
        kept = np.flatnonzero(
            framed(near_speech(horizon.speech).astype(np.float32), CELL_FRAMES).any(1)
        )
        around = kept[:, None] * CELL_FRAMES + np.arange(CELL_FRAMES) - CELL_FRAMES // 2
        around = around.clip(0, len(harm) - 1)
        frame = around[np.arange(len(kept)), harm[around].argmin(1)]
        speech = framed(horizon.speech, CELL_FRAMES)[kept].mean(1)
        samples = framed(horizon.samples, CELL)[kept]
        return cls(frame, samples, speech, harm[frame], changes[frame])


@dataclass(frozen=True)
class Evidence:
    log_probabilities: Floats  # (cells, languages)
    features: Floats  # (cells, width)
    windows: list[tuple[int, int]]  # the cells that were encoded together


async def gather_evidence(cells: Cells, engine: Engine, rough: bool = False) -> Evidence:
    # Smoothing favours the long pauses between sentences, which are best heard whole.
    windows = split_long(smoothed(cells.harm, 5), 0, len(cells.harm), WINDOW // CELL)
    requests = [Slices(cells.samples[a:b].ravel(), _slices(b - a), rough) for a, b in windows]
    logs, features = [], []
    for (start, end), found in zip(windows, await engine.identify(requests), strict=True):
        logs.append(np.log(found.probabilities + 1e-9).repeat(SLICE_STEP, 0)[: end - start])
        features.append(found.features[: end - start])
    return Evidence(np.concatenate(logs), np.concatenate(features), windows)


def _slices(length: int) -> list[tuple[int, int]]:
    """In frames, a slice around every few cells of a window."""
    centres = range(1, length + 1, SLICE_STEP)
    reaches = [(max(c - SLICE_REACH, 0), min(c + SLICE_REACH, length)) for c in centres]
    return [(start * CELL_FRAMES, end * CELL_FRAMES) for start, end in reaches]
