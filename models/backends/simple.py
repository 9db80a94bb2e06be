"""What recognisers share that take one stretch of speech and give its text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from switchscribe.core.audio import Samples, to_samples
from switchscribe.core.errors import ModelError, SwitchscribeError, UsageError, first_line
from switchscribe.core.languages import language_name
from switchscribe.core.scripts import UNSPACED
from switchscribe.core.segments import Span, Word, spread
from switchscribe.models.recogniser import Can, Request
from switchscribe.models.scheduler import give_way

SHORTEST = to_samples(0.5)  # less gets silence added, since some networks fail on it
OPENING = r"[\p{Ps}\p{Pi}]"
# Marks cling to the word before them, unless they open something or follow a space.
WORD = regex.compile(
    rf"(?V1)(\s*)([^\p{{L}}\p{{N}}\s]*+(?:{UNSPACED}\p{{M}}*|[\p{{L}}\p{{N}}][\S--{UNSPACED}--[\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]]*)"
    rf"(?:[[^\p{{L}}\p{{N}}\s]--{OPENING}]|\s+[^\p{{L}}\p{{N}}\s]++(?=\s|$))*)"
)


@dataclass(frozen=True)
class Mark(Span):
    """When some letters of the text were heard."""

    letters: str
    log_probability: float = 0.0


class Simple(ABC):
    """One request at a time: padding it to another's length would change its words."""

    name: str
    setup: str
    languages: Sequence[str]
    can: Can
    batch_size = 4

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        return [self.words_of(request) for request in requests]

    def words_of(self, request: Request) -> list[Word]:
        give_way()
        length = len(request.samples)
        padded: Samples = np.pad(request.samples, (0, max(SHORTEST - length, 0)))
        text, marks = self._hear(replace(request, samples=padded))
        return words_in(text, marks, request.language, length)

    @abstractmethod
    def _hear(self, request: Request) -> tuple[str, Sequence[Mark]]: ...


def words_in(text: str, marks: Sequence[Mark], language: str, length: int) -> list[Word]:
    """Timed by the marks, which may be spelled otherwise. Without any, times are estimated."""
    found = WORD.findall(" " + text)
    words = [Word(0, 0, own, language, 1.0, bool(space)) for space, own in found]
    theirs = [(letter, mark) for mark in marks for letter in _letters(mark.letters)]
    if not theirs:
        return spread(words, [Span(0, length)])
    ours = [(letter, index) for index, word in enumerate(words) for letter in _letters(word.text)]
    owned: list[list[Mark]] = [[] for _ in words]
    for step in Levenshtein.opcodes([own for own, _ in ours], [own for own, _ in theirs]):
        pairs = ours[step.src_start : step.src_end], theirs[step.dest_start : step.dest_end]
        for (_, index), (_, mark) in zip(*pairs, strict=False):
            owned[index].append(mark)
    timed, reached = [], 0
    for word, own in zip(words, owned, strict=True):
        start = min(max(own[0].start_sample if own else 0, reached), length)
        reached = min(max(own[-1].end_sample if own else 0, start), length)
        likelihood = min(sum(mark.log_probability for mark in own) / max(len(own), 1), 0)
        timed.append(
            Word(start, reached, word.text, language, math.exp(likelihood), word.spaced, not own)
        )
    return timed


def _letters(text: str) -> list[str]:
    return [own for own in text.casefold() if own.isalnum()]


def instruction_for(language: str) -> str:
    """For an audio language model, which would as soon answer the speaker or translate."""
    return (
        f"Transcribe this audio word for word. It is mostly in {language_name(language)}. Keep "
        "each word in the language it is spoken in, and reply with the transcript alone."
    )


def transcript_in(reply: str) -> str:
    """Qwen2-Audio likes to answer as in: The original content of this audio is: '…'"""
    quoted = regex.fullmatch(
        r"""(?s)[^:："'“]{8,80}[:：]\s*['"“‘](.*)['"”’][.。]?""", reply.strip()
    )
    return (
        quoted[1]
        if quoted and regex.search(r"(?i)audio|transcri|音频|语音", reply[: quoted.start(1)])
        else reply
    )


def stated_languages(name: str, known: Sequence[str], routed: Sequence[str]) -> Sequence[str]:
    """For a model whose files do not say, the user's word is taken."""
    if not (known or routed):
        raise UsageError(f"say which language {name} is for, as in -m de={name}")
    return tuple(known or routed)


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except SwitchscribeError:
        raise
    except Exception as error:  # these libraries' errors have no common class
        raise ModelError(f"cannot load the model in {folder}: {first_line(error)}") from error
