"""The default segmenter: it cuts where the language changes, and at long pauses."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from switchscribe.core.audio import WINDOW, Block, Floats, runs, to_frames
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.models.vad import SPEECH_OFF
from switchscribe.segmenters.audition import reconsider_english
from switchscribe.segmenters.discovery import discover
from switchscribe.segmenters.evidence import Cells, gather_evidence
from switchscribe.segmenters.habits import Habits, reconsider_replies, speaker_changes
from switchscribe.segmenters.horizons import horizons, segment_in
from switchscribe.segmenters.labelling import is_clear, label_cells
from switchscribe.segmenters.live import LiveLanguageSegmenter
from switchscribe.segmenters.pauses import cut_harm, near_speech, split_long, without_scraps
from switchscribe.segmenters.protocol import LONGEST_S, Cuts, Segmenter, check_range

SHORTEST_BREAK = to_frames(0.4)  # a shorter hole in the padded speech stays inside its segment


@dataclass(frozen=True)
class _Turn:
    """Frames of a horizon in one language."""

    start: int
    end: int
    language: str
    suspected: str | None = None


@dataclass(frozen=True, kw_only=True)
class LanguageSegmenter(Segmenter):
    max: float = LONGEST_S
    speakers: bool = True  # whether it makes use of their turns
    _expected: list[str] = field(default_factory=list, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_range("max", self.max, 1, LONGEST_S)

    def live(self) -> Segmenter:
        return LiveLanguageSegmenter(self.speakers, self._expected)

    def expecting(self, languages: Sequence[str]) -> Segmenter:
        (own := replace(self))._expected.extend(languages)
        return own

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        allowed = languages or engine.recogniser.languages
        spoken, habits = list(languages or self._expected), Habits()
        async for horizon in horizons(blocks):
            horizon = horizon if self.speakers else replace(horizon, turns=())
            harm = cut_harm(horizon)
            if len(allowed) == 1 or not near_speech(horizon.speech).any():
                turns = [_Turn(0, len(harm), allowed[0])]
            else:
                names = engine.identified_languages(languages)
                turns = await _turns(horizon, harm, engine, names, allowed, spoken, habits)
                spoken = list(dict.fromkeys([*spoken, *(turn.language for turn in turns)]))
            segments = _segments(horizon, harm, turns, to_frames(self.max))
            yield Cuts(list(segments), horizon.end_sample)


async def _turns(
    horizon: Block,
    harm: Floats,
    engine: Engine,
    names: Sequence[str],
    allowed: Sequence[str],
    spoken: Sequence[str],
    habits: Habits,
) -> list[_Turn]:
    cells = Cells.of(horizon, harm, speaker_changes(horizon))
    for rough in (True, False) if cells.samples.size > WINDOW else (False,):
        evidence = await gather_evidence(cells, engine, rough)
        columns = [names.index(language) for language in spoken if language in names]
        columns += await discover(cells, evidence, engine, columns)
        labels, scores = await asyncio.to_thread(label_cells, cells, evidence, columns)
        if is_clear(cells, labels, scores):
            break
    heard = [names[column] for column in columns]
    slices = evidence.log_probabilities[:, columns]
    labels = await reconsider_english(cells, labels, scores, slices, heard, engine)
    labels = await reconsider_replies(horizon, cells, labels, heard, habits, engine, columns)

    changes = (np.flatnonzero(np.diff(labels)) + 1).tolist()
    frames = pairwise([0, *cells.frame[changes].tolist(), len(harm)])
    permitted = [names.index(language) for language in allowed if language in names]
    turns = []
    for (first, last), (start, end) in zip(
        pairwise([0, *changes, len(labels)]), frames, strict=True
    ):
        if (language := heard[labels[first]]) in allowed:
            turns.append(_Turn(start, end, language))
        else:
            fit = cells.speech[first:last] @ evidence.log_probabilities[first:last, permitted]
            turns.append(_Turn(start, end, names[permitted[fit.argmax()]], language))
    return turns


def _segments(
    horizon: Block, harm: Floats, turns: Sequence[_Turn], longest: int
) -> Iterator[Segment]:
    wanted = near_speech(horizon.speech)
    for start, end in runs(~wanted):
        wanted[start:end] = end - start < SHORTEST_BREAK and start > 0 and end < len(wanted)
    for turn in turns:
        stretches = [
            (turn.start + a, turn.start + b) for a, b in runs(wanted[turn.start : turn.end])
        ]
        for first, last in without_scraps([own for own in stretches if _is_spoken(horizon, *own)]):
            for start, end in split_long(harm, first, last, longest):
                if _is_spoken(horizon, start, end):
                    segment = segment_in(horizon, start, end)
                    yield replace(
                        segment, language=turn.language, suspected_language=turn.suspected
                    )


def _is_spoken(horizon: Block, start: int, end: int) -> bool:
    """It may be only a neighbour's padding."""
    return bool(horizon.speech[start:end].max() > SPEECH_OFF)
