"""The first stage: a source's blocks become an unbroken stream with speech probabilities."""

from collections.abc import AsyncIterator, Callable

import numpy as np

from switchscribe.core.audio import LEVEL, Block, Samples, framed
from switchscribe.core.segments import Gap
from switchscribe.models.engine import Engine
from switchscribe.models.vad import VoiceState

BLOCK = 163_840  # 10.24 s: whole frames, and whole steps of the voice detector
MOST_GAIN = 100
MEMORY = 0.9  # how much of the loudness so far outlives a block, so that a pause is not turned up
ROUNDING = 160  # a source's starts may be off by this many samples without there being a hole


async def hear(
    blocks: AsyncIterator[Block], engine: Engine, on_gap: Callable[[Gap], None]
) -> AsyncIterator[Block]:
    """Blocks of one size, so that nothing later depends on the source's. Holes become silence."""
    start, state, loudness = 0, VoiceState(), 0.0
    async for samples in _regroup(_fill_holes(blocks, on_gap)):
        # The voice detector misses speech in a quiet recording, so it hears that turned up.
        centred = samples - samples.mean()
        loudness = max(float(np.percentile(framed(centred).std(1), 95)), MEMORY * loudness)
        gain = max(LEVEL / max(loudness, LEVEL / MOST_GAIN), 1) / max(loudness, 1)
        speech, state = await engine.speech(centred * np.float32(gain), state)
        yield Block(start, samples, speech=speech)
        start += len(samples)


async def _fill_holes(
    blocks: AsyncIterator[Block], on_gap: Callable[[Gap], None]
) -> AsyncIterator[Samples]:
    position = 0
    async for block in blocks:
        if block.start_sample > position + ROUNDING:
            on_gap(Gap(position, block.start_sample, "no audio"))
            for start in range(position, block.start_sample, BLOCK):
                yield np.zeros(min(BLOCK, block.start_sample - start), np.float32)
            position = block.start_sample
        yield block.samples
        position += len(block.samples)


async def _regroup(parts: AsyncIterator[Samples]) -> AsyncIterator[Samples]:
    held: list[Samples] = []
    count = 0
    async for part in parts:
        held.append(part)
        count += len(part)
        if count >= BLOCK:
            joined = np.concatenate(held)
            for start in range(0, count - BLOCK + 1, BLOCK):
                yield joined[start : start + BLOCK]
            count %= BLOCK
            held = [joined[len(joined) - count :]]
    if count:
        yield np.concatenate(held)
