"""The first stage: a source's blocks become an unbroken stream with speech probabilities."""

from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator

import numpy as np

from switchscribe.core.audio import FRAME, LEVEL, ROUNDING, Block, Floats, Samples, framed
from switchscribe.core.bearings import Bearing
from switchscribe.core.segments import Gap
from switchscribe.models.vad import SPEECH_OFF, VoiceState
from switchscribe.models.voice_engine import VoiceEngine

GRAIN = 2560  # 0.16 s: whole frames, and whole steps of the voice detector
BLOCK = 64 * GRAIN
LIVE_STEP = 3 * GRAIN  # the least; shorter ones would cost more than they gain in lag
MOST_GAIN = 100
MEMORY = 0.9  # how much of the loudness so far outlives a block, so that a pause is not turned up


async def hear(
    blocks: AsyncIterator[Block],
    engine: VoiceEngine,
    on_gap: Callable[[Gap], None],
    live: bool = False,
) -> AsyncIterator[Block]:
    """Holes become silence. A file's blocks all get one size, so that nothing later depends on
    the source's; a `live` stream's hold as much as there is."""
    start, state, loudness = 0, VoiceState(), 0.0
    levels, bearings = np.zeros(0, np.float32), deque[Bearing]()
    async for samples in _regroup(_fill_holes(blocks, on_gap, bearings), live):
        # The voice detector misses speech in a quiet recording, so it hears that turned up.
        centred = samples - samples.mean()
        levels = np.append(levels, framed(centred).std(1))[-BLOCK // FRAME :]
        loudness *= MEMORY ** (len(samples) / BLOCK)
        loudness = max(float(np.percentile(levels, 95)), loudness)
        gain = max(LEVEL / max(loudness, LEVEL / MOST_GAIN), 1) / max(loudness, 1)
        speech, state = await engine.speech(centred * np.float32(gain), state)
        yield Block(
            start, samples, speech=speech, bearings=tuple(_of_speech(bearings, start, speech))
        )
        start += len(samples)


def _of_speech(bearings: deque[Bearing], start: int, speech: Floats) -> Iterator[Bearing]:
    """Takes those of a block. A keyboard has a direction too, and is left out."""
    while bearings and (frame := (bearings[0].sample - start) // FRAME) < len(speech):
        bearing = bearings.popleft()
        if speech[max(frame, 0)] > SPEECH_OFF:
            yield bearing


async def _fill_holes(
    blocks: AsyncIterator[Block], on_gap: Callable[[Gap], None], bearings: deque[Bearing]
) -> AsyncIterator[Samples]:
    position = 0
    async for block in blocks:
        if block.start_sample > position + ROUNDING:
            on_gap(Gap(position, block.start_sample, "no audio"))
            for start in range(position, block.start_sample, BLOCK):
                yield np.zeros(min(BLOCK, block.start_sample - start), np.float32)
            position = block.start_sample
        bearings += block.bearings
        yield block.samples
        position += len(block.samples)


async def _regroup(parts: AsyncIterator[Samples], live: bool) -> AsyncIterator[Samples]:
    least, grain = (LIVE_STEP, GRAIN) if live else (BLOCK, BLOCK)
    held: list[Samples] = []
    count = 0
    async for part in parts:
        held.append(part)
        count += len(part)
        if count >= least:
            ready, rest = np.split(np.concatenate(held), [count - count % grain])
            for start in range(0, len(ready), BLOCK):
                yield ready[start : start + BLOCK]
            held, count = [rest], len(rest)
    if count:
        yield np.concatenate(held)
