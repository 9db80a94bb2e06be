"""What the rest of the program asks of a network that hears speech."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Flag, auto
from typing import Protocol, runtime_checkable

from switchscribe.core.audio import FRAME, SAMPLE_RATE, WINDOW, Floats, Samples
from switchscribe.core.segments import Word

CELL = 5 * FRAME  # 0.1 s, the step at which languages are labelled
SHORTEST_TOKEN = SAMPLE_RATE // 20
SPARE_TOKENS = 8


class Can(Flag):
    """What a recogniser offers, besides text in its languages."""

    TERMS = auto()
    BEAM = auto()
    TIMES = auto()  # a remote one may give them too, but does not promise it
    PROBABILITIES = auto()  # without them, every word has 1
    PARTIALS = auto()  # it is cheap and exact enough to hear speech again and again as that grows
    WINDOWS = auto()  # as Whisper, it costs 30 s, and takes `settled` and `among`
    PROMPT = auto()
    TEMPERATURE = auto()


WHISPER = Can.BEAM | Can.TIMES | Can.PROBABILITIES | Can.PARTIALS | Can.WINDOWS | Can.PROMPT


@dataclass(frozen=True)
class Request:
    """Up to 30 s of speech in one language."""

    samples: Samples
    language: str
    prompt: str = ""  # text that the recogniser takes to have come before
    # The audio is short and time presses, so Whisper writes no timestamps. That is also the way to
    # a second opinion, where the usual one gave no words.
    brief: bool = False
    trial: bool = False  # its words are only evidence, so a short window will do, as if brief
    settled: Sequence[Word] = ()  # the audio begins with these, and they are not to be returned
    draft: Sequence[Word] = ()  # a guess at what follows, which may save time and changes nothing
    goes_on: bool = False  # more words follow the settled ones, even if those seem complete
    among: Sequence[str] = ()  # the recogniser is to choose the language itself, from these
    plain: bool = False  # the model's text as it comes: without timestamps, and loops and all
    beam: int = 1
    temperature: float = 0.0  # above zero, words are drawn at random
    mixed: bool = False  # its script is not Latin, and English words may stand in it
    terms: tuple[str, ...] = ()  # words to expect, as they are to be written

    @property
    def most_tokens(self) -> int | None:
        """Where it is brief or plain, a decoder may write no faster than anyone speaks."""
        limited = self.brief or self.plain
        return SPARE_TOKENS + len(self.samples) // SHORTEST_TOKEN if limited else None

    @property
    def most_reply_tokens(self) -> int:
        """For a chat model, which may open with a few words of its own."""
        return 3 * SPARE_TOKENS + len(self.samples) // SHORTEST_TOKEN


class Recogniser(Protocol):
    name: str
    setup: str  # for people: backend, device and precision
    languages: Sequence[str]
    batch_size: int
    can: Can

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        """The words of each request, timed from its start, whatever else is in the batch.

        A recogniser that loses its way returns the words up to there.
        """
        ...


@runtime_checkable
class Elsewhere(Protocol):
    """A recogniser that only waits, and so need not queue with those that compute."""

    def submit(self, request: Request, live: bool) -> Future[list[Word]]: ...


@dataclass(frozen=True)
class Slices:
    """Up to 30 s of speech, and the parts of it whose language is wanted."""

    samples: Samples
    frames: Sequence[tuple[int, int]]  # start and end of each part
    rough: bool = False  # it may be heard at a fraction of the cost, and a little less surely

    @classmethod
    def whole(cls, samples: Samples, rough: bool = False) -> "Slices":
        return cls(samples, [(0, WINDOW // FRAME)], rough)


@dataclass(frozen=True)
class Identified:
    probabilities: Floats  # (slices, languages)
    features: Floats  # (cells, width): how each CELL of the audio sounds to the model


class LanguageModel(Recogniser, Protocol):
    def identify(self, requests: Sequence[Slices]) -> list[Identified]: ...


@runtime_checkable
class Translator(Protocol):
    name: str
    languages: Sequence[str]
    batch_size: int
    translates: bool

    def translate(self, requests: Sequence[Request]) -> list[str]:
        """What each request says, in English; nothing where it is too unsure."""
        ...
