"""The append-only record of a meeting, which also says what audio has been worked through.

A line is an event, or `covered`, or both. A final shares its line with the audio that it accounts
for, so that after a crash neither is there without the other.
"""

import json
import os
import threading
from array import array
from collections.abc import Sequence
from pathlib import Path

from switchscribe.core.errors import InputError, first_line
from switchscribe.core.segments import Span
from switchscribe.disk import open_private, sync_folder, write_at, writing
from switchscribe.entries import Entry, read_entries
from switchscribe.turns import Numbers


def as_event(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key != "covered"}


class Journal:
    """What it tells of is on disk. `append` blocks, and may be called from any thread."""

    def __init__(self, path: Path) -> None:
        self.path, self._size = path, 0
        self._places = array("q")  # the first byte and the size of each event
        self._lock = threading.Lock()
        self.covered: tuple[Span, ...] = ()  # in order, and apart
        self.gap_end = 0.0  # in seconds, of the latest
        self.done = False
        self.numbers = Numbers()
        for entry, size in read_entries(path):
            self._note(entry, size)
            if segment := entry.get("segment"):
                self.numbers.id = max(self.numbers.id, segment["id"] + 1)
                self.numbers.turn = max(self.numbers.turn, segment["turn"] + 1)
        self._file = open(open_private(path), "r+b", buffering=0)  # noqa: PTH123, SIM115
        with writing(path):
            self._file.truncate(self._size)
            os.fsync(self._file.fileno())
            sync_folder(path.parent)

    @property
    def seq(self) -> int:
        """Of the latest event."""
        return len(self._places) // 2

    @property
    def covered_end(self) -> int:
        return self.covered[-1].end_sample if self.covered else 0

    def covers(self, sample: int) -> bool:
        return any(span.start_sample <= sample < span.end_sample for span in self.covered)

    def first_hole(self, before: int) -> Span | None:
        start = 0
        for span in (*self.covered, Span(before, before)):
            if start < (end := min(span.start_sample, before)):
                return Span(start, end)
            start = span.end_sample
        return None

    def append(self, entries: Sequence[Entry]) -> None:
        """Those with a `type` are events, and get their `seq`."""
        with self._lock, writing(self.path):
            seq, lines = self.seq, []
            for entry in entries:
                if "type" in entry:
                    entry = {"type": entry["type"], "seq": (seq := seq + 1), **entry}
                lines.append(json.dumps(entry, ensure_ascii=False).encode() + b"\n")
            write_at(self._file.fileno(), b"".join(lines), self._size)
            os.fsync(self._file.fileno())
            for entry, line in zip(entries, lines, strict=True):
                self._note(entry, len(line))

    def event(self, seq: int) -> Entry:
        """This still works after `close`, for a reader that is behind."""
        start, size = self._places[2 * seq - 2 : 2 * seq]
        try:
            with self.path.open("rb") as file:
                return as_event(json.loads(os.pread(file.fileno(), size, start)))
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {first_line(error)}") from error

    def close(self) -> None:
        self._file.close()

    def _note(self, entry: Entry, size: int) -> None:
        if "covered" in entry:
            self.covered = _joined(self.covered, Span(*entry["covered"]))
        if "type" in entry:
            self._places.extend(array("q", (self._size, size)))
        if entry.get("type") == "gap":
            self.gap_end = max(self.gap_end, entry["end"])
        self.done |= entry.get("type") == "done"
        self._size += size


def _joined(spans: Sequence[Span], new: Span) -> tuple[Span, ...]:
    apart = [span for span in spans if span.overlap(new) < 0]
    touching = [new, *(span for span in spans if span.overlap(new) >= 0)]
    whole = Span(min(s.start_sample for s in touching), max(s.end_sample for s in touching))
    return tuple(sorted([*apart, whole], key=lambda span: span.start_sample))
