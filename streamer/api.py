"""The blocking Python call."""

import asyncio
import os
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.decoding import Decoding
from switchscribe.devices.file import Source
from switchscribe.devices.opening import open_audio
from switchscribe.devices.profiles import profile_of
from switchscribe.files import transcribe_file
from switchscribe.gatherings import gathering_of
from switchscribe.models.catalogue import DEFAULT_LANGUAGE_MODEL, SIZES, Models, Routing
from switchscribe.models.engine import Backend, Device, Engine, Precision
from switchscribe.segmenters.lookup import Choice
from switchscribe.settings import Settings, together_of
from switchscribe.speakers.labelling import Labelling
from switchscribe.terms import Given, terms_of
from switchscribe.transcript import Transcript

Result = TypeVar("Result")

_recent_engine = lru_cache(maxsize=1)(Engine)


def transcribe(
    audio: Source | Sequence[str | os.PathLike[str]],
    languages: str | Iterable[str] | None = None,
    *,
    model: Models = "auto",
    language_model: str | os.PathLike[str] = DEFAULT_LANGUAGE_MODEL,
    backend: Backend | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
    segmenter: Choice | None = None,
    segments: str | os.PathLike[str] | None = None,
    profile: str | os.PathLike[str] | None = None,
    audio_track: int | None = None,
    tracks: bool = False,
    fuse: bool = False,
    decoding: str = "full",
    beam: int = 1,
    terms: Given = None,
    verbatim: bool = False,
    speakers: str | int = "auto",
    speaker_model: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    translate: str | None = None,
    translate_url: str | None = None,
    translate_model: str | None = None,
) -> Transcript:
    """Transcribe a path or a binary file, or with `tracks` or `fuse` a list of paths.

    The options are those of `switchscribe transcribe`.
    The models stay loaded for the next call with the same ones. A damaged recording gives the
    transcript of its intact part, with `damage` set. Every other fault is a `SwitchscribeError`.
    """
    labelling = Labelling.asked(speakers, _path(data), speaker_model)
    allowed = Languages.parse(languages).into(translate)
    device_facts = profile_of(profile), audio_track, together_of(tracks, fuse)
    settings = Settings(
        allowed,
        segmenter,
        _path(segments),
        labelling,
        Decoding.asked(decoding, beam, terms_of(terms), verbatim),
        *device_facts,
    )

    def loaded() -> Engine:
        routing = Routing.parse(model).within(allowed.codes)
        engine = _recent_engine(
            routing.spelled,
            () if routing.name in SIZES else allowed.codes,  # one Whisper serves any languages
            language_model=os.fspath(language_model),
            backend=backend,
            device=device,
            precision=precision,
            speaker_model=_path(speaker_model),
            translate_url=translate_url,
            translate_model=translate_model,
        )
        settings.prepare(engine)
        return engine

    paths = [audio] if isinstance(audio, str | os.PathLike) else audio
    if settings.together and isinstance(paths, Sequence) and paths:
        from switchscribe.combining import transcribe_together

        gathering = gathering_of(list(map(Path, paths)))
        return run_blocking(transcribe_together(gathering, loaded(), settings))
    if settings.together or (isinstance(audio, Sequence) and not isinstance(audio, str)):
        raise UsageError("a list of paths needs tracks=True or fuse=True, and those need paths")
    with open_audio(audio, None, settings.profile, audio_track) as file:
        cutter = settings.segmenter_for(file.name)
        return run_blocking(
            transcribe_file(file, loaded(), cutter, allowed, labelling, settings.decoding)
        )


def _path(given: str | os.PathLike[str] | None) -> Path | None:
    return Path(given) if given else None


def run_blocking(work: Coroutine[Any, Any, Result]) -> Result:
    """Like `asyncio.run`, but on its own thread, since a notebook already runs a loop on this."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        finally:
            with suppress(RuntimeError):  # unless this is Ctrl-C, the loop is closed by now
                loop.call_soon_threadsafe(task.cancel)
