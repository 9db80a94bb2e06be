"""What a person asks of the editor, and the steps that do it.

A turn is named by its key, which changes with it. So an edit to something that its author has not
seen is refused, unless it is text that meets no other person's.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from switchscribe.core.errors import ConflictError, UsageError
from switchscribe.core.segments import Segment, Word
from switchscribe.editing.anchors import Place
from switchscribe.editing.retiming import changes
from switchscribe.editing.sheet import Sheet, Turn
from switchscribe.editing.speakers import meaning, spans_of
from switchscribe.editing.steps import Step, translations_step, words_step
from switchscribe.embedded import with_word_languages
from switchscribe.speakers.voiceprints import checked_name

Short = Annotated[str, Field(max_length=200)]
Typed = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00-\x08\x0e-\x1f\x7f]*$")]
Seconds = Annotated[float, Field(ge=0, le=1e7)]
Seen = Callable[[str], Turn]


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Text(_Action):
    action: Literal["text"]
    turns: dict[Short, Typed] = Field(max_length=10_000)

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        for key, text in self.turns.items():
            turn = seen(key).whole
            present = [cell.word for cell in sheet.cells_near(turn)]
            for start, end, words in changes(turn.words, text):
                place = Place.of(turn.words, start, end)
                at = place.start_in(present)
                if present[at : at + end - start] != list(turn.words[start:end]):
                    raise ConflictError
                hosts = [
                    s.language for s in seen(key).segments for _ in s.words
                ]  # if it was joined
                within = replace(turn, language=hosts[min(start, len(hosts) - 1)])
                words = _with_languages(words, within, start, end, sheet.rest.languages)
                yield words_step(place, words, turn.speaker, within=within.language)


def _with_languages(
    new: Sequence[Word], turn: Segment, start: int, end: int, spoken: Sequence[str]
) -> list[Word]:
    """Those that were typed in the place of some of a turn's words get theirs anew."""
    if not turn.language:
        return list(new)
    others = [*spoken, *(word.language for word in turn.words)]
    whole = [*turn.words[:start], *new, *turn.words[end:]]
    found = with_word_languages(whole, turn.language, others)[start:]
    return [own if own in turn.words else anew for own, anew in zip(new, found, strict=False)]


class Retranslate(_Action):
    action: Literal["translation"]
    start: Seconds
    was: Typed
    text: Typed

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        same = (t for t in sheet.rest.translations if (t.start, t.text) == (self.start, self.was))
        if (own := next(same, None)) is None:
            raise ConflictError
        text = " ".join(self.text.split())
        yield translations_step(own, [replace(own, text=text)] * bool(text))


class Split(_Action):
    action: Literal["split"]
    turn: Short
    word: int

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        words = current(sheet, self.turn).whole.words
        if not 0 < self.word < len(words):
            raise UsageError("a turn can be split only before one of its later words")
        yield {"step": "split", "place": Place.of(words, self.word, self.word + 1).stored}


class Merge(_Action):
    action: Literal["merge"]
    turn: Short

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        if not (index := sheet.turns.index(turn := current(sheet, self.turn))):
            raise UsageError("no turn comes before the first")
        before = sheet.turns[index - 1].whole
        if before.speaker != turn.whole.speaker:
            yield _speaker_step(sheet, turn, before.speaker)
        edge = [before.words[-1], turn.whole.words[0]]
        yield {"step": "join", "place": Place.of(edge, 1, 2).stored}


class Speaker(_Action):
    action: Literal["speaker"]
    turn: Short
    speaker: Short

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        yield _speaker_step(sheet, current(sheet, self.turn), _known_or_new(sheet, self.speaker))


class Rename(_Action):
    action: Literal["rename"]
    speaker: Short
    name: Short

    def steps(self, sheet: Sheet, seen: Seen) -> Iterator[Step]:
        if not (spans := spans_of(sheet, self.speaker)):
            raise ConflictError(f"nobody is called {self.speaker} any more")
        if (name := _known_or_new(sheet, self.name)) != self.speaker:
            yield {"step": "rename", "was": self.speaker, "spans": spans, **meaning(sheet, name)}


class Language(_Action):
    action: Literal["language"]
    turn: Short
    language: Short
    decode: bool = True


class Remember(_Action):
    action: Literal["remember"]
    speaker: Short


class Undo(_Action):
    action: Literal["undo"]
    edit: int


class Check(_Action):
    action: Literal["check"]
    checked: bool
    revision: Short


class Erase(_Action):
    action: Literal["erase"]
    start: Seconds
    end: Seconds


Action = Annotated[
    Text
    | Retranslate
    | Split
    | Merge
    | Speaker
    | Rename
    | Language
    | Remember
    | Undo
    | Check
    | Erase,
    Field(discriminator="action"),
]


def current(sheet: Sheet, key: str) -> Turn:
    if (index := sheet.find(key)) is None:
        raise ConflictError
    return sheet.turns[index]


def place_of(turn: Turn) -> Place:
    return Place.of(turn.whole.words, 0, len(turn.whole.words))


def _speaker_step(sheet: Sheet, turn: Turn, speaker: str | None) -> Step:
    return {"step": "speaker", "place": place_of(turn).stored, **meaning(sheet, speaker)}


def _known_or_new(sheet: Sheet, typed: str) -> str:
    return typed.strip() if spans_of(sheet, typed.strip()) else checked_name(typed)
