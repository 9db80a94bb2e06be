"""The refined record: an ended meeting's audio, transcribed as any file is."""

import hashlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, closing
from dataclasses import replace

from switchscribe.core.audio import Block, to_seconds
from switchscribe.core.errors import BusyError, InputError, ModelError
from switchscribe.core.segments import UNTRANSLATED, Translation
from switchscribe.devices.file import AudioFile
from switchscribe.devices.profiles import profile_for
from switchscribe.disk import PRIVATE_FILE, write_atomically, writing
from switchscribe.events import Progress
from switchscribe.files import read_blocks
from switchscribe.formats.native import write_json
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.journalled import journalled
from switchscribe.meetings.scribe import Scribe
from switchscribe.meetings.speakers import take_up_speakers
from switchscribe.models.engine import Engine
from switchscribe.pipeline import transcribe_stream
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.speakers.record import with_speakers
from switchscribe.transcript import Transcript
from switchscribe.translating import translatable
from switchscribe.waiting import in_thread


def needs_refining(folder: Folder) -> bool:
    """Also when a crash came between the record and the tidying up."""
    details = folder.details
    untidy = folder.pcm.exists() or (folder.audio.exists() and not details.keep_audio)
    wanted = untidy or not folder.refined.exists()
    return wanted and details.ended is not None and details.failure is None


async def refine(
    folder: Folder,
    engine: Engine,
    advance: Callable[[float], object] = lambda seconds: None,
    again: bool = False,
) -> None:
    """Goes on where an interrupted run with the same models and wishes stopped.

    `advance` is told of each stretch of audio that is done, in seconds.
    """
    with folder.claimed():
        if not folder.details.ended:
            raise BusyError(f"{folder.id} has not ended, so it cannot be refined yet")
        if again or not folder.refined.exists():
            transcript = await _transcribe(folder, engine, advance)
            if transcript.missing:
                await in_thread(_keep_what_is_missing, folder, transcript.missing)
            text = await in_thread(write_json, transcript)
            await in_thread(write_atomically, folder.refined, text, PRIVATE_FILE)
            await in_thread(lambda: folder.update(failure=None, duration=transcript.duration))
        tidy(folder)


def _keep_what_is_missing(folder: Folder, missing: str) -> None:
    """The audio stays, for another try. So does a live record, which may have those words."""
    with writing(folder.path):
        for path in folder.path.glob("refining-*.jsonl"):
            path.unlink()
    if folder.details.upload is None or folder.refined.exists():
        raise ModelError(f"{folder.id} is left as it was, since {missing}; refine it again")
    folder.update(keep_audio=True)


def tidy(folder: Folder) -> None:
    """Removes what a claimed folder no longer needs, once it has its refined record."""
    spent = [folder.pcm, *folder.path.glob("refining-*.jsonl")]
    with writing(folder.path):
        for path in spent + [folder.audio] * (not folder.details.keep_audio):
            path.unlink(missing_ok=True)


async def _transcribe(
    folder: Folder, engine: Engine, advance: Callable[[float], object]
) -> Transcript:
    details, model = folder.details, engine.recogniser.name
    languages = await in_thread(translatable, details.languages_ever, engine)
    if details.upload is None and not details.frames:
        return Transcript(folder.id, model, 0.0, (), (), languages.codes)
    if not folder.audio.exists():
        raise InputError(f"the audio of {folder.id} has been removed, so it cannot be refined")
    setup = repr((model, details.speakers, str(engine.speaker_model), details.decoding)).encode()
    path = folder.path / f"refining-{hashlib.sha1(setup).hexdigest()[:8]}.jsonl"
    profile = profile_for(layout) if (layout := details.channel_layout) else None

    async def whole(_: object) -> AsyncIterator[Block]:
        with AudioFile(folder.audio, details.upload, profile) as audio:
            async for block in read_blocks(audio.blocks()):
                yield block

    with (
        closing(Journal(path)) as journal,
        AudioFile(folder.audio, details.upload, profile) as audio,
    ):
        start, reached = journal.covered_end, 0
        speakers, ledger = await take_up_speakers(folder, journal, engine, whole)
        blocks, diariser = (
            read_blocks(_from(start, audio.blocks())),
            speakers.diariser(engine, start),
        )
        events = transcribe_stream(
            blocks, engine, LanguageSegmenter(), languages, diariser, details.decoding
        )
        async with aclosing(Scribe(journal, ledger).write(events, start)) as written:
            async for event in written:
                if isinstance(event, Progress):
                    advance(to_seconds(event.sample - reached))
                    reached = event.sample
    record = await in_thread(journalled, path)
    live = await in_thread(journalled, folder.events)
    duration = to_seconds(max(start, reached))
    transcript = Transcript(
        folder.id,
        model,
        duration,
        record.finals,
        live.gaps + record.gaps,
        languages.codes,
        audio.damage,
        translations=_best(record.translations, live.translations),
    )
    labelled = any(final.speaker for final in record.finals)
    return await in_thread(with_speakers, transcript, record.turns) if labelled else transcript


def _best(new: Sequence[Translation], live: Sequence[Translation]) -> tuple[Translation, ...]:
    """The live ones stand in if the endpoint that made them is not to be had now."""
    return tuple(new if any(own.text != UNTRANSLATED for own in new) else live or new)


def _from(start: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.end_sample > start:
            skipped = max(start - block.start_sample, 0)
            rest = replace(
                block, start_sample=block.start_sample + skipped, samples=block.samples[skipped:]
            )
            yield rest.moved(-start)
