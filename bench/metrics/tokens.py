"""A reference and a hypothesis as tokens, in each of the units that error rates count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

import regex

from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench.metrics.normalising import (
    Wording,
    language_of_letters,
    normalise,
    runs_of,
)
from switchscribe.core import languages
from switchscribe.core.audio import to_samples
from switchscribe.core.scripts import UNSPACED
from switchscribe.core.segments import Span, meeting_each

Metric = Literal["mer", "wer", "cer"]

UNKNOWN = "und"
NEAR = to_samples(2)  # two people's times for the same speech differ by less
SCRIPTS = regex.compile(
    rf"(?P<han>\p{{Han}})|(?P<unspaced>{UNSPACED})|(?P<latin>\P{{L}}*\p{{Latin}})"
)


class Token(NamedTuple):
    text: str
    utterance: int  # its index
    language: str
    of_interest: bool = False  # to PIER
    at: int = 0  # the sample, if its utterance was spoken at an even pace


@lru_cache(maxsize=1 << 16)
def script_of(token: str) -> str:
    found = SCRIPTS.match(token)
    return str(found.lastgroup) if found else "other"


def with_languages(reference: Annotation, spoken: Sequence[str]) -> Annotation:
    """An utterance that has none gets the only one of `spoken` that its letters allow."""
    if all(own.language for own in reference.utterances):
        return reference
    spoken = spoken or ["en"] * (language_of_letters(reference.text) == "zh")
    spaced = [code for code in spoken if code not in languages.UNSPACED]

    def guess(own: Utterance) -> str | None:
        evident = language_of_letters(own.text)
        if evident == "zh":
            return next((code for code in spoken if code in languages.UNSPACED), evident)
        candidates = spaced or spoken
        return evident or (candidates[0] if len(candidates) == 1 else None)

    filled = (
        own if own.language else replace(own, language=guess(own)) for own in reference.utterances
    )
    return replace(reference, utterances=tuple(filled))


def reference_tokens(reference: Annotation) -> list[Token]:
    """Those of interest are the marked ones or, without marks, Latin words among other scripts."""
    tokens: list[Token] = []
    for index, own in enumerate(reference.utterances):
        runs = [(normalise(run, own.language), marked) for run, marked in runs_of(own.text)]
        placed = list(_placed([text for texts, _ in runs for text in texts], index, own))
        marks = [marked for texts, marked in runs for _ in texts]
        if not any(marks) and any(_is_foreign_script(token.text) for token in placed):
            marks = [script_of(token.text) == "latin" for token in placed]
        counted = not all(marks)
        tokens += (
            token._replace(language=_embedded(token), of_interest=counted) if marked else token
            for token, marked in zip(placed, marks, strict=True)
        )
    return tokens


def hypothesis_tokens(hypothesis: Annotation, reference: Annotation) -> list[Token]:
    said = hypothesis.utterances
    if hypothesis.timed and reference.timed:
        around = [Span(own.start_sample - NEAR, own.end_sample + NEAR) for own in said]
        nearby = meeting_each(around, reference.utterances)
    else:
        nearby = [list(reference.utterances)] * len(said)
    tokens: list[Token] = []
    for near, group in groupby(enumerate(said), lambda numbered: nearby[numbered[0]]):
        wording = Wording([(own.text, own.language) for own in near])
        for index, own in group:
            texts = wording.read(own.text, own.language or language_of_letters(own.text))
            tokens += _placed(texts, index, own)
    return tokens


def in_units(tokens: Sequence[Token], metric: Metric) -> Sequence[Token]:
    """Where a hypothesis was cut makes no difference to its units."""
    if metric == "mer":
        return tokens
    return list(_words(tokens) if metric == "wer" else _characters(tokens))


def language_in_context(token: str, language: str | None) -> str:
    """The token's own, in speech of this language."""
    script, unspaced = script_of(token), language in languages.UNSPACED
    if script == "han" and not unspaced:
        return "zh"
    return "en" if script == "latin" and unspaced else language or UNKNOWN


def _placed(texts: Sequence[str], index: int, own: Utterance) -> Iterator[Token]:
    step = own.length / max(len(texts), 1)
    for number, text in enumerate(texts):
        at = own.start_sample + int((number + 0.5) * step)
        yield Token(text, index, language_in_context(text, own.language), False, at)


def _is_foreign_script(token: str) -> bool:
    return script_of(token) != "latin" and token[0].isalpha()


def _embedded(token: Token) -> str:
    """Both papers' embedded words are English."""
    return "en" if script_of(token.text) == "latin" else token.language


def _words(tokens: Sequence[Token]) -> Iterator[Token]:
    for han, group in groupby(tokens, lambda token: script_of(token.text) == "han"):
        if not han:
            yield from group
            continue
        import rjieba

        characters, place = [t._replace(text=c) for t in group for c in t.text], 0
        for word in rjieba.cut("".join(token.text for token in characters)):
            yield characters[place]._replace(text=word)
            place += len(word)


def _characters(tokens: Sequence[Token]) -> Iterator[Token]:
    """With a space between two words, as jiwer has it, but none beside a Chinese character."""
    spaced_before = False
    for text, utterance, language, _, at in tokens:
        spaced = script_of(text) not in ("han", "unspaced")
        for character in " " * (spaced and spaced_before) + text:
            yield Token(character, utterance, language, False, at)
        spaced_before = spaced
