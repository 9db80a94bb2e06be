"""Takes up the speakers of a meeting that was interrupted.

No embedding is ever stored with a meeting, so they are made again from some of each one's turns.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from switchscribe.core.audio import Block, to_samples, to_seconds
from switchscribe.core.bearings import place_of
from switchscribe.core.segments import Span, SpeakerTurn
from switchscribe.core.tape import Tape
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.speakers.pieces import Piece, embedded

if TYPE_CHECKING:
    from switchscribe.speakers.cast import Cast

LENGTH = to_samples(1.6)
MOST = 20  # pieces of each speaker
MOST_OF_A_TURN = 5


def excerpts(turns: Sequence[SpeakerTurn]) -> list[SpeakerTurn]:
    """In order: the middles of each speaker's longest turns, in pieces."""
    found: dict[str, list[SpeakerTurn]] = {}
    for turn in sorted(turns, key=lambda turn: -turn.length):
        own = found.setdefault(turn.speaker, [])
        length = min(turn.length, LENGTH)
        count = min(turn.length // max(length, 1), MOST_OF_A_TURN, MOST - len(own))
        edges = (
            turn.start_sample + (turn.length - count * length) // 2 + length * np.arange(count + 1)
        )
        own += [SpeakerTurn(start, end, turn.speaker) for start, end in pairwise(edges.tolist())]
    return sorted((part for own in found.values() for part in own), key=lambda t: t.start_sample)


async def recall(
    cast: "Cast", wanted: Sequence[SpeakerTurn], blocks: AsyncIterator[Block], engine: VoiceEngine
) -> None:
    """`blocks` must be in order, and hold the excerpts that are `wanted`."""
    tapes = [Tape() for _ in wanted]
    async for block in blocks:
        for excerpt, tape in zip(wanted, tapes, strict=True):
            if excerpt.overlap(Span(block.start_sample, block.end_sample)) > 0:
                tape.append(block)
    for number, label in enumerate(dict.fromkeys(excerpt.speaker for excerpt in wanted), 1):
        own = [
            (
                Piece(
                    part.start_sample,
                    part.end_sample,
                    -number,
                    to_seconds(part.length),
                    place=place_of(tape.bearings(part.start_sample, part.end_sample)),
                ),
                tape.samples(part.start_sample, part.end_sample),
            )
            for part, tape in zip(wanted, tapes, strict=True)
            if part.speaker == label
        ]
        cast.recall(
            label, await embedded(own, engine) if cast.embeds else [piece for piece, _ in own]
        )
    await asyncio.to_thread(cast.regroup)
