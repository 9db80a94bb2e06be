"""The results of `transcribe`, as records.

`NAME.json` and its other formats show the corrected text. `NAME.edits/` holds the edits, what the
model wrote, and a digest of each file that is ours to write again. One that has been changed by
other means is left alone; if that is `NAME.json`, it counts as newly transcribed.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from switchscribe.core.errors import InputError, NotFoundError, UsageError, first_line
from switchscribe.core.media import MEDIA
from switchscribe.core.segments import Span
from switchscribe.disk import as_bytes, guarded, write_atomically, writing
from switchscribe.editing.corrections import Corrections, erased
from switchscribe.editing.erasure import scrub_transcript, without
from switchscribe.editing.record import Record, Shelf, version_of
from switchscribe.formats import WRITERS, render, suffix
from switchscribe.formats.native import read_file, write_json
from switchscribe.jobs import HEAD_BYTES, transcripts_in
from switchscribe.transcript import Transcript
from switchscribe.walking import EDITS

SAME_LENGTH_S = 1.0


class SavedRecord(Record):
    def __init__(self, path: Path, shown: str = "", audio: Path | None = None) -> None:
        """`audio` is a folder to look in, if the recording has moved."""
        self.path, self.name, self._shown, self._audio = path, path.stem, shown, audio
        self.id = hashlib.sha1(os.fsencode(shown)).hexdigest()[:16]
        mode = path.stat().st_mode & 0o666 | 0o600 if path.is_file() else 0o666
        self.corrections = Corrections(folder := path.with_suffix(EDITS), mode)
        self._machine, self._ledger = folder / "machine.json", folder / "written.json"

    def summary(self) -> dict[str, Any]:
        with self.path.open("rb") as file:
            duration = re.search(rb'"duration": *([0-9]+(\.[0-9]+)?)', file.read(HEAD_BYTES))
        return {
            "meeting": self.id,
            "title": as_bytes(self._shown).decode(),
            "state": "transcribed",
            "created": datetime.fromtimestamp(self.path.stat().st_mtime, UTC).isoformat(),
            "duration": float(duration[1]) if duration else None,
            "checked": self.corrections.checked.exists(),
        }

    def stamp(self) -> object:
        return _digest_of(self._source())

    def machine(self) -> Transcript:
        return read_file(self._source(), self.name)

    def audio(self, machine: Transcript) -> Path | None:
        if not machine.recording and {own.track for own in machine.segments} - {None, "remote"}:
            return None  # it is of several files, and a namesake among those keeps another time
        stated = Path(machine.recording or self.name)
        names = [stated.name, *(f"{self.name}.{ending}" for ending in sorted(MEDIA))]
        folders = [self._audio / Path(self._shown).parent, self._audio] if self._audio else []
        places = [folder / name for folder in folders for name in names]
        places += [self.path.parent / name for name in (str(stated), *names)]
        return next(filter(os.path.isfile, places), None)

    @contextmanager
    def changing(self, erasing: bool = False) -> Iterator[None]:
        with writing(folder := self.corrections.folder):
            folder.mkdir(exist_ok=True)
        with guarded(folder, self.corrections.mode):
            if self._source() == self.path and self.path.exists():
                self._adopt()
            yield

    def scrub(self, span: Span) -> None:
        scrub_transcript(self._machine, span)

    def publish(
        self, wanted: Collection[str] = (), *, corrected: Callable[[], Transcript] | None = None
    ) -> list[str]:
        """The `wanted` formats are written whatever is there."""
        if not self._machine.exists():
            return []
        while True:  # rendering takes long, and so must not keep edits waiting
            before = self._versions()
            transcript = (corrected or self.corrected)()
            present = [name for name in WRITERS if name in wanted or self._export(name).exists()]
            rendered = {
                name: own for name in present if (own := _render(transcript, name)) is not None
            }
            with self.changing():
                if self._versions() == before:
                    return self._write(rendered, wanted)

    def keeps(self, path: Path, format: str) -> bool:
        """Whether that is the export which `publish` brings up to date."""
        return self._machine.exists() and path.resolve() == self._export(format).resolve()

    def renew(self, transcript: Transcript, wanted: Collection[str], overwrite: bool) -> list[str]:
        """Takes a new run's result. Gives what the user should know of that."""
        try:
            duration = self.machine().duration
        except InputError:
            if "json" not in wanted:
                raise
            write_atomically(self.path, write_json(transcript))  # that was asked for anyway
            duration = transcript.duration
        if abs(duration - transcript.duration) > SAME_LENGTH_S:
            folder = self.corrections.folder
            aside = folder.with_name(f"{folder.stem}.{datetime.now():%Y%m%d-%H%M%S}{EDITS}")
            with writing(folder):
                folder.rename(aside)
            for name in wanted:
                write_atomically(self._export(name), render(transcript, name))
            return [f"its edits were made to a recording of another length, and are now in {aside}"]
        with self.changing():
            if overwrite or "json" in wanted:
                # The recording may be an intact copy.
                for span in erased(self.corrections.edits()):
                    transcript = without(transcript, span)
                write_atomically(self._machine, write_json(transcript), self.corrections.mode)
        notes = [
            f"{name} lacks the edits, having been changed by hand" for name in self.publish(wanted)
        ]
        checked = self.corrections.checked.exists()
        return notes + ["it is marked as checked, so its text stays as it was"] * checked

    def _source(self) -> Path:
        ours = self._machine.exists() and self._is_ours("json", self._written())
        return self._machine if ours else self.path

    def _adopt(self) -> None:
        """Formats that say just what the JSON does were written with it."""
        transcript, written = read_file(self.path, self.name), self._written()
        for name in WRITERS:
            if (path := self._export(name)).exists() and not self._is_ours(name, written):
                same = name == "json" or _render(transcript, name) == path.read_bytes()
                written[name] = [str(_digest_of(path))] * same
        write_atomically(self._machine, self.path.read_bytes(), self.corrections.mode)
        self._note(written)

    def _write(self, rendered: dict[str, bytes], wanted: Collection[str]) -> list[str]:
        written = self._written()
        ours = [name for name in rendered if name in wanted or self._is_ours(name, written)]
        digests = {name: [hashlib.sha256(rendered[name]).hexdigest()] for name in ours}
        if due := [name for name in ours if [_digest_of(self._export(name))] != digests[name]]:
            # A crash between the two notes leaves either version known as ours.
            self._note(written | {name: written.get(name, []) + digests[name] for name in due})
            for name in due:
                write_atomically(self._export(name), rendered[name])
            self._note(written | digests)
        return [self._export(name).name for name in rendered if name not in ours]

    def _is_ours(self, format: str, written: dict[str, list[str]]) -> bool:
        return _digest_of(self._export(format)) in [None, *written.get(format, ())]

    def _written(self) -> dict[str, list[str]]:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return dict(json.loads(self._ledger.read_bytes()))
        return {}

    def _note(self, written: dict[str, list[str]]) -> None:
        write_atomically(self._ledger, json.dumps(written), self.corrections.mode)

    def _export(self, format: str) -> Path:
        return self.path.with_name(self.name + suffix(format))

    def _versions(self) -> object:
        own = self.corrections
        return [version_of(path) for path in (self._source(), own.log, own.checked)]


class SavedShelf(Shelf):
    def __init__(self, place: Path, audio: Path | None = None) -> None:
        """`place` is a folder, or one transcript."""
        self._place, self._audio = place, audio
        self._known: dict[str, SavedRecord] = {}
        if not os.path.exists(place):
            raise InputError(f"there is no folder {place}")
        if not list(self.records()):
            raise InputError(f"{place} holds no transcript to edit; run transcribe with -f json")

    def records(self) -> Iterator[Record]:
        folder = self._place if self._place.is_dir() else self._place.parent
        paths = transcripts_in(folder) if folder == self._place else [self._place]
        found = (
            SavedRecord(path, str(path.relative_to(folder).with_suffix("")), self._audio)
            for path in sorted(paths)
        )
        self._known = {record.id: record for record in found}
        return iter(self._known.values())

    def open(self, id: str) -> Record:
        if id not in self._known or not self._known[id].path.exists():
            raise NotFoundError("there is no such transcript")
        return self._known[id]


def _render(transcript: Transcript, format: str) -> bytes | None:
    with suppress(UsageError):  # as rttm without speakers
        return as_bytes(render(transcript, format))
    return None


def _digest_of(path: Path) -> str | None:
    try:
        return _digest(path, version) if (version := version_of(path)) else None
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error


@lru_cache(maxsize=256)
def _digest(path: Path, version: object) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
