"""What the rest of the program asks of a network that hears speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from switchscribe.core.audio import FRAME, WINDOW, Floats, Samples
from switchscribe.core.segments import Word

CELL = 5 * FRAME  # 0.1 s, the step at which languages are labelled


@dataclass(frozen=True)
class Request:
    """Up to 30 s of speech in one language."""

    samples: Samples
    language: str
    prompt: str = ""  # text that the recogniser takes to have come before
    second_try: bool = False  # the usual way of decoding gave no words for this audio


class Recogniser(Protocol):
    name: str
    setup: str  # for people: backend, device and precision
    languages: Sequence[str]
    batch_size: int

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        """The words of each request, timed from its start, whatever else is in the batch.

        A recogniser that loses its way returns the words up to there.
        """
        ...


@dataclass(frozen=True)
class Slices:
    """Up to 30 s of speech, and the parts of it whose language is wanted."""

    samples: Samples
    frames: Sequence[tuple[int, int]]  # start and end of each part

    @classmethod
    def whole(cls, samples: Samples) -> "Slices":
        return cls(samples, [(0, WINDOW // FRAME)])


@dataclass(frozen=True)
class Identified:
    probabilities: Floats  # (slices, languages)
    features: Floats  # (cells, width): how each CELL of the audio sounds to the model


class LanguageModel(Recogniser, Protocol):
    def identify(self, requests: Sequence[Slices]) -> list[Identified]: ...
