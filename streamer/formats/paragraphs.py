"""A transcript as people read it: by speaker, with each translation after its sentence."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import groupby

from switchscribe.core.audio import clock
from switchscribe.core.segments import ERASED, PAUSED, Gap, Segment, Translation, Word, join_words
from switchscribe.transcript import Transcript

RIGHT_TO_LEFT = frozenset({"ar", "fa", "he", "ps", "sd", "ur", "yi"})


@dataclass(frozen=True)
class Passage:
    """A translated sentence, or the words between two."""

    language: str  # its turn's
    words: Sequence[Word]
    translation: Translation | None = None

    @property
    def text(self) -> str:
        return join_words(self.words)

    @property
    def runs(self) -> list[tuple[str, str]]:
        """The language and the text of each stretch in one."""
        runs = [
            (language, "".join(" " * word.spaced + word.text for word in own))
            for language, own in groupby(self.words, lambda word: word.language)
        ]
        return [(runs[0][0], runs[0][1].lstrip()), *runs[1:]]


@dataclass(frozen=True)
class Paragraph:
    turn: Segment
    passages: Sequence[Passage]


@dataclass(frozen=True)
class Speech:
    """What one person says before the next does. Without labels, it is one turn."""

    paragraphs: Sequence[Paragraph]

    @property
    def speaker(self) -> str | None:
        return self.paragraphs[0].turn.speaker

    @property
    def languages(self) -> list[str]:
        """Those of embedded words come last."""
        main = (part.language for own in self.paragraphs for part in own.passages)
        others = (word.language for own in self.paragraphs for word in own.turn.words)
        return list(dict.fromkeys([*main, *others]))

    @property
    def facts(self) -> str:
        return f"{_time(self.paragraphs[0].turn.start)} · {', '.join(self.languages)}"


def paragraphs(transcript: Transcript) -> list[Paragraph]:
    """A translation belongs to the last turn that began before its middle."""
    turns, owned = transcript.by_turn(), defaultdict(list)
    starts = [turn.start_sample for turn in turns]
    for translation in transcript.translations:
        owned[max(bisect_right(starts, translation.middle) - 1, 0)].append(translation)
    return [Paragraph(turn, list(_passages(turn, owned[n]))) for n, turn in enumerate(turns)]


def with_gaps(transcript: Transcript, every: bool = False) -> list[Paragraph | Gap]:
    """Those that people made, or `every` one."""
    gaps = (gap for gap in transcript.gaps if every or gap.reason in (PAUSED, ERASED))
    spoken: Sequence[Paragraph | Gap] = paragraphs(transcript)
    return list(merge(spoken, sorted(gaps, key=_place), key=_place))


def _place(own: Paragraph | Gap) -> int:
    return own.middle if isinstance(own, Gap) else own.turn.start_sample


def speeches(transcript: Transcript) -> Iterator[Speech | Gap]:
    found = with_gaps(transcript, every=True)
    for _, group in groupby(
        found, lambda own: (isinstance(own, Paragraph) and own.turn.speaker) or own
    ):
        parts = list(group)
        spoken = [own for own in parts if isinstance(own, Paragraph)]
        yield parts[0] if isinstance(parts[0], Gap) else Speech(spoken)


def title_of(transcript: Transcript) -> str:
    return transcript.title or transcript.name


def facts_of(transcript: Transcript) -> str:
    damage = transcript.damage and f"the recording is {transcript.damage}"
    facts = transcript.date, _time(transcript.duration), ", ".join(transcript.languages), damage
    return " · ".join(filter(None, facts))


def gap_note(gap: Gap) -> str:
    return f"[{_time(gap.start)} to {_time(gap.end)}: {gap.reason}]"


def mark_of(translation: Translation) -> str:
    return f"Translation ({translation.language}):"


def is_right_to_left(language: str) -> bool:
    return language in RIGHT_TO_LEFT


def _time(seconds: float) -> str:
    return clock(seconds)[:-2]


def _passages(turn: Segment, translations: Sequence[Translation]) -> Iterator[Passage]:
    words, done = turn.words, 0
    language = turn.language or words[0].language
    for translation in translations:
        inside = [index for index, word in enumerate(words[done:], done) if translation.holds(word)]
        if inside:  # or else a person has deleted the sentence
            if inside[0] > done:
                yield Passage(language, words[done : inside[0]])
            yield Passage(language, words[inside[0] : (done := inside[-1] + 1)], translation)
    if words[done:]:
        yield Passage(language, words[done:])
