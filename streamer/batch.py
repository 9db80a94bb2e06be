"""Sees jobs through to their written transcripts, here or on a cluster."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from switchscribe.cluster import Cluster, WorkerError
from switchscribe.core.errors import SwitchscribeError
from switchscribe.disk import write_atomically
from switchscribe.editing.saved import SavedRecord
from switchscribe.formats import render
from switchscribe.jobs import STANDARD_INPUT, Job
from switchscribe.models.engine import Engine
from switchscribe.settings import Settings
from switchscribe.transcriber import Parcel, Transcriber, failure_of
from switchscribe.transcript import Transcript
from switchscribe.walking import EDITS


@dataclass(frozen=True)
class Outcome:
    job: Job
    failure: str | None = None
    doubts: Sequence[str] = ()


class Batch:
    """Opening it looks into every recording, so that bad ones are known before models load."""

    def __init__(self, jobs: Sequence[Job], settings: Settings) -> None:
        self._settings, self._transcriber = settings, Transcriber(settings, len(jobs) == 1)
        self._waiting: list[tuple[Job, float]] = []
        self.outcomes: list[Outcome] = []
        self.printable = ""  # for standard output
        self.skipped = sum(not job.outputs for job in jobs)
        self.outdated = [job.source for job in jobs if job.outdated]
        for job in (job for job in jobs if job.outputs):
            try:
                self._waiting.append((job, self._transcriber.probe(job)))
            except SwitchscribeError as error:
                self.outcomes.append(Outcome(job, str(error)))
        self.total_s = sum(seconds for _, seconds in self._waiting)

    @property
    def has_work(self) -> bool:
        return bool(self._waiting)

    async def run(self, engine: Engine, advance: Callable[[float], object]) -> None:
        """`advance` is told of each further number of seconds that is done."""
        await self._transcriber.run(self._waiting, engine, self._conclude, advance)

    def run_on(
        self, cluster: Cluster, load: Callable[[], Engine], advance: Callable[[float], object]
    ) -> None:
        """The workers read the recordings, and this process writes the transcripts."""
        settings = replace(self._settings, labelling=self._settings.labelling.portable())
        start = partial(Transcriber(settings, self._transcriber.single).worker, load)
        longest_first = sorted(self._waiting, key=lambda own: -own[1])
        shares = cluster.shares((Parcel.of(*own), own[1]) for own in longest_first)
        while shares:
            suspects = []
            for number, results in cluster.map(start, shares):
                if isinstance(results, WorkerError) and shares[number][1:]:
                    suspects += shares[number]
                    continue
                for index, own in enumerate(shares[number]):
                    if isinstance(results, WorkerError):
                        self._conclude(own.job, f"could not transcribe {own.job.source}: {results}")
                    else:
                        self._conclude(own.job, results[index])
                    advance(own.seconds)
            shares = [[own] for own in suspects]

    def _conclude(self, job: Job, result: Transcript | str) -> None:
        if isinstance(result, str):
            self.outcomes.append(Outcome(job, result))
            return
        try:
            notes = self._deliver(job, result)
        except Exception as error:
            self.outcomes.append(Outcome(job, failure_of(job, error)))
            return
        name = "stdin" if job.source == STANDARD_INPUT else job.source
        damage = result.damage and f"{name} is {result.damage}"
        missing = result.missing and f"in {name}, {result.missing}; --overwrite tries again"
        self.outcomes.append(Outcome(job, damage or missing, [*result.doubts, *notes]))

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
