"""What the editor needs of a transcript, be it a meeting's or a file's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from switchscribe.core.segments import Span
from switchscribe.decoding import FULL, Decoding
from switchscribe.devices.profiles import MIX, Profile
from switchscribe.editing.corrections import Corrections, after, in_force
from switchscribe.editing.sheet import Sheet
from switchscribe.transcript import Transcript


class Record(ABC):
    """Its methods block."""

    id: str
    name: str
    corrections: Corrections
    listening: Profile = MIX  # how its audio is played

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """For lists. It reads no transcript."""

    @abstractmethod
    def stamp(self) -> object:
        """It changes when `machine` does."""

    @abstractmethod
    def machine(self) -> Transcript:
        """The latest that a model has written."""

    @abstractmethod
    def audio(self, machine: Transcript) -> Path | None: ...

    @abstractmethod
    def changing(self, erasing: bool = False) -> AbstractContextManager[None]:
        """Makes it ready for a change, and keeps other writers out."""

    @abstractmethod
    def scrub(self, span: Span) -> None:
        """Takes the stretch out of all that models have written."""

    def publish(self, *, corrected: Callable[[], Transcript] | None = None) -> list[str]:
        """Brings the exports that it keeps up to date. Gives those that it has had to leave.

        `corrected` is a quicker way to the method of that name.
        """
        return []

    @property
    def decoding(self) -> Decoding:
        """How it was made, as far as that is stored."""
        return FULL

    def described(self, transcript: Transcript) -> Transcript:
        return replace(transcript, name=self.name)

    def base(self) -> Transcript:
        """What the edits are made to."""
        return self.corrections.checked_one(self.name) or self.machine()

    def corrected(self, base: Transcript | None = None) -> Transcript:
        transcript = base or self.base()
        if edits := after(transcript, self.corrections.edits()):
            sheet = Sheet.of(transcript)
            for edit in in_force(edits):
                sheet = self.corrections.made(sheet, edit)
            transcript = replace(sheet.transcript, last_edit=edits[-1].get("id"))
        return self.described(transcript)


class Shelf(ABC):
    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    @abstractmethod
    def open(self, id: str) -> Record: ...


def version_of(path: Path) -> tuple[int, int, int] | None:
    try:
        state = path.stat()
    except FileNotFoundError:
        return None
    return state.st_ino, state.st_mtime_ns, state.st_size
