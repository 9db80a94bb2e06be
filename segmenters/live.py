"""The language segmenter for live audio, which must decide within a second or two."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from switchscribe.core.audio import FRAME, WINDOW, Block, Floats, to_frames, to_seconds
from switchscribe.core.segments import Segment, SpeakerTurn
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import CELL
from switchscribe.models.vad import SPEECH_OFF
from switchscribe.segmenters.changes import change
from switchscribe.segmenters.habits import REPLY, Habits
from switchscribe.segmenters.horizons import frames_of
from switchscribe.segmenters.pauses import NEIGHBOURHOOD, cut_harm, near_speech
from switchscribe.segmenters.probes import LONGEST_HEARING, Probes
from switchscribe.segmenters.protocol import Cuts, Segmenter
from switchscribe.segmenters.viterbi import Labels, viterbi

SHORTEST_LAG = to_frames(0.4)  # speech that is about to begin can claim this much as its padding
LONGEST_LAG = to_frames(2.0)
LONGEST_DOUBT = to_frames(3.5)  # while the speech may be in a language that is not known yet
CLOSING_PAUSE = to_frames(0.7)  # after this, waiting brings no more evidence
SWITCH_IN_PAUSE, SWITCH_IN_WORD = 4.0, 20.0  # in log-probability, summed over cells of speech
CHANGE_WORTH, USUAL_CHANGE, CHEAPEST_SWITCH = 90.0, 0.16, 1.0
HABIT_WORTH = 0.5  # for each cell, of the logarithm of its odds
RULED_OUT = -1e4


class LiveLanguageSegmenter(Segmenter):
    """It remembers languages and habits from one stream of a meeting to the next."""

    def __init__(self, speakers: bool = True, expected: Sequence[str] = ()) -> None:
        self._speakers, self._habits = speakers, Habits()
        self._found = list(expected)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        allowed = languages or engine.recogniser.languages
        tape = Tape()
        if len(allowed) == 1:
            cutter = _Cutter(tape, None, allowed, allowed, self._habits)
        else:
            names = engine.identified_languages(languages)
            likely = dict.fromkeys([*languages, *self._found])
            known = [names.index(name) for name in likely if name in names]
            cutter = _Cutter(tape, Probes(tape, engine, names, known), names, allowed, self._habits)
        async for block in blocks:
            tape.append(block)
            cutter.turns = block.turns if self._speakers else ()
            if probes := cutter.probes:
                await probes.advance()
                self._found = [names[column] for column in probes.known]
            yield cutter.cut(last=False)
            tape.forget(tape.end_sample - (LONGEST_HEARING + NEIGHBOURHOOD) * FRAME)
        yield cutter.cut(last=True)


class _Cutter:
    """Counts in frames. A label is a place in `names`."""

    def __init__(
        self,
        tape: Tape,
        probes: Probes | None,
        names: Sequence[str],
        allowed: Sequence[str],
        habits: Habits,
    ) -> None:
        self._tape, self.probes, self._names, self._allowed = tape, probes, names, allowed
        self._habits = habits
        self.turns: tuple[SpeakerTurn, ...] = ()  # the latest opinion
        self._settled = 0
        self._label: int | None = None  # of the last settled frame
        self._host = allowed[0]  # the language in which one that is not allowed is written
        self._growing: Segment | None = None  # the settled part of a segment that goes on

    def cut(self, last: bool) -> Cuts:
        start, end = self._settled, self._tape.end_sample // FRAME
        lead = min(NEIGHBOURHOOD, start)
        block = replace(self._tape.block((start - lead) * FRAME, end * FRAME), turns=self.turns)
        wanted = near_speech(block.speech)[lead:]
        labels, firm = np.zeros(end - start, np.int64), end - start
        if self.probes and end > start:
            labels, firm = self._labels(self.probes, block, lead)
            if block.speech[-CLOSING_PAUSE:].max() < SPEECH_OFF:
                firm = end - start
        firm = end - start if last else max(min(firm, end - start - SHORTEST_LAG), 0)

        segments = self._segments(np.where(wanted, labels, -1))
        self._settled += firm
        if firm:
            self._label = int(labels[firm - 1])
            self._note_habits(block, lead, labels[:firm])
        settled = self._settled * FRAME
        closed = [s for s in segments if last or s.end_sample < settled]
        growing = segments[len(closed) :]
        begun = growing and growing[0].start_sample < settled
        self._growing = replace(growing[0], end_sample=settled) if begun else None
        return Cuts(closed, self._tape.end_sample if last else settled, growing)

    def _labels(self, probes: Probes, block: Block, lead: int) -> tuple[Labels, int]:
        """The best labels so far, and for how many of them the future can make no difference.

        The first `lead` frames of the block are settled already, and get none.
        """
        columns = np.array(probes.languages)
        scores, features = probes.since(self._settled - lead)
        speech = block.speech[lead:]
        scores = scores[lead:] * speech[:, None] * (FRAME / CELL)
        prices = SWITCH_IN_PAUSE + (SWITCH_IN_WORD - SWITCH_IN_PAUSE) * cut_harm(block)
        changes = change(features, block.speech * features.any(1), lead)
        prices[lead:] -= CHANGE_WORTH * (changes - USUAL_CHANGE)
        scores += self._expectations(block, columns)[lead:] * speech[:, None] * (FRAME / CELL)
        prices = np.pad(prices[lead:].clip(CHEAPEST_SWITCH), (1, 0))
        opening = RULED_OUT * (columns != self._label) * (self._label in columns)
        paths = []
        for ending in columns:  # the best path to each language that the next frame could be in
            rows = np.vstack([opening, scores], dtype=np.float32)
            rows[-1] += RULED_OUT * (columns != ending)
            path, total = viterbi(rows, prices)
            paths.append((total, columns[path[1:]]))
        best = max(paths, key=lambda path: path[0])[1]
        disputed = np.any([labels != best for _, labels in paths], 0) & (speech > SPEECH_OFF)
        firm = int(disputed.argmax()) if disputed.any() else len(best)
        if disputed.any():  # a switch would belong in the pause before the first disputed word
            spoken = np.flatnonzero(speech[:firm] > SPEECH_OFF)
            firm = max(firm - SHORTEST_LAG, int(spoken.max(initial=-1)) + 1)
        firm = max(firm, len(best) - LONGEST_LAG, 0)
        if probes.doubt_from is not None and len(self._allowed) > len(columns):
            firm = min(firm, max(probes.doubt_from - self._settled, len(best) - LONGEST_DOUBT, 0))
        return best, firm

    def _expectations(self, block: Block, columns: Labels) -> Floats:
        """(frames, languages): a turn is expected to open in its speaker's usual language."""
        scores = np.zeros((len(block.speech), len(columns)), np.float32)
        languages = [self._names[column] for column in columns]
        for turn in block.turns:
            end = min(turn.end_sample, turn.start_sample + REPLY * FRAME)
            opening = frames_of(replace(turn, end_sample=end), block)
            scores[opening] += HABIT_WORTH * self._habits.odds(turn.speaker, languages)
        return scores

    def _note_habits(self, block: Block, lead: int, labels: Labels) -> None:
        """`labels` have just been settled. The opening of a turn would only confirm the habit."""
        for turn in block.turns:
            rest = replace(turn, start_sample=turn.start_sample + REPLY * FRAME)
            own = labels[frames_of(rest.moved(-lead * FRAME), block)]
            for label, frames in zip(*np.unique(own, return_counts=True), strict=True):
                self._habits.note(turn.speaker, self._names[label], to_seconds(frames * FRAME))

    def _segments(self, labels: Labels) -> list[Segment]:
        """From the growing one on. Frames without speech near them are labelled -1."""
        segments = [self._growing] if self._growing else []
        edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
        for first, last in pairwise(edges):
            if first == last or labels[first] < 0:
                continue
            language = self._names[labels[first]]
            self._host = language if language in self._allowed else self._host
            segment = Segment(
                (self._settled + first) * FRAME,
                (self._settled + last) * FRAME,
                self._host,
                suspected_language=None if language == self._host else language,
            )
            if (grown := self._growing) and not first and _sound(grown) == _sound(segment):
                start = max(segments.pop().start_sample, segment.end_sample - WINDOW)
                segment = replace(segment, start_sample=start)
            segments.append(segment)
        return segments


def _sound(segment: Segment) -> str | None:
    return segment.suspected_language or segment.language
