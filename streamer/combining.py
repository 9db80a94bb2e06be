"""One transcript from several recordings of a meeting."""

import asyncio
import unicodedata
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import numpy as np

from switchscribe.core.audio import SAMPLE_RATE, Block, Floats, framed, smoothed, to_frames
from switchscribe.core.errors import UsageError
from switchscribe.core.segments import Segment, Span, SpeakerTurn, Word, meeting_each
from switchscribe.devices.bleed import without_bleed
from switchscribe.devices.ensemble import aligned, read_track, tracks_within
from switchscribe.devices.opening import Track, held
from switchscribe.files import read_blocks, transcribe_file
from switchscribe.gatherings import Gathering
from switchscribe.hearing import hear
from switchscribe.models.engine import Engine
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.segmenters.protocol import Cuts, Segmenter
from switchscribe.settings import Settings
from switchscribe.speakers.labelling import Labelling
from switchscribe.speakers.record import completed, with_speakers
from switchscribe.transcript import Transcript
from switchscribe.waiting import in_thread

UNLABELLED = Labelling("off")
DEAF = 0.3  # of the speech that another device hears around the same time
DOUBT = 0.5  # a word less likely than this counts against its device


async def transcribe_together(
    gathering: Gathering,
    engine: Engine,
    settings: Settings,
    on_progress: Callable[[float], object] = lambda seconds: None,
) -> Transcript:
    name, tracks = gathering.place.name, await in_thread(_prepared, gathering.sources, settings)
    reached = [0.0] * len(tracks)

    async def transcribe(
        index: int, segmenter: Segmenter, labelling: Labelling = UNLABELLED
    ) -> Transcript:
        def note(seconds: float) -> None:
            reached[index] = seconds
            on_progress(sum(reached) / len(tracks))

        parts = segmenter, settings.languages, labelling, settings.decoding, note
        return await transcribe_file(tracks[index], engine, *parts)

    if settings.together == "tracks":
        each = await asyncio.gather(
            *(
                transcribe(n, settings.segmenter_for(own.name, False))
                for n, own in enumerate(tracks)
            )
        )
        whole = _side_by_side(each, tracks, labelled=settings.labelling.mode != "off")
    else:
        speech = [await _speech_by_second(own, engine) for own in tracks]
        tracks[0] = replace(tracks[0], samples=await in_thread(held, _filled(tracks, speech)))
        watched = _Watched(settings.segmenter_for(name))
        first = await transcribe(0, watched, settings.labelling)
        # One that has ended before any speech begins has nothing to add.
        reaching = [
            n
            for n, own in enumerate(tracks)
            if n and any(cut.start_sample < len(own.samples) for cut in watched.cuts)
        ]
        others = await asyncio.gather(
            *(transcribe(n, OracleSegmenter(watched.cuts)) for n in reaching)
        )
        whole = _best_of([first, *others], [tracks[n] for n in (0, *reaching)], watched.cuts)
    damage = next((own.damage for own in tracks if own.damage), None)
    return replace(whole, name=name, duration=max(own.duration for own in tracks), damage=damage)


def _prepared(sources: Sequence[tuple[Path, str]], settings: Settings) -> list[Track]:
    fusing = settings.together == "fuse"
    if len(sources) == 1:
        if settings.profile:
            raise UsageError(f"{sources[0][0]} is taken apart by channel, so it has no --profile")
        tracks = tracks_within(*sources[0])
    else:
        tracks = aligned([read_track(*own, settings.profile) for own in sources], strict=fusing)
    tracks = [replace(own, name=_as_label(own.name)) for own in tracks]
    if not fusing:
        return without_bleed(tracks)
    return sorted(tracks, key=_clarity, reverse=True)


def _as_label(name: str) -> str:
    """A file's name or a track's title may hold anything."""
    shown = (own if own.isprintable() else " " for own in unicodedata.normalize("NFC", name))
    return " ".join("".join(shown).split()) or "Track"


def _clarity(track: Track) -> float:
    """Noise and reverberation fill the dips in speech, so the clearest has the deepest."""
    seconds = (framed(block.samples).var(1) for block in track.blocks())
    depths = [np.log(own + 1e-12).std() for own in seconds if own.all()]
    return float(np.mean(depths)) if depths else 0.0


async def _speech_by_second(track: Track, engine: Engine) -> Floats:
    blocks = hear(read_blocks(track.blocks()), engine, lambda gap: None)
    speech = np.concatenate([np.zeros(1, np.float32), *[own.speech async for own in blocks]])
    return smoothed(framed(speech, to_frames(1)).mean(1), 3)


def _filled(tracks: Sequence[Track], speech: Sequence[Floats]) -> Iterator[Block]:
    """The first, and another wherever that is muted, away, or not yet running."""
    longest = max(map(len, speech))
    shares = np.stack([np.pad(own, (0, longest - len(own))) for own in speech])
    deaf = shares[0] < DEAF * (shares.max(0) - 0.1)
    for second, index in enumerate(np.where(deaf, shares.argmax(0), 0)):
        if len(samples := tracks[index].samples[second * SAMPLE_RATE :][:SAMPLE_RATE]):
            yield Block(second * SAMPLE_RATE, samples)


def _side_by_side(
    each: Sequence[Transcript], tracks: Sequence[Track], labelled: bool
) -> Transcript:
    segments = [
        replace(
            segment, speaker=track.name if labelled else None, track=track.name, voice=track.name
        )
        for own, track in zip(each, tracks, strict=True)
        for segment in own.segments
    ]
    turns = [SpeakerTurn(s.start_sample, s.end_sample, s.speaker) for s in segments if s.speaker]
    translations = sorted(
        (own for part in each for own in part.translations), key=lambda own: own.start_sample
    )
    return completed(replace(each[0], translations=tuple(translations)), segments, turns)


def _best_of(
    each: Sequence[Transcript], tracks: Sequence[Track], cuts: Sequence[Segment]
) -> Transcript:
    """For each cut, the words of the device that gave the most sure ones."""
    options = []
    for own, track in zip(each, tracks, strict=True):
        words = sorted(
            (w for s in own.segments for w in s.words), key=lambda word: word.start_sample
        )
        widened = [Span(cut.start_sample - 1, cut.end_sample + 1) for cut in cuts]
        near = meeting_each(widened, words)
        options.append(
            [
                ([w for w in found if _lies_in(w, cut)], track.name)
                for cut, found in zip(cuts, near, strict=True)
            ]
        )
    segments = []
    for cut, *heard in zip(cuts, *options, strict=True):
        words, device = max(
            heard,
            key=lambda own: sum(word.probability - DOUBT for word in own[0]) if own[0] else -np.inf,
        )
        if words:
            language = cut.language or mode(word.language for word in words)
            segments.append(
                replace(cut, language=language, speaker=None, track=device).with_words(words)
            )
    whole = completed(each[0], segments, ())
    return with_speakers(whole, each[0].turns) if each[0].turns else whole


def _lies_in(word: Word, cut: Span) -> bool:
    """One without length, at the very edge between two cuts, goes to the later."""
    return (
        cut.start_sample <= word.start_sample < cut.end_sample and word.end_sample <= cut.end_sample
    )


@dataclass(frozen=True)
class _Watched(Segmenter):
    inner: Segmenter
    cuts: list[Segment] = field(default_factory=list)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        async for found in self.inner(blocks, engine, languages):
            self.cuts.extend(found.segments)
            yield found
