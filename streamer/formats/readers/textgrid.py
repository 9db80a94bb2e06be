"""Praat's TextGrid. Its long and short forms hold the same strings and numbers, in one order."""

import re
from collections.abc import Iterator
from dataclasses import replace

from switchscribe.annotation import Utterance
from switchscribe.core.languages import language_labelled
from switchscribe.core.segments import meeting_each
from switchscribe.formats.labels import read_label
from switchscribe.formats.readers.source import Row, Source, language_in, spoken

VALUE = re.compile(r'"((?:[^"]|"")*+)"|!.*|\[[^\]\n]*\]|(?<![^\s=])([-+.]?\d\S*)')
TIER = re.compile(
    r"(?:(?P<speaker>.*?)[\s_:@-]+)??(?:"
    r"(?P<text>text|transcript(?:ion)?|ortho\w*|sentences?|utterances?|segments?|speech|内容层?)|"
    r"(?P<words>words?)|(?P<language>lang(?:uages?)?)|(?P<who>speakers?|角色层?))",
    re.IGNORECASE,
)
OTHER_TIER = re.compile(
    r"(?<![a-z])(?:phone|phones|phonemes?|phonetic\w*|ipa|sampa|syllables?|tones?|notes?|comments?|"
    r"translations?|gloss\w*|noises?|topics?)(?![a-z])",
    re.IGNORECASE,
)

Tier = tuple[str, list[tuple[int, Utterance]]]  # its name, and each interval with its line


def read_textgrid(source: Source) -> Iterator[Row]:
    """A tier is a speaker's, unless its name says otherwise."""
    tiers = [(_kind(name), intervals) for name, intervals in _Values(source).tiers() if intervals]
    whole = {speaker for (kind, speaker), _ in tiers if kind == "text"}
    said = [
        _labelled(interval, speaker)
        for (kind, speaker), intervals in tiers
        if kind == "text" or (kind == "words" and not (speaker in whole or (whole and not speaker)))
        for _, interval in intervals
    ]
    for (kind, _), intervals in tiers:
        if kind in ("language", "who"):
            notes = [_note(source, kind, *interval) for interval in intervals]
            said = [
                _noted(own, max(near, key=own.overlap)) if near else own
                for own, near in zip(said, meeting_each(said, notes), strict=True)
            ] or notes
    return map(Row, said)


def _kind(name: str) -> tuple[str, str | None]:
    if OTHER_TIER.search(name):
        return "other", None
    found = TIER.fullmatch(name.strip())
    if found and found["who"] and found["speaker"]:  # as "first speaker"
        found = None
    return (str(found.lastgroup), found["speaker"]) if found else ("text", name.strip() or None)


def _labelled(interval: Utterance, tier: str | None) -> Utterance:
    text, language, speaker = read_label(interval.text)
    named = None if language else language_labelled(tier or "")
    return spoken(interval, text, language or named, speaker or (None if named else tier))


def _note(source: Source, kind: str, line: int, interval: Utterance) -> Utterance:
    with source.at(line):
        if kind == "who":
            return spoken(interval, speaker=interval.text)
        return spoken(interval, language=language_in(interval.text))


def _noted(own: Utterance, note: Utterance) -> Utterance:
    return replace(own, language=own.language or note.language, speaker=note.speaker or own.speaker)


class _Values:
    def __init__(self, source: Source) -> None:
        self._source, self._line, self._place = source, 1, 0
        self._found = (own for own in VALUE.finditer(source.text) if own.lastindex)

    def tiers(self) -> Iterator[Tier]:
        """Those of intervals, without the empty ones."""
        if not self._string().startswith("ooTextFile") or self._string() != "TextGrid":
            raise self._source.fault(1, "this is no TextGrid; in Praat, save it as a text file")
        self._number(), self._number()
        for _ in range(0 if "<absent>" in self._source.text[:300] else self._count()):
            kind, name, intervals = self._string(), self._string(), []
            self._number(), self._number()
            for _ in range(self._count()):
                start = self._number()
                if kind != "IntervalTier":
                    self._string()
                    continue
                with self._source.at(line := self._line):
                    span = self._source.span(start, self._number())
                if text := self._string().strip():
                    intervals.append((line, spoken(span, text)))
            yield name, intervals
        if extra := next(self._found, None):
            line = self._source.text.count("\n", 0, extra.start()) + 1
            raise self._source.fault(line, "there are more intervals or tiers than the sizes say")

    def _string(self) -> str:
        return self._next(1, "text in quotes").replace('""', '"')

    def _number(self) -> str:
        return self._next(2, "a number")

    def _count(self) -> int:
        if not (count := self._number()).isdecimal():
            raise self._source.fault(self._line, f"expected a size, not {count}")
        return int(count[:12])

    def _next(self, group: int, expected: str) -> str:
        found = next(self._found, None)
        place = found.start() if found else len(self._source.text)
        self._line += self._source.text.count("\n", self._place, place)
        self._place = place
        if not found or found[group] is None:
            instead = found[0][:40] if found else "the end of the file"
            raise self._source.fault(
                self._line, f"expected {expected} of a TextGrid, not {instead}"
            )
        return found[group]
