"""A meeting on disk, and the data folder that holds them all."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from switchscribe.core.errors import BusyError, InputError, NotFoundError, first_line
from switchscribe.core.languages import ChineseScript, Languages
from switchscribe.core.pcm import PcmFormat
from switchscribe.decoding import FULL, Decoding
from switchscribe.devices.profiles import Layout
from switchscribe.disk import (
    PRIVATE_FILE,
    claimed,
    guarded,
    private_folder,
    sync_folder,
    write_atomically,
    writing,
)
from switchscribe.editing.corrections import CHECKED

VERSION = 1
ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}", re.ASCII)
DETAILS = "meeting.json"
SCRAP = ".scrap-"  # begins the name of what is on its way in or out
DAY_S = 24 * 3600


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def new_secret() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, kw_only=True)
class Details:
    version: int = VERSION
    created: str = field(default_factory=now)
    title: str | None = None
    date: str | None = None  # if it is not that of `created`
    room: str | None = None  # its id
    ended: str | None = None
    duration: float = 0.0  # seconds; like `frames`, it is filled in at the end
    frames: int = 0
    model: str
    refine_model: str
    languages: list[str]
    all_languages: list[str]  # that were allowed at any time; empty means any
    script: ChineseScript
    translate: str | None = None
    terms: list[str] = field(default_factory=list)
    verbatim: bool = False
    paused: bool = False
    pause_start: int | None = None  # the frame at which a gap begins that has no event yet
    speakers: str = "auto"  # or off, or their number
    speaker_model: str | None = None  # the file, unless it is the default one
    sample_rate: int = PcmFormat.sample_rate
    channels: int = 1
    layout: dict[str, Any] | None = None  # of the channels, as in a geometry file
    upload: str | None = None  # the file's name, if it was no live meeting
    keep_audio: bool = True
    failure: str | None = None  # why it cannot be refined
    secret: str = field(default_factory=new_secret)  # lets a sender resume
    viewer_token: str = field(default_factory=new_secret)

    @classmethod
    def of(
        cls,
        languages: Languages,
        speaker_model: Path | None = None,
        decoding: Decoding = FULL,
        **others: Any,
    ) -> "Details":
        codes = list(languages.codes)
        file = str(speaker_model.expanduser().absolute()) if speaker_model else None
        return cls(
            languages=codes,
            all_languages=codes,
            script=languages.script,
            translate=languages.translate,
            terms=list(decoding.terms),
            verbatim=decoding.verbatim,
            speaker_model=file,
            **others,
        )

    @property
    def day(self) -> str:
        return self.date or datetime.fromisoformat(self.created).astimezone().date().isoformat()

    @property
    def format(self) -> PcmFormat:
        return PcmFormat(self.sample_rate, self.channels)

    @property
    def channel_layout(self) -> Layout | None:
        return None if self.layout is None else Layout.parse(self.layout)

    @property
    def decoding(self) -> Decoding:
        return Decoding(terms=tuple(self.terms), verbatim=self.verbatim)

    @property
    def languages_now(self) -> Languages:
        return Languages(tuple(self.languages), self.script, self.translate)

    @property
    def languages_ever(self) -> Languages:
        return Languages(tuple(self.all_languages), self.script, self.translate)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name
        self.events, self.refined = path / "events.jsonl", path / "refined.json"
        self.data = path.parent.parent
        self.pcm = path / "audio.pcm"
        self.details = self._read()

    def _read(self) -> Details:
        try:
            stored = json.loads((self.path / DETAILS).read_bytes())
            if stored["version"] > VERSION:
                raise InputError(f"{self.id} was stored by a later switchscribe; upgrade to it")
            return Details(**stored)
        except FileNotFoundError as error:
            raise NotFoundError(f"there is no meeting {self.id}") from error
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"cannot read {self.path / DETAILS}: {first_line(error)}") from error

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Only the holder may write. Another may have done so until now."""
        self._read()  # a lock would bring a deleted folder back
        with claimed(self.path):
            self.details = self._read()
            yield

    def update(self, **changes: Any) -> None:
        self._read()  # a lock would bring a deleted folder back
        with guarded(self.path):  # a title can change while another holds the claim
            details = replace(self._read(), **changes)
            _write(self.path, details)
            self.details = details

    @property
    def audio(self) -> Path:
        """Where it is once the meeting has ended, unless it was removed."""
        return self.path / ("upload" if self.details.upload is not None else "audio.flac")

    @property
    def duration(self) -> float:
        format = self.details.format
        with suppress(FileNotFoundError):
            return round(self.pcm.stat().st_size / format.frame_bytes / format.sample_rate, 3)
        return self.details.duration

    @property
    def state(self) -> str:
        if self.refined.exists():
            return "refined"
        if self.details.ended:
            return "failed" if self.details.failure else "ended"
        with suppress(BusyError), claimed(self.path):
            return "interrupted"
        return "live"

    def summary(self) -> dict[str, Any]:
        """What may be shown to anyone who may read the meeting."""
        details = self.details
        return {
            "meeting": self.id,
            "state": self.state,
            "title": details.title,
            "date": details.day,
            "room": details.room,
            "checked": (self.path / CHECKED).exists(),
            "created": details.created,
            "duration": self.duration,
            "languages": details.all_languages,
            "audio": self.audio.exists() or self.pcm.exists(),
            "upload": details.upload,
            "failure": details.failure,
        }

    def delete(self) -> None:
        scrap = self.path.with_name(SCRAP + self.id)
        with self.claimed(), writing(self.path):
            self.path.rename(scrap)  # so that a crash leaves no half of a meeting
            shutil.rmtree(scrap)


def _write(folder: Path, details: Details) -> None:
    write_atomically(folder / DETAILS, json.dumps(asdict(details), indent=1) + "\n", PRIVATE_FILE)


class Store:
    def __init__(self, data: Path) -> None:
        self.data, self.path = data, data / "meetings"

    def ids(self) -> list[str]:
        """The oldest first."""
        try:
            return sorted(path.name for path in self.path.iterdir() if ID.fullmatch(path.name))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {first_line(error)}") from error

    def open(self, id: str) -> Folder:
        if not ID.fullmatch(id):
            raise NotFoundError(f"there is no meeting {id[:40]!a}")
        return Folder(self.path / id)

    def draft(self) -> Path:
        """An empty folder that nobody sees until it is given to `add`."""
        return private_folder(private_folder(self.path) / (SCRAP + secrets.token_hex(8)))

    def add(self, details: Details, draft: Path | None = None) -> Folder:
        draft = draft or self.draft()
        path = self.path / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        try:
            _write(draft, details)
            with writing(path):
                draft.rename(path)
                sync_folder(self.path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return Folder(path)

    def expire(self, keep_days: float | None) -> None:
        """Deletes meetings that ended longer ago, and what a crash left half made or deleted."""
        for scrap in self.path.glob(f"{SCRAP}*"):
            with suppress(OSError):
                if time.time() - scrap.stat().st_mtime > DAY_S:
                    shutil.rmtree(scrap)
        if keep_days is None:
            return
        for id in self.ids():
            with suppress(BusyError, InputError):
                folder = self.open(id)
                age = datetime.now(UTC) - datetime.fromisoformat(folder.details.ended or now())
                if folder.details.ended and age.total_seconds() > keep_days * DAY_S:
                    folder.delete()
