"""SRT and WebVTT, in cues that can be read in the time that they show."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from switchscribe.core.audio import to_samples
from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import (
    CLAUSE_ENDS,
    SENTENCE_ENDS,
    Span,
    Translation,
    Word,
    join_words,
)
from switchscribe.formats.paragraphs import paragraphs
from switchscribe.transcript import Transcript

LINE = 42  # columns, of which a Chinese or Japanese character takes two
LONGEST = to_samples(7)
SHORTEST = to_samples(1)  # a cue stays this long, unless the next one is due
PAUSE = to_samples(1)


@dataclass(frozen=True)
class Cue(Span):
    lines: tuple[str, ...]
    speaker: str | None


def write_srt(transcript: Transcript) -> str:
    # SRT has no escapes. A word joiner, which shows as nothing, keeps players from seeing tags.
    def inert(line: str) -> str:
        return line.replace("<", "<\u2060").replace("{", "{\u2060").replace("-->", "--\u2060>")

    return "".join(
        "\n".join([str(number), _times(cue, ","), *map(inert, cue.lines), "", ""])
        for number, cue in enumerate(cues(transcript, naming=True), 1)
    )


def write_vtt(transcript: Transcript) -> str:
    def text(cue: Cue) -> str:
        voice = f"<v {html.escape(cue.speaker, False)}>" if cue.speaker else ""
        return voice + html.escape("\n".join(cue.lines), False)

    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{text(cue)}\n\n" for cue in cues(transcript)
    )


def _times(cue: Span, mark: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{mark}{ms % 1000:03}"
        for ms in (round(cue.start * 1000), round(cue.end * 1000))
    )


def cues(transcript: Transcript, naming: bool = False) -> list[Cue]:
    """With `naming`, the text says who speaks whenever that changes."""
    spoken, last = [], None
    naming &= len(transcript.speakers) > 1
    for paragraph in paragraphs(transcript):
        speaker = paragraph.turn.speaker
        for passage in paragraph.passages:
            words = list(passage.words)
            if naming and last != (last := speaker):
                words[0] = replace(words[0], text=f"{speaker}: {words[0].text}")
            groups = list(phrases(words))
            for group, below in zip(groups, _shares(passage.translation, groups), strict=True):
                span = group[0].start_sample, group[-1].end_sample
                spoken.append(Cue(*span, _lines(group) + below, speaker))
    spoken.sort(key=lambda cue: cue.start_sample)
    limits = [cue.start_sample for cue in spoken[1:]] + [to_samples(transcript.duration)]
    return [
        replace(cue, end_sample=max(cue.end_sample, min(cue.start_sample + SHORTEST, limit)))
        for cue, limit in zip(spoken, limits, strict=False)
    ]


def _shares(
    translation: Translation | None, groups: Sequence[Sequence[Word]]
) -> Iterator[tuple[str, ...]]:
    """The lines under each cue of a sentence: as much of its translation as the cue has of it."""
    text, language = (translation.text, translation.language) if translation else ("", "")
    pattern = r"\s*[!-~]*[^\s!-~]?[^\w\s]*" if language[:2] in UNSPACED else r"\s*\S+"
    words = [
        Word(0, 0, part.lstrip(), language, 1, part[0].isspace())
        for part in re.findall(pattern, text)
        if part
    ]
    reached = list(accumulate(map(_width, groups), initial=0))
    for first, last in pairwise(round(len(words) * own / reached[-1]) for own in reached):
        if share := words[first:last]:
            yield _lines([replace(share[0], text=f"→ {share[0].text}"), *share[1:]])
        else:
            yield ()


def phrases(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """A cue ends with a sentence or at a pause. What is too long is halved at its best break."""
    first = 0
    for index, word in enumerate(words, 1):
        sentence = word.text.endswith(SENTENCE_ENDS) and _width(words[first:index]) > LINE // 2
        if index == len(words) or sentence or -word.overlap(words[index]) >= PAUSE:
            yield from _fitted(words[first:index])
            first = index


def _fitted(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    brief = words[-1].end_sample - words[0].start_sample <= LONGEST
    if len(words) == 1 or (brief and all(_columns(line) <= LINE for line in _lines(words))):
        yield words
    else:
        middle = _best_break(words)
        yield from _fitted(words[:middle])
        yield from _fitted(words[middle:])


def _lines(words: Sequence[Word]) -> tuple[str, ...]:
    if len(words) == 1 or _width(words) <= LINE:
        return (join_words(words),)
    middle = _best_break(words)
    return join_words(words[:middle]), join_words(words[middle:])


def _best_break(words: Sequence[Word]) -> int:
    """Near the middle, after punctuation if possible, and into single lines if possible."""
    total, left, costs = _width(words), -int(words[0].spaced), []
    for word, following in pairwise(words):
        left += word.spaced + _columns(word.text)
        longer = max(left, total - left - following.spaced)
        punctuated = word.text.endswith(SENTENCE_ENDS + CLAUSE_ENDS)
        costs.append((longer > LINE, longer / total - 0.2 * punctuated))
    return costs.index(min(costs)) + 1


def _width(words: Sequence[Word]) -> int:
    return _columns(join_words(words))


def _columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
