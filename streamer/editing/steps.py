"""The steps that edits are stored as. Each finds its own place, and none can fail."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from switchscribe.core.segments import ERASED, Gap, Span, Translation, Word
from switchscribe.editing.anchors import Place
from switchscribe.editing.erasure import is_erased, rest_without
from switchscribe.editing.sheet import REACH, Cell, Sheet
from switchscribe.editing.speakers import given_to, renamed, speaker_meant
from switchscribe.formats.native import (
    read_span,
    read_translation,
    read_word,
    translation_fields,
    word_fields,
)

Step = dict[str, Any]
NEW = -1  # the number of a turn that a step makes


def applied(sheet: Sheet, steps: Iterable[Step]) -> Sheet:
    for step in steps:
        sheet = _KINDS[step["step"]](sheet, step)
    return sheet


def words_step(
    place: Place, words: Sequence[Word], speaker: str | None, **others: str | None
) -> Step:
    """`within` is the language of the words' turn, and `language` a new one for it."""
    fields = [word_fields(word) | {"spaced": word.spaced} for word in words]
    return {"step": "words", "place": place.stored, "words": fields, "speaker": speaker, **others}


def translations_step(span: Span, translations: Sequence[Translation]) -> Step:
    fields = list(map(translation_fields, translations))
    return {"step": "translations", "start": span.start, "end": span.end, "translations": fields}


def _words(sheet: Sheet, step: Step) -> Sheet:
    place = Place.read(step["place"])
    words = [read_word(fields, fields["spaced"]) for fields in step["words"]]

    def change(cells: list[Cell]) -> list[Cell]:
        start, end = _range(place, cells, words)
        beside = (
            c for c in cells[max(start - 1, 0) : end + 1] if -c.word.overlap(place.span) < REACH
        )
        models = cells[start:end] or list(beside)
        new, there = [], {cell.language for cell in models}
        for word in words:
            language = step.get("language") or step.get("within") or word.language
            model = Cell(word, NEW, 0, step["speaker"], language, None)
            if models:
                nearest = max(
                    range(len(models)), key=lambda index: word.overlap(models[index].word)
                )
                model, models = models[nearest], models[nearest:]
            if "language" in step or language not in there:
                model = model._replace(language=language, suspected=None)
            new.append(model._replace(word=word))
        return [*cells[:start], *new, *cells[end:]]

    if "language" in step and (asked := sheet.rest.asked_languages):
        sheet = sheet.with_rest(asked_languages=tuple(dict.fromkeys([*asked, step["language"]])))
    return sheet.rewritten(place.span, change)


def _speaker(sheet: Sheet, step: Step) -> Sheet:
    place = Place.read(step["place"])
    cells = sheet.cells_near(place.span)
    chosen = {cell.word for cell in cells[slice(*_range(place, cells))]}
    return given_to(sheet, speaker_meant(sheet, step), place.span, chosen.__contains__)


def _split(sheet: Sheet, step: Step) -> Sheet:
    place = Place.read(step["place"])
    return sheet.rewritten(place.span, lambda cells: _parted(cells, _range(place, cells)[0]))


def _parted(cells: list[Cell], at: int) -> list[Cell]:
    rest = [c._replace(turn=NEW) if c.turn == cells[at].turn else c for c in cells[at:]]
    return cells[:at] + rest


def _join(sheet: Sheet, step: Step) -> Sheet:
    place = Place.read(step["place"])

    def change(cells: list[Cell]) -> list[Cell]:
        at = _range(place, cells)[0]
        if not 0 < at < len(cells) or (last := cells[at - 1]).turn == cells[at].turn:
            return cells
        return [
            cell._replace(turn=last.turn, segment=last.segment + 1 + cell.segment)
            if cell.turn == cells[at].turn
            else cell
            for cell in cells
        ]

    start = (place.before or place.first).start_sample
    return sheet.rewritten(Span(min(start, place.span.start_sample), place.span.end_sample), change)


def _translations(sheet: Sheet, step: Step) -> Sheet:
    span = read_span(step)
    # Another run may have made one sentence of two. Its translation gives way where they meet.
    others = (own.without(span) for own in sheet.rest.translations if not span.holds(own))
    kept = (max(parts, key=lambda part: part.length) for parts in others if parts)
    found = [*kept, *map(read_translation, step["translations"])]
    return sheet.with_rest(translations=tuple(sorted(found, key=lambda own: own.start_sample)))


def _erase(sheet: Sheet, step: Step) -> Sheet:
    span = read_span(step)

    def change(cells: list[Cell]) -> list[Cell]:
        kept = [cell for cell in cells if not is_erased(cell.word, span)]
        return _parted(kept, sum(cell.word.middle < span.middle for cell in kept))

    gaps = sorted(
        {*sheet.rest.gaps, Gap(span.start_sample, span.end_sample, ERASED)}, key=lambda g: g.start
    )
    rest = rest_without(sheet.rest, span)
    return Sheet(sheet.rewritten(span, change).turns, rest).with_rest(gaps=tuple(gaps))


def _range(place: Place, cells: Sequence[Cell], put: Sequence[Word] = ()) -> tuple[int, int]:
    words = [cell.word for cell in cells]
    start = place.start_in(words, put)
    return start, place.end_in(words, start, put)


_KINDS: dict[str, Callable[[Sheet, Step], Sheet]] = {
    "words": _words,
    "speaker": _speaker,
    "rename": renamed,
    "split": _split,
    "join": _join,
    "translations": _translations,
    "erase": _erase,
}
