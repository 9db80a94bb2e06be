"""Transcribes jobs on one engine, enough of them at a time to fill its batches."""

import asyncio
import math
import os
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from switchscribe.core.audio import SAMPLE_RATE, WINDOW
from switchscribe.core.errors import SwitchscribeError, UsageError, first_line
from switchscribe.devices.opening import Audio, open_audio, stated_duration
from switchscribe.files import transcribe_file
from switchscribe.jobs import STANDARD_INPUT, Job
from switchscribe.models.engine import Engine
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.settings import Settings
from switchscribe.transcript import Transcript

WINDOW_S = WINDOW / SAMPLE_RATE

Result = Transcript | str  # or why there is none


class Parcel(NamedTuple):
    """A job for another machine."""

    job: Job
    seconds: float
    size: int  # by which that one knows that its file of this name is the same

    @classmethod
    def of(cls, job: Job, seconds: float) -> Self:
        if (size := _size(job)) is None:
            raise UsageError(f"workers cannot read the pipe {job.source}; save it as a file")
        return cls(job, seconds, size)


class Transcriber:
    def __init__(self, settings: Settings, single: bool) -> None:
        """`single` says that the run has only one recording."""
        self._settings, self.single = settings, single
        self._held: dict[int, Audio] = {}  # pipes, which can be opened only once

    def probe(self, job: Job) -> float:
        """Its seconds, or zero if they are unknown."""
        if job.gathering:
            return max(stated_duration(file) for file, _ in job.gathering.sources)
        self._segmenter(job)
        audio = self._open(job)
        if _size(job) is not None:
            with audio:
                return audio.duration or 0.0
        self._held[id(job)] = audio
        return audio.duration or 0.0

    async def run(
        self,
        jobs: Sequence[tuple[Job, float]],
        engine: Engine,
        conclude: Callable[[Job, Result], object],
        advance: Callable[[float], object] = lambda seconds: None,
    ) -> None:
        async def see_through(job: Job, seconds: float) -> None:
            reported = 0.0

            def on_progress(reached: float) -> None:
                nonlocal reported
                advance(min(reached, seconds) - reported)
                reported = min(reached, seconds)

            try:
                result: Result = await self._transcribe(job, engine, on_progress)
            except Exception as error:
                result = failure_of(job, error)
            conclude(job, result)
            on_progress(seconds)

        running: dict[asyncio.Task[None], float] = {}
        async with asyncio.TaskGroup() as tasks:
            for job, seconds in jobs:
                # Long recordings fill batches by themselves, and so finish one after the other.
                while sum(running.values()) >= engine.recogniser.batch_size * WINDOW_S:
                    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    running = {task: load for task, load in running.items() if task not in done}
                task = tasks.create_task(see_through(job, seconds))
                running[task] = max(seconds or math.inf, WINDOW_S)  # unknown may be long

    def worker(self, load: Callable[[], Engine]) -> Callable[[Sequence[Parcel]], list[Result]]:
        engine = load()

        def work(parcels: Sequence[Parcel]) -> list[Result]:
            results: dict[int, Result] = {
                id(own.job): f"a worker has another {own.job.source}, or none; use a shared folder"
                for own in parcels
                if _size(own.job) != own.size
            }
            jobs = [(own.job, own.seconds) for own in parcels if id(own.job) not in results]
            asyncio.run(self.run(jobs, engine, lambda job, own: results.update({id(job): own})))
            return [results[id(own.job)] for own in parcels]

        return work

    def _open(self, job: Job) -> Audio:
        if held := self._held.pop(id(job), None):
            return held
        source, name = (
            (sys.stdin.buffer, "stdin") if job.source == STANDARD_INPUT else (job.source, None)
        )
        return open_audio(source, name, self._settings.profile, self._settings.audio_track)

    def _segmenter(self, job: Job) -> Segmenter:
        return self._settings.segmenter_for(str(job.source), self.single)

    async def _transcribe(
        self, job: Job, engine: Engine, on_progress: Callable[[float], object]
    ) -> Transcript:
        settings = self._settings
        if job.gathering:
            from switchscribe.combining import transcribe_together

            return await transcribe_together(job.gathering, engine, settings, on_progress)
        with self._open(job) as audio:
            choices = settings.languages, settings.labelling, settings.decoding
            return await transcribe_file(audio, engine, self._segmenter(job), *choices, on_progress)


def failure_of(job: Job, error: Exception) -> str:
    """Not even a fault of ours may stop the other files."""
    if isinstance(error, SwitchscribeError):
        return str(error)
    return f"could not transcribe {job.source} ({type(error).__name__}: {first_line(error)})"


def _size(job: Job) -> int | None:
    """In bytes, if it is a file."""
    is_file = job.source != STANDARD_INPUT and os.path.isfile(job.source)  # noqa: PTH113
    return job.source.stat().st_size if is_file else None
