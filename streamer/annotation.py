"""What someone wrote down about a recording: a reference, cuts, or another tool's transcript."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from switchscribe.core.errors import InputError
from switchscribe.core.media import MEDIA
from switchscribe.core.segments import Segment, Span, SpeakerTurn
from switchscribe.transcript import Transcript


@dataclass(frozen=True)
class Utterance(Span):
    text: str = ""
    language: str | None = None
    speaker: str | None = None
    id: str | None = field(default=None, compare=False)  # by which a hypothesis may name it


@dataclass(frozen=True)
class Annotation:
    name: str  # of the recording, as the file has it; empty if it names none
    utterances: tuple[Utterance, ...] = ()  # in order
    timed: bool = True  # if not, all times are zero
    turns: tuple[SpeakerTurn, ...] = ()  # where who spoke when is told apart from the words
    unscored: tuple[Span, ...] = ()
    audio: str | None = None  # where the file says that the recording is

    @classmethod
    def of(cls, transcript: Transcript) -> Self:
        utterances = (
            Utterance(s.start_sample, s.end_sample, s.text, s.language, s.speaker)
            for s in transcript.segments
        )
        return cls(transcript.name, tuple(utterances), turns=transcript.turns)

    @classmethod
    def of_text(cls, text: str, language: str | None = None, speaker: str | None = None) -> Self:
        return cls("", (Utterance(0, 0, text, language, speaker),), timed=False)

    @property
    def text(self) -> str:
        return " ".join(own.text for own in self.utterances if own.text)

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(own.language for own in self.utterances if own.language))

    @property
    def cuts(self) -> list[Segment]:
        spans = [own for own in self.utterances if own.length]
        if self.utterances and not spans:
            raise InputError(
                f"the segments of {self.name or 'the recording'} have no start and end"
            )
        return [Segment(s.start_sample, s.end_sample, s.language, s.speaker) for s in spans]


class Annotations(ABC):
    """Those in a file or a folder, by their recordings' names."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self.path, self.names = path, list(names)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._by_stem[name_parts(name)[-1]].append(name)

    @abstractmethod
    def __getitem__(self, name: str) -> Annotation: ...

    def find(self, recording: str) -> Annotation | None:
        """One name must end in the other, so that a namesake in another folder is not taken."""
        wanted = name_parts(recording)
        fits = {own: _fit(wanted, name_parts(own)) for own in self._by_stem.get(wanted[-1], ())}
        best = [name for name, fit in fits.items() if fit and fit == max(fits.values())]
        if len(best) > 1:
            raise InputError(f"in {self.path}, both {best[0]} and {best[1]} could be {recording}")
        return self[best[0]] if best else None

    def named(self, recording: str) -> Annotation | None:
        """Only one in just the same folder."""
        wanted = name_parts(recording)
        alike = (own for own in self._by_stem.get(wanted[-1], ()) if name_parts(own) == wanted)
        return next(map(self.__getitem__, alike), None)

    def of(self, recording: str, only_recording: bool = True) -> Annotation:
        """A file of one and the only recording go together, whatever their names."""
        if found := self.find(recording):
            return found
        if len(self.names) <= 1 and only_recording and not self.path.is_dir():
            return self[self.names[0]] if self.names else Annotation(recording)
        held = ", ".join(f"'{name}'" for name in self.names[:3]) + ", …" * (len(self.names) > 3)
        raise InputError(
            f"{self.path} has nothing for the recording '{name_parts(recording)[-1]}'"
            + (f"; it has {held}" if any(self.names) else "; it names no recording")
        )


def name_parts(name: str) -> tuple[str, ...]:
    """macOS, spreadsheets and RTTM change how a name is spelled, but not which recording it is."""
    key = re.sub(r"\s", "_", unicodedata.normalize("NFKC", name).strip().casefold())
    stem, _, suffix = key.rpartition(".")
    return tuple(re.split(r"[/\\]", stem if stem and suffix in MEDIA else key))


def _fit(wanted: tuple[str, ...], name: tuple[str, ...]) -> int:
    """The parts that they end in alike, and one more if that is all of the name."""
    count = min(len(wanted), len(name))
    return count + (count == len(name)) if wanted[-count:] == name[-count:] else 0
