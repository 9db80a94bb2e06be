"""The shell around the pipeline that feeds it from a file and collects a transcript."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing
from itertools import islice
from pathlib import PurePath

from switchscribe.core.audio import Block, to_seconds
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Gap, Segment, Translation
from switchscribe.decoding import FULL, Decoding
from switchscribe.devices.opening import Audio, Track
from switchscribe.events import Done, Final, Progress
from switchscribe.models.engine import Engine
from switchscribe.pipeline import transcribe_stream
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.speakers.labelling import Labelling
from switchscribe.speakers.record import with_speakers
from switchscribe.transcript import Transcript
from switchscribe.waiting import in_thread

BLOCKS_A_READ = 30


async def transcribe_file(
    audio: Audio | Track,
    engine: Engine,
    segmenter: Segmenter,
    languages: Languages,
    labelling: Labelling,
    decoding: Decoding = FULL,
    on_progress: Callable[[float], object] = lambda seconds: None,
    on_final: Callable[[Segment], object] = lambda segment: None,
) -> Transcript:
    segments: list[Segment] = []
    gaps: list[Gap] = []
    translations: list[Translation] = []
    duration = 0.0
    blocks = read_blocks(audio.blocks())
    speakers = await in_thread(labelling.beside(audio.layout).start, engine)
    events = transcribe_stream(
        blocks, engine, segmenter, languages, speakers.diariser(engine), decoding
    )
    async with aclosing(events):
        async for event in events:
            match event:
                case Final(segment):
                    segments.append(segment)
                    on_final(segment)
                case Gap():
                    gaps.append(event)
                case Translation():
                    translations.append(event)
                case Progress(sample):
                    on_progress(to_seconds(sample))
                case Done(end_sample):
                    duration = to_seconds(end_sample)
    transcript = Transcript(
        name=PurePath(audio.name).stem,
        model=engine.recogniser.name,
        duration=duration,
        segments=tuple(segments),
        gaps=tuple(gaps),
        asked_languages=languages.codes,
        damage=audio.damage,
        audio_tracks=audio.audio_tracks,
        translations=tuple(translations),
    )
    cast = speakers.cast
    return await in_thread(with_speakers, transcript, cast.turns) if cast else transcript


async def read_blocks(blocks: Iterator[Block]) -> AsyncIterator[Block]:
    while ready := await in_thread(lambda: list(islice(blocks, BLOCKS_A_READ))):
        for block in ready:
            yield block
