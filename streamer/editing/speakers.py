"""Corrections of who spoke. Each run numbers its speakers anew, so they are known by time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Span, SpeakerTurn, Word
from switchscribe.core.speakers import LABEL
from switchscribe.editing.sheet import Cell, Sheet, Turn

Spans = Sequence[Sequence[float]]  # in seconds, and in order
EXAMPLES = 10
SLIVER = to_samples(0.5)  # so little of a speaker's turn goes with the words beside it


def spans_of(sheet: Sheet, speaker: str | None) -> list[list[float]]:
    return [[t.whole.start, t.whole.end] for t in sheet.turns if t.whole.speaker == speaker]


def meaning(sheet: Sheet, speaker: str | None) -> dict[str, Any]:
    """The fields from which `speaker_meant` finds this speaker again. A name needs no finding."""
    spans = spans_of(sheet, speaker) if speaker and LABEL.fullmatch(speaker) else []
    longest = sorted(spans, key=lambda span: span[0] - span[1])[:EXAMPLES]
    return {"speaker": speaker, "like": sorted(longest)}


def speaker_meant(sheet: Sheet, step: dict[str, Any]) -> str | None:
    shared = +_shared(sheet, step["like"])
    return shared.most_common(1)[0][0] if shared else step["speaker"]


def renamed(sheet: Sheet, step: dict[str, Any]) -> Sheet:
    """Whoever speaks mostly in the step's spans. Failing that, the words there."""
    name, spans = speaker_meant(sheet, step), step["spans"]
    shared, labels = _shared(sheet, spans), {step["was"]}
    if spans_of(sheet, step["was"]) != spans:
        lengths: Counter[str | None] = Counter()
        for turn in sheet.turns:
            lengths[turn.whole.speaker] += turn.whole.length
        labels = {label for label in lengths if label and 2 * shared[label] > lengths[label]}
        if 2 * sum(shared[label] for label in labels) < shared.total():
            for span in (Span(to_samples(start), to_samples(end)) for start, end in spans):
                sheet = given_to(sheet, name, span, span.holds)
            return sheet
    turns = (
        Turn(replace(own, speaker=name) for own in turn.segments)
        if turn.whole.speaker in labels
        else turn
        for turn in sheet.turns
    )
    floor = (
        replace(t, speaker=name) if name and t.speaker in labels else t for t in sheet.rest.turns
    )
    return Sheet(tuple(turns), replace(sheet.rest, turns=tuple(floor)))


def given_to(
    sheet: Sheet, speaker: str | None, span: Span, chosen: Callable[[Word], bool]
) -> Sheet:
    """The chosen words near the span, and their time among the speakers' turns."""
    floor = list(sheet.rest.turns)

    def change(cells: list[Cell]) -> Iterator[Cell]:
        for (former, taken), run in groupby(cells, lambda cell: (cell.speaker, chosen(cell.word))):
            own = list(run)
            if taken and speaker and former != speaker:
                words = own[0].word.start_sample, max(cell.word.end_sample for cell in own)
                floor[:] = _handed_over(floor, former, SpeakerTurn(*words, speaker))
            yield from (cell._replace(speaker=speaker) if taken else cell for cell in own)

    return sheet.rewritten(span, change).with_rest(turns=tuple(floor))


def _handed_over(
    floor: Iterable[SpeakerTurn], former: str | None, new: SpeakerTurn
) -> list[SpeakerTurn]:
    kept, start, end = [], new.start_sample, new.end_sample
    for turn in floor:
        if turn.speaker not in (former, new.speaker) or turn.overlap(new) <= 0:
            kept.append(turn)
            continue
        for part in turn.without(new):
            if part.length > SLIVER and turn.speaker == former:
                kept.append(part)
            else:
                start, end = min(start, part.start_sample), max(end, part.end_sample)
    return sorted([*kept, SpeakerTurn(start, end, new.speaker)], key=lambda own: own.start_sample)


def _shared(sheet: Sheet, spans: Spans) -> Counter[str | None]:
    """The samples of each speaker's turns that lie in the spans."""
    shared: Counter[str | None] = Counter()
    if spans and sheet.turns:
        edges = np.maximum.accumulate([to_samples(at) for span in spans for at in span])
        steps = np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2)
        turns = [(turn.whole.start_sample, turn.whole.end_sample) for turn in sheet.turns]
        inside = np.diff(np.interp(turns, edges, steps.cumsum()))[:, 0].tolist()
        for turn, samples in zip(sheet.turns, inside, strict=True):
            shared[turn.whole.speaker] += round(samples)
    return shared
