"""Which frames of a 30 s window are computed.

Whisper was trained on windows filled up with silence, and loses its way without that silence. But
the silent frames are nearly alike, so a few of them can stand for the rest: attention counts each
as many times as it has neighbours left out. The cost then follows the length of the speech.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

from switchscribe.core.audio import FRAME, WINDOW

FRAMES = WINDOW // FRAME
MARGIN = 8  # frames of silence that are all kept, next to the speech
TAIL = 8  # the last ones are unlike the rest, and the decoder leans on them, so they are kept too
STAND_INS = 88  # with twice as many, it gains little
ROUGH_STAND_INS = 40  # the words drift off, but the language stays
GOLDEN = 0.618  # evenly spaced stand-ins would beat against the periods of the position encoding
SIZE_STEP = 32  # each shape that occurs is compiled, and then kept in memory


@dataclass(frozen=True)
class Frames:
    dense: int  # the first frames, of which none is left out
    positions: Tensor  # (frames,) in the window
    bias: Tensor | None  # (frames,) the logarithm of how many frames each stands for
    stride: int = 1  # among the dense ones

    def __len__(self) -> int:
        return len(self.positions)

    def halved(self, x: Tensor) -> tuple[Tensor, "Frames"]:
        """Each two of the dense frames of (rows, frames, width) become their mean."""
        paired = min(self.dense, FRAMES - TAIL) // self.stride // 2 * 2
        x = torch.cat([x[:, :paired:2].lerp(x[:, 1:paired:2], 0.5), x[:, paired:]], 1)
        bias = torch.zeros(len(self)) if self.bias is None else self.bias
        positions = torch.cat([self.positions[:paired:2], self.positions[paired:]])
        bias = torch.cat([bias[:paired:2] + math.log(2), bias[paired:]])
        return x, Frames(self.dense, positions, bias, 2 * self.stride)


def frames_for(samples: int, rough: bool = False) -> Frames:
    """Those that this much speech needs."""
    dense = -(-samples // FRAME) + MARGIN
    dense += -dense % SIZE_STEP
    return _frames(
        dense if dense + 2 * STAND_INS < FRAMES else FRAMES, ROUGH_STAND_INS if rough else STAND_INS
    )


@lru_cache(maxsize=2 * FRAMES // SIZE_STEP)
def _frames(dense: int, count: int) -> Frames:
    if dense == FRAMES:
        return Frames(dense, torch.arange(dense), None)
    stride, steps = (FRAMES - TAIL - dense) / count, torch.arange(count)
    stand_ins = (dense + (steps + steps * GOLDEN % 1) * stride).long()
    positions = torch.cat([torch.arange(dense), stand_ins, torch.arange(FRAMES - TAIL, FRAMES)])
    bias = torch.zeros(len(positions))
    bias[dense:-TAIL] = math.log(stride)
    return Frames(dense, positions, bias)
