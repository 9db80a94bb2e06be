"""A record that is open in the editor. The disk is the truth, and this follows it."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import ConflictError, UsageError
from switchscribe.core.segments import Span
from switchscribe.devices.silencing import silence
from switchscribe.disk import PRIVATE_FILE, replacing
from switchscribe.editing.corrections import after, erased, in_force
from switchscribe.editing.record import Record, version_of
from switchscribe.editing.sheet import Sheet, Turn
from switchscribe.editing.steps import Step, applied
from switchscribe.entries import Entry
from switchscribe.formats.native import gap_fields, translation_fields
from switchscribe.transcript import Transcript

REMEMBERED = 200  # revisions that someone may still be looking at


class Draft:
    """Its methods block, and may be called from any thread."""

    def __init__(self, record: Record) -> None:
        self.record, self._lock = record, threading.RLock()
        self._base_stamp: object = None
        self._revision = ""
        self._stages: list[tuple[int, Sheet]] = []  # after each edit in force, and before the first
        self._edits: Sequence[Entry] = ()  # that the base has not had
        self._earlier: dict[str, Sheet] = {}

    @property
    def sheet(self) -> Sheet:
        with self._lock:
            self._follow()
            return self._stages[-1][1]

    @property
    def audio(self) -> Path | None:
        return self.record.audio(self.sheet.rest)

    def view(self, since: str = "") -> dict[str, Any]:
        """For the page, without the turns that it has from that revision."""
        with self._lock:
            sheet, revision, known = self.sheet, self._revision, self._earlier.get(since)
        rest, audio = sheet.rest, self.record.audio(sheet.rest)
        view = self.record.summary() | {"revision": revision, "audio": audio and audio.name}
        if since == revision:
            return view
        held = {turn.key for turn in known.turns} if known else set()
        return view | {
            "duration": rest.duration,
            "languages": list(rest.asked_languages),
            "order": [turn.key for turn in sheet.turns],
            "turns": {turn.key: turn.shown for turn in sheet.turns if turn.key not in held},
            "translations": list(map(translation_fields, rest.translations)),
            "gaps": list(map(gap_fields, rest.gaps)),
        }

    def as_seen(self, key: str) -> Turn:
        """A turn as it is, or as it was when somebody began to edit it."""
        with self._lock:
            for sheet in (self.sheet, *reversed(self._earlier.values())):
                if (index := sheet.find(key)) is not None:
                    return sheet.turns[index]
        raise ConflictError

    def edit(self, steps_for: Callable[[Sheet], Iterable[Step]]) -> int | None:
        """Gives the edit's number, unless it would change nothing."""
        with self._changing() as sheet:
            if not (steps := list(steps_for(sheet))):
                return None
            edited = applied(sheet, steps)  # first, so that one that fails is never stored
            self._stages.append((seq := self.record.corrections.append(steps=steps), edited))
            return seq

    def publish(self) -> list[str]:
        return self.record.publish(corrected=self._corrected)

    def _corrected(self) -> Transcript:
        with self._lock:
            sheet = self.sheet
            last = self._edits[-1].get("id") if self._edits else sheet.rest.last_edit
        return self.record.described(sheet.with_rest(last_edit=last).transcript)

    def undo(self, seq: int) -> int:
        with self._changing():
            edit = next((own for own in self._edits if own["seq"] == seq), None)
            if edit is None or erased([edit]):
                raise UsageError("that cannot be undone")
            return self.record.corrections.append(undo=seq)

    def check(self, checked: bool, revision: str) -> None:
        with self._changing():
            if checked and revision != self._revision:
                raise ConflictError(
                    "the transcript has just changed; look at that, and mark it again"
                )
            self.record.corrections.check(self.record.base() if checked else None)

    def erase(self, span: Span) -> list[str]:
        """Gives the files that may still hold the words. The audio goes first, since if anything
        fails it is that, and then nothing has changed."""
        record, end = self.record, to_samples(self.sheet.rest.duration)
        if (span := Span(span.start_sample, min(span.end_sample, end))).length <= 0:
            raise UsageError(
                "the stretch to erase must lie in the recording, and end after it starts"
            )
        with record.changing(erasing=True):
            if audio := self.audio:
                with replacing(audio.resolve(), PRIVATE_FILE) as target:
                    silence(audio, span, self.sheet.rest.duration, target)
            with self._lock:
                step = {"step": "erase", "start": span.start, "end": span.end}
                record.corrections.append(steps=[step])
                record.corrections.scrub(span)
                record.scrub(span)
                self._base_stamp = None
        return self.publish()

    @contextmanager
    def _changing(self) -> Iterator[Sheet]:
        with self.record.changing(), self._lock:
            yield self.sheet

    def _follow(self) -> None:
        corrections = self.record.corrections
        log = version_of(corrections.log)
        base_stamp = version_of(corrections.checked) or self.record.stamp()
        revision = hashlib.sha1(repr((base_stamp, log)).encode()).hexdigest()[:16]
        if (revision, base_stamp) == (self._revision, self._base_stamp):
            return
        if base_stamp != self._base_stamp:
            self._stages, self._base_stamp = [(0, Sheet.of(self.record.base()))], base_stamp
        stages, self._revision = self._stages, ""
        before, self._edits = self._edits, after(stages[0][1].rest, corrections.edits())
        if erased(before) != erased(self._edits):  # nothing may bring their words back
            self._earlier.clear()
        edits = in_force(self._edits)
        for index, edit in enumerate(edits, 1):
            if index == len(stages) or stages[index][0] != edit["seq"]:
                stages[index:] = [(edit["seq"], corrections.made(stages[index - 1][1], edit))]
        del stages[len(edits) + 1 :]
        self._revision, self._earlier[revision] = revision, stages[-1][1]
        for old in list(self._earlier)[:-REMEMBERED]:
            del self._earlier[old]
