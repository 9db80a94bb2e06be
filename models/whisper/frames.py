"""Which frames of a 30 s window are computed.

Whisper was trained on windows filled up with silence, and loses its way without that silence. But
the silent frames are nearly alike, so a few of them can stand for the rest: attention counts each
as many times as it has neighbours left out. The cost then follows the length of the speech.
"""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from switchscribe.core.audio import FRAME, WINDOW

FRAMES = WINDOW // FRAME
MARGIN = 8  # frames of silence that are all kept, next to the speech
STAND_INS = 80  # with half as many, the encoding drifts off; with twice, it gains little
CROWDING = 1.3  # stand-ins lie closer together near the speech
SIZE_STEP = 32  # each shape that occurs is compiled, and then kept in memory


@dataclass(frozen=True)
class Frames:
    dense: int  # the first frames, of which none is left out
    positions: Tensor  # (frames,) in the window
    bias: Tensor | None  # (frames,) the logarithm of how many frames each stands for

    def __len__(self) -> int:
        return len(self.positions)


def frames_for(samples: int) -> Frames:
    """Those that this much speech needs."""
    dense = -(-samples // FRAME) + MARGIN
    dense += -dense % SIZE_STEP
    return _frames(dense if dense + 2 * STAND_INS < FRAMES else FRAMES)


@lru_cache(maxsize=FRAMES // SIZE_STEP)
def _frames(dense: int) -> Frames:
    if dense == FRAMES:
        return Frames(dense, torch.arange(dense), None)
    edges = dense + torch.linspace(0, 1, STAND_INS + 1) ** CROWDING * (FRAMES - dense)
    positions = torch.cat([torch.arange(dense), ((edges[1:] + edges[:-1]) / 2).long()])
    return Frames(dense, positions, torch.cat([torch.zeros(dense), edges.diff().log()]))
