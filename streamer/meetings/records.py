"""The transcripts that a meeting's folder holds."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from switchscribe.core.audio import WINDOW
from switchscribe.core.errors import InputError, UsageError, first_line
from switchscribe.core.segments import Segment, Span
from switchscribe.decoding import Decoding
from switchscribe.devices.profiles import MIX, Profile, profile_for
from switchscribe.disk import PRIVATE_FILE, guarded, writing
from switchscribe.editing.corrections import Corrections
from switchscribe.editing.erasure import scrub_entries, scrub_transcript
from switchscribe.editing.record import Record, Shelf, version_of
from switchscribe.formats.native import read_json
from switchscribe.meetings.folder import Folder, Store
from switchscribe.meetings.journalled import journalled
from switchscribe.speakers.record import completed
from switchscribe.transcript import Transcript, joined


def transcript_of(folder: Folder, live: bool = False) -> Transcript:
    """With its edits. The refined record if there is one, unless the `live` one is asked for."""
    record = MeetingRecord(folder)
    return record.corrected(record.machine(live=True) if live else None)


class MeetingRecord(Record):
    def __init__(self, folder: Folder) -> None:
        upload = folder.details.upload
        self.id, self.name = folder.id, folder.id if upload is None else PurePath(upload).stem
        self.corrections, self._folder = Corrections(folder.path, PRIVATE_FILE), folder

    def summary(self) -> dict[str, Any]:
        return Folder(self._folder.path).summary()

    @property
    def decoding(self) -> Decoding:
        return Folder(self._folder.path).details.decoding

    def stamp(self) -> object:
        return version_of(self._folder.refined) or version_of(self._folder.events)

    def machine(self, live: bool = False) -> Transcript:
        folder = Folder(self._folder.path)
        details, refined = folder.details, folder.refined.exists() and not live
        if details.upload is not None and not refined:
            cure = details.failure or "it has no live record, and its refined one is not ready"
            raise UsageError(f"{folder.id} is an uploaded file: {cure}")
        try:
            if refined:
                return read_json(folder.refined.read_bytes(), self.name)
            record = journalled(folder.events)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"the record of {self.id} is damaged: {first_line(error)}") from error
        transcript = Transcript(
            self.name,
            details.model,
            folder.duration,
            record.finals,
            record.gaps,
            tuple(details.all_languages),
            translations=record.translations,
        )
        if any(final.speaker for final in record.finals):
            transcript = completed(transcript, record.finals, record.turns)
        return replace(transcript, segments=_whole(transcript.segments))

    @property
    def listening(self) -> Profile:  # type: ignore[override]
        layout = self._folder.details.channel_layout
        return profile_for(layout.for_people) if layout else MIX

    def audio(self, machine: Transcript) -> Path | None:
        return self._folder.audio if self._folder.audio.exists() else None

    def described(self, transcript: Transcript) -> Transcript:
        details = self._folder.details
        return replace(transcript, name=self.name, title=details.title, date=details.day)

    @contextmanager
    def changing(self, erasing: bool = False) -> Iterator[None]:
        if not (folder := Folder(self._folder.path)).details.ended:
            raise UsageError("a meeting can be corrected once it has ended")
        with ExitStack() as stack:
            if erasing:
                stack.enter_context(folder.claimed())
            stack.enter_context(guarded(folder.path))
            yield

    def scrub(self, span: Span) -> None:
        folder = self._folder
        scrub_transcript(folder.refined, span)
        for journal in (folder.events, *folder.path.glob("refining-*.jsonl")):
            scrub_entries(journal, span)
        with writing(folder.path):  # what a crash may have left
            for path in (folder.pcm, *folder.path.glob(".*.tmp"), *folder.path.glob(".*.flac")):
                path.unlink(missing_ok=True)


class MeetingShelf(Shelf):
    def __init__(self, store: Store) -> None:
        self._store = store

    def records(self) -> Iterator[Record]:
        for id in self._store.ids():
            with suppress(InputError):  # `meetings list` tells of it
                yield self.open(id)

    def open(self, id: str) -> Record:
        return MeetingRecord(self._store.open(id))


def _whole(finals: Iterable[Segment]) -> tuple[Segment, ...]:
    """The finals of a turn, joined into segments as long as a file's."""
    groups: list[list[Segment]] = []
    for final in finals:
        first = groups[-1][0] if groups else None
        if first and first.turn == final.turn and final.end_sample - first.start_sample <= WINDOW:
            groups[-1].append(final)
        else:
            groups.append([final])
    return tuple(map(joined, groups))
