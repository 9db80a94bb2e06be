"""From a clip of one person to their voiceprint."""

from collections import Counter
from collections.abc import AsyncIterator
from datetime import UTC, datetime

import numpy as np

from switchscribe.core.audio import Block, levelled, to_samples, to_seconds
from switchscribe.core.errors import InputError
from switchscribe.core.tape import Tape
from switchscribe.hearing import hear
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.segmenters.tracks import track_activity
from switchscribe.speakers.clustering import find_voices
from switchscribe.speakers.pieces import cut_pieces, embedded
from switchscribe.speakers.voiceprints import Voiceprint

LONGEST = to_samples(180)  # of a clip that is listened to
LEAST_S = 3.0
PART = to_samples(20)
MAIN_SHARE = 0.75


async def enrol(
    name: str,
    blocks: AsyncIterator[Block],
    clip_name: str,
    engine: VoiceEngine,
    least_s: float = LEAST_S,
) -> Voiceprint:
    embedder, tape = engine.embedder, Tape()
    async for block in hear(blocks, engine, lambda gap: None):
        tape.append(block)
        if tape.end_sample >= LONGEST:
            break
    clip = tape.block(0, tape.end_sample)
    cut = cut_pieces(clip, await track_activity(clip, engine.activity)) if tape.end_sample else []
    pieces = await embedded(cut, engine)
    voices = find_voices(pieces).label(pieces).tolist()
    shares: Counter[int] = Counter()
    for piece, voice in zip(pieces, voices, strict=True):
        shares[voice] += piece.length if piece.seconds else 0
    if (seconds := sum(piece.seconds for piece in pieces)) < least_s:
        raise InputError(
            f"{clip_name} holds {seconds:.1f} s of speech; a voice needs {least_s:g} s, "
            "and is better known from 15"
        )
    ((main, length),) = shares.most_common(1)
    if length < MAIN_SHARE * shares.total():
        raise InputError(f"more than one person seems to speak in {clip_name}; give a clip of one")
    own = (samples for (p, samples), v in zip(cut, voices, strict=True) if v == main and p.seconds)
    speech = np.concatenate([levelled(samples) for samples in own])
    # An embedder knows a voice much better from one long stretch than from many short ones.
    vector = np.mean(await engine.embed(np.array_split(speech, -(-len(speech) // PART))), 0)
    return Voiceprint(
        name=name,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        seconds=round(to_seconds(len(speech)), 1),
        embedder=embedder.name,
        embedder_sha256=embedder.fingerprint,
        embedding=(vector / np.linalg.norm(vector)).astype(float).round(6).tolist(),
    )
