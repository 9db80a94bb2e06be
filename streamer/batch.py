"""Runs jobs on one engine, enough of them at a time to fill its batches."""

import asyncio
import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from switchscribe.core.audio import SAMPLE_RATE, WINDOW
from switchscribe.core.errors import SwitchscribeError, first_line
from switchscribe.devices.opening import Audio, open_audio, stated_duration
from switchscribe.disk import write_atomically
from switchscribe.editing.saved import SavedRecord
from switchscribe.files import transcribe_file
from switchscribe.formats import render
from switchscribe.jobs import STANDARD_INPUT, Job
from switchscribe.models.engine import Engine
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.settings import Settings
from switchscribe.transcript import Transcript
from switchscribe.walking import EDITS

WINDOW_S = WINDOW / SAMPLE_RATE


@dataclass(frozen=True)
class Outcome:
    job: Job
    failure: str | None = None
    doubts: Sequence[str] = ()


class Batch:
    """Opening it looks into every recording, so that bad ones are known before models load."""

    def __init__(self, jobs: Sequence[Job], settings: Settings) -> None:
        self._settings, self._single = settings, len(jobs) == 1
        self._held: dict[int, Audio] = {}  # pipes, which can be opened only once
        self._waiting: list[tuple[Job, float]] = []
        self.outcomes: list[Outcome] = []
        self.printable = ""  # for standard output
        self.skipped = sum(not job.outputs for job in jobs)
        self.outdated = [job.source for job in jobs if job.outdated]
        for job in (job for job in jobs if job.outputs):
            try:
                self._waiting.append((job, self._probe(job)))
            except SwitchscribeError as error:
                self.outcomes.append(Outcome(job, str(error)))
        self.total_s = sum(seconds for _, seconds in self._waiting)

    @property
    def has_work(self) -> bool:
        return bool(self._waiting)

    async def run(self, engine: Engine, advance: Callable[[float], object]) -> None:
        """`advance` is told of each further number of seconds that is done."""
        running: dict[asyncio.Task[None], float] = {}
        async with asyncio.TaskGroup() as tasks:
            for job, seconds in self._waiting:
                # Long recordings fill batches by themselves, and so finish one after the other.
                while sum(running.values()) >= engine.recogniser.batch_size * WINDOW_S:
                    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    running = {task: load for task, load in running.items() if task not in done}
                task = tasks.create_task(self._run(job, seconds, engine, advance))
                running[task] = max(seconds or math.inf, WINDOW_S)  # unknown may be long

    def _probe(self, job: Job) -> float:
        if job.gathering:
            return max(stated_duration(file) for file, _ in job.gathering.sources)
        self._segmenter(job)
        audio = self._open(job)
        if job.source.is_file() and job.source != STANDARD_INPUT:
            with audio:
                return audio.duration or 0.0
        self._held[id(job)] = audio
        return audio.duration or 0.0

    def _open(self, job: Job) -> Audio:
        if held := self._held.pop(id(job), None):
            return held
        source, name = (
            (sys.stdin.buffer, "stdin") if job.source == STANDARD_INPUT else (job.source, None)
        )
        return open_audio(source, name, self._settings.profile, self._settings.audio_track)

    def _segmenter(self, job: Job) -> Segmenter:
        return self._settings.segmenter_for(str(job.source), self._single)

    async def _run(
        self, job: Job, seconds: float, engine: Engine, advance: Callable[[float], object]
    ) -> None:
        reported = 0.0

        def on_progress(reached: float) -> None:
            nonlocal reported
            advance(min(reached, seconds) - reported)
            reported = min(reached, seconds)

        try:
            transcript = await self._transcribe(job, engine, on_progress)
            name = "stdin" if job.source == STANDARD_INPUT else job.source
            notes = self._deliver(job, transcript)
            damage = transcript.damage and f"{name} is {transcript.damage}"
            missing = (
                transcript.missing and f"in {name}, {transcript.missing}; --overwrite tries again"
            )
            self.outcomes.append(Outcome(job, damage or missing, [*transcript.doubts, *notes]))
        except SwitchscribeError as error:
            self.outcomes.append(Outcome(job, str(error)))
        except Exception as error:  # not even a fault of ours may stop the other files
            cause = f"{type(error).__name__}: {first_line(error)}"
            self.outcomes.append(Outcome(job, f"could not transcribe {job.source} ({cause})"))
        on_progress(seconds)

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

    def _deliver(self, job: Job, transcript: Transcript) -> list[str]:
        """Gives what the user should know."""
        if job.json and job.source.is_file() and not (job.gathering and job.gathering.sources[1:]):
            way = os.path.relpath(job.source.resolve(), job.json.parent.resolve())
            transcript = replace(
                transcript, recording=Path(way).as_posix(), audio_track=self._settings.audio_track
            )
        if job.json and os.path.exists(job.json.with_suffix(EDITS)):
            return SavedRecord(job.json).renew(transcript, job.outputs, job.overwrite)
        for format, path in job.outputs.items():
            if path is None:
                self.printable += str(render(transcript, format))
            else:
                write_atomically(path, render(transcript, format))
        return []
