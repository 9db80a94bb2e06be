"""SRT and WebVTT."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from switchscribe.core.segments import Span
from switchscribe.formats.readers.source import Row, Source, language_in, spoken

TIMES = re.compile(r"\s*(\S*?)\s*-->\s*(\S*).*")
NEARLY_TIMES = re.compile(r"\s*\d+:\d+[\d:.,]*\s*[-–—>=]+\s*\d+:\d+[\d:.,]*\s*")
ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
LANGUAGE = re.compile(r"\s*<lang(?:\.\S+)?\s+([^>]+)>")
MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^>]*>|<[\d:.]+>|\{\\[^}]*\}|\u2060", re.I)
NO_WORDS = re.compile(r"\W*(?:[\[(].*[\])]\W*)?")
NAME = re.compile(r"-?\s*((?:[^\W\d]\w*\.? ?)(?:\w+\.? ?){0,2}): ")


@dataclass
class _Cue:
    line: int
    span: Span
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Without a translation."""
        return "\n".join(self.lines).split("\n→ ")[0]


def read_subtitles(source: Source) -> Iterator[Row]:
    cues = list(_cues(source))
    named, speaker = _names_speakers(cues), None
    for cue in cues:
        before, *voices = VOICE.split(cue.text)
        parts = [("", before)] * bool(before.strip() or not voices)
        parts += zip(voices[::2], voices[1::2], strict=True)
        for voice, marked in ((v, own) for v, text in parts for own in _by_name(text, named)):
            text = html.unescape(MARKUP.sub("", marked)).strip()
            if named and (name := _name(text)):
                speaker, text = name[1].strip(), text[name.end() :]
            with source.at(cue.line):
                language = language_in(found[1]) if (found := LANGUAGE.match(marked)) else None
            who = html.unescape(voice).strip() if voice else speaker
            yield Row(spoken(cue.span, text, language, who))


def _by_name(text: str, named: bool) -> list[str]:
    """Parted before each line that names a speaker."""
    parts: list[str] = []
    for line in text.split("\n"):
        parts += [line] if not parts or (named and _name(line)) else [f"{parts.pop()} {line}"]
    return parts


def _name(text: str) -> re.Match[str] | None:
    found = NAME.match(text)
    return found if found and not any(word[0].islower() for word in found[1].split()) else None


def _names_speakers(cues: Sequence[_Cue]) -> bool:
    """One sentence may begin as a name does. Names begin the first words, and others after it."""
    lines = (MARKUP.sub("", line) for cue in cues for line in cue.text.split("\n"))
    names = [_name(line) for line in lines if not NO_WORDS.fullmatch(line)]
    return bool(names and names[0] and any(names[1:]))


def _cues(source: Source) -> Iterator[_Cue]:
    lines = [*source.text.split("\n"), ""]
    cue: _Cue | None = None
    inside = aside = False
    for number, (line, following) in enumerate(pairwise(lines), 1):
        if times := TIMES.fullmatch(line):
            with source.at(number):
                cue, inside, aside = _Cue(number, source.span(*times.groups())), True, False
            yield cue
        elif NEARLY_TIMES.fullmatch(line):
            raise source.fault(number, "expected times as in 00:00:01,000 --> 00:00:02,500")
        elif not line.strip():
            inside = aside = False
        elif "-->" in following and (line.strip().isdecimal() or not inside):
            continue  # the next cue's number or name
        elif not inside and (aside or ASIDE.match(line)):
            aside = True
        elif cue and not inside and line.strip().isdecimal() and following.strip():
            raise source.fault(number + 1, "expected times as in 00:00:01,000 --> 00:00:02,500")
        elif cue and (inside or not line.strip().isdecimal()):
            cue.lines.append(line.strip())
    if not cue and source.text.strip() and not ASIDE.match(source.text.lstrip()):
        raise source.fault(1, "expected subtitles, with times as in 00:00:01,000 --> 00:00:02,500")
