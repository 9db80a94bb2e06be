"""The result of transcribing one recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from switchscribe.core.audio import clock
from switchscribe.core.segments import (
    MISSING,
    UNCLEAR,
    UNTRANSLATED,
    Gap,
    Segment,
    Span,
    SpeakerTurn,
    Translation,
    Word,
    most_spoken,
    space_between,
)

MOST_NAMED = 5
UNSURE = 0.6  # a lower mean word probability than this goes with very many errors


@dataclass(frozen=True)
class Transcript:
    name: str  # of the recording, without folder or suffix
    model: str
    duration: float  # seconds
    segments: tuple[Segment, ...]
    gaps: tuple[Gap, ...] = ()
    asked_languages: tuple[str, ...] = ()
    damage: str | None = None  # what of the recording could not be read
    audio_tracks: int = 1  # in the recording; only one is transcribed
    turns: tuple[SpeakerTurn, ...] = ()  # who spoke when, if speakers are labelled
    translations: tuple[Translation, ...] = ()  # in order
    title: str | None = None
    date: str | None = None  # as 2027-01-31
    last_edit: str | None = None  # the id of the latest that has been made in it
    recording: str | None = None  # the way to it from the folder of the transcript's JSON
    audio_track: int | None = None  # of that, if one was chosen

    @property
    def languages(self) -> list[str]:
        """Those asked for or, failing that, those found, the most spoken first."""
        return list(self.asked_languages) or most_spoken(self.segments)

    @property
    def speakers(self) -> list[str]:
        """In the order of their first words."""
        return list(dict.fromkeys(s.speaker for s in self.segments if s.speaker))

    @property
    def text(self) -> str:
        """The words alone, a turn to a line."""
        return "\n".join(turn.text for turn in self.by_turn())

    def by_turn(self) -> list[Segment]:
        """The segments of each turn, joined into one."""
        return [joined(list(own)) for _, own in groupby(self.segments, lambda s: s.turn)]

    def without_translations(self) -> "Transcript":
        return replace(self, translations=())

    @property
    def missing(self) -> str | None:
        """Which stretches a remote recogniser failed on, if any."""
        spans = [word for own in self.segments for word in own.words if word.text == MISSING]
        named = ", ".join(f"{clock(own.start)} to {clock(own.end)}" for own in spans[:MOST_NAMED])
        more = f" and {len(spans) - MOST_NAMED} more stretches" * (len(spans) > MOST_NAMED)
        return f"the server failed on {named}{more}, marked {MISSING}" if spans else None

    @property
    def doubts(self) -> list[str]:
        """Reasons why a person should look at this transcript."""
        words = [word for segment in self.segments for word in segment.words]
        several = self.audio_tracks > 1
        doubts = [f"only the main one of {self.audio_tracks} audio tracks was read"] * several
        doubts += filter(None, [self.missing])
        if not words:
            return [*doubts, "no speech was found"]
        for language in dict.fromkeys(segment.suspected_language for segment in self.segments):
            if language:
                own = [s for s in self.segments if s.suspected_language == language]
                doubts.append(f"{_extent(own)} seems to be in {language}, which was not allowed")
        if unclear := [word for word in words if word.text == UNCLEAR]:
            doubts.append(f"{_extent(unclear)} is {UNCLEAR}")
        if lacking := [own for own in self.translations if own.text == UNTRANSLATED]:
            doubts.append(f"{_extent(lacking)} is {UNTRANSLATED}")
        if (certainty := sum(word.probability for word in words) / len(words)) < UNSURE:
            doubts.append(f"the words are unsure (mean probability {certainty:.2f})")
        return doubts


def _extent(spans: Sequence[Span]) -> str:
    seconds = sum(span.end - span.start for span in spans)
    return f"{seconds:.1f} s of speech, first at {clock(spans[0].start)},"


def joined(segments: list[Segment]) -> Segment:
    """Segments of one turn, as one."""
    words: list[Word] = []
    for segment in segments:
        for word in segment.words[:1]:
            spaced = (
                space_between(words[-1].text, word.text, segment.language) if words else word.spaced
            )
            words.append(word if spaced == word.spaced else replace(word, spaced=spaced))
        words += segment.words[1:]
    return replace(segments[0], end_sample=max(s.end_sample for s in segments), words=tuple(words))
