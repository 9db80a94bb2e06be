"""A sender's audio, on disk until the server has acknowledged it."""

import json
import os
import secrets
import shutil
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from switchscribe.core.errors import BusyError
from switchscribe.core.pcm import Chunk, Lost, PcmFormat
from switchscribe.disk import (
    PRIVATE_FILE,
    claimed,
    open_private,
    private_folder,
    write_at,
    write_atomically,
    writing,
)
from switchscribe.waiting import Signal

VERSION = 1
LABEL = "spool.json"
STORED = "stored"  # holds the number of frames that the server has acknowledged
RESERVE, RESERVE_BYTES = "reserve", 1 << 16  # so that a spool that fills the disk can still be sent
PART_S = 30
LARGEST_READ = 1 << 18


@dataclass(frozen=True)
class Label:
    server: str
    sample_rate: int
    channels: int
    languages: list[str]
    speakers: str | None = None
    translate: str | None = None
    title: str | None = None
    room: str | None = None
    profile: str | dict[str, Any] | None = None
    terms: list[str] | None = None
    verbatim: bool | None = None
    meeting: str | None = None
    secret: str | None = None
    origin: int = 0  # the frame of the spool at which the meeting begins
    version: int = VERSION


class Spool:
    """A file for each stretch of audio and for each gap, named after its first frame."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, ExitStack()
        self._lock.enter_context(claimed(folder))
        self.label = Label(**json.loads((folder / LABEL).read_bytes()))
        self.format = PcmFormat(self.label.sample_rate, self.label.channels)
        self._parts = sorted(folder.glob("[0-9]*"))
        self.frames = self._end(self._parts[-1]) if self._parts else 0
        self.stored = int.from_bytes((folder / STORED).read_bytes())
        self.complete = False
        self.change = Signal()

    @classmethod
    def create(cls, outbox: Path, label: Label) -> "Spool":
        folder = private_folder(private_folder(outbox) / secrets.token_hex(8))
        write_atomically(folder / RESERVE, " " * RESERVE_BYTES, PRIVATE_FILE)
        write_atomically(folder / STORED, "\0" * 8, PRIVATE_FILE)
        write_atomically(folder / LABEL, json.dumps(asdict(label)), PRIVATE_FILE)
        return cls(folder)

    @classmethod
    def left_in(cls, outbox: Path, server: str) -> Iterator["Spool"]:
        """Those that a sender which is no longer running could not deliver to this server."""
        for path in sorted(outbox.glob(f"*/{LABEL}"), key=os.path.getmtime):
            with suppress(BusyError, OSError, ValueError, TypeError):
                if json.loads(path.read_bytes()).get("server") == server:
                    spool = cls(path.parent)
                    spool.finish()
                    yield spool

    def relabel(self, **changes: Any) -> None:
        self.label = replace(self.label, **changes)
        write_atomically(self.folder / LABEL, json.dumps(asdict(self.label)), PRIVATE_FILE)

    def append(self, chunk: Chunk) -> None:
        last = self._parts[-1] if self._parts else None
        if not (frames := self.format.count(chunk)):
            return
        path = self.folder / f"{self.frames:015}.{'gap' if isinstance(chunk, Lost) else 'pcm'}"
        if isinstance(chunk, Lost):
            write_atomically(path, json.dumps(asdict(chunk)), PRIVATE_FILE)
        else:
            longest = PART_S * self.format.sample_rate
            if last and last.suffix == ".pcm" and self.frames - int(last.stem) < longest:
                path = last
            with writing(path), open(open_private(path), "r+b", buffering=0) as file:  # noqa: PTH123
                offset = (self.frames - int(path.stem)) * self.format.frame_bytes
                write_at(file.fileno(), chunk, offset)
        if path != last:
            self._parts.append(path)
        self.frames += frames
        self.change.notify()

    def finish(self) -> None:
        self.complete = True
        (self.folder / RESERVE).unlink(missing_ok=True)
        self.change.notify()

    def read(self, frame: int) -> Chunk:
        """What comes next from a frame before the end."""
        index = self._after(frame)
        if index and frame < (end := self._end(path := self._parts[index - 1])):
            if path.suffix == ".gap":
                return Lost(end - frame, json.loads(path.read_bytes())["reason"])
            size = self.format.frame_bytes
            with path.open("rb") as file:
                file.seek((frame - int(path.stem)) * size)
                return file.read(min(end - frame, LARGEST_READ // size) * size)
        return Lost(int(self._parts[index].stem) - frame, "lost in a power cut")

    def release(self, frame: int) -> None:
        """What lies before this is safe on the server."""
        self.stored = frame
        with writing(path := self.folder / STORED), path.open("r+b") as file:
            file.write(frame.to_bytes(8))
        for _ in range(self._after(frame) - 1):
            self._parts.pop(0).unlink()

    def close(self, delete: bool) -> None:
        if delete:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._lock.close()

    def _after(self, frame: int) -> int:
        return bisect_right(self._parts, frame, key=lambda path: int(path.stem))

    def _end(self, part: Path) -> int:
        if part.suffix == ".gap":
            return int(part.stem) + int(json.loads(part.read_bytes())["frames"])
        return int(part.stem) + part.stat().st_size // self.format.frame_bytes
