"""Speakers' turns from pyannote, cut and merged as WhisperX does."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from switchscribe.core.audio import Block, Floats, to_frames
from switchscribe.core.errors import UsageError
from switchscribe.core.extras import require
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.buffering import Buffered
from switchscribe.segmenters.horizons import frames_of, horizons, segment_in
from switchscribe.segmenters.protocol import LONGEST_S, Cuts, Segmenter, check_range
from switchscribe.segmenters.tracks import track_activity
from switchscribe.segmenters.whisperx import Merge, Turn, cut, merge, turns_of

if TYPE_CHECKING:
    from switchscribe.models.activity import ActivityModel
    from switchscribe.models.pyannote import Checkpoint, Pipeline

BATCH = 8
OFFSET = 0.363  # WhisperX's value; below the onset so that a dip does not end a turn
SLIVER = to_frames(0.3)


@dataclass(frozen=True, kw_only=True)
class PyannoteSegmenter(Segmenter):
    max: float = LONGEST_S
    merge: Merge = "any"
    onset: float = 0.5
    offset: float | None = None
    checkpoint: str | None = None
    pipeline: str | None = None
    wait: float = 1.0

    def __post_init__(self) -> None:
        check_range("max", self.max, 1, LONGEST_S)
        check_range("onset", self.onset, 0, 1)
        check_range("offset", self.offset or 0, 0, self.onset)
        check_range("wait", self.wait, 0.1, LONGEST_S)
        if self.checkpoint and self.pipeline:
            raise UsageError("give the pyannote segmenter a checkpoint or a pipeline, not both")
        if self.checkpoint or self.pipeline:
            require("pyannote", "pyannote.audio", extra="pyannote")

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        async for horizon in horizons(blocks):
            yield Cuts(await self._segments(horizon, engine), horizon.end_sample)

    def prepare(self, engine: Engine) -> None:
        self._model(engine)

    def live(self) -> Segmenter:
        return Buffered(self._cut_buffer, self.max, self.wait)

    async def _cut_buffer(
        self, buffer: Block, engine: Engine, goes_on: bool
    ) -> tuple[list[Segment], int]:
        # With one frame less than a buffer holds, speech that fills it is too long, and is cut.
        segments = await self._segments(buffer, engine, to_frames(self.max) - goes_on)
        unfinished = goes_on and segments and segments[-1].end_sample == buffer.end_sample
        if unfinished and (rest := segments[-1].start_sample) > buffer.start_sample:
            return segments[:-1], rest
        return segments, buffer.end_sample

    async def _segments(self, block: Block, engine: Engine, longest: int = 0) -> list[Segment]:
        longest = longest or to_frames(self.max)
        activity = await self._activity(block, engine)
        # A pipeline's turns have no scores, so the voice detector's tell where to cut them.
        scores = block.speech if self.pipeline else activity.max(1)
        offset = min(OFFSET, self.onset) if self.offset is None else self.offset
        turns = turns_of(activity, self.onset, offset)
        if block.turns and self.merge != "any" and not self.pipeline:
            turns = _by_label(turns, block)
        merged = merge(cut(turns, scores, longest), longest, self.merge)
        return [segment_in(block, start, end) for start, end, _ in merged]

    async def _activity(self, block: Block, engine: Engine) -> Floats:
        model = self._model(engine)
        if model.span is None:
            return (await engine.run(model.detect, [block.samples], 1))[0]
        detect = partial(engine.run, model.detect, batch_size=BATCH)
        return await track_activity(block, detect, model.span)

    def _model(self, engine: Engine) -> "ActivityModel | Checkpoint | Pipeline":
        if not (self.checkpoint or self.pipeline):
            return engine.activity_model
        from switchscribe.models.pyannote import Checkpoint, Pipeline

        if self.pipeline:
            return engine.load(Pipeline, self.pipeline, engine.device)
        return engine.load(Checkpoint, self.checkpoint, engine.device)


def _by_label(turns: Iterable[Turn], block: Block) -> Iterator[Turn]:
    """One track can be several people, whom only the speaker labels tell apart."""
    labels = list(dict.fromkeys(own.speaker for own in block.turns))
    speaking = np.zeros((len(block.speech), len(labels)), np.float32)
    for own in block.turns:
        speaking[frames_of(own, block), labels.index(own.speaker)] = 1
    changes = [own.start for own in turns_of(speaking, 0.5, 0.5)]
    for start, end, track in turns:
        edges = [start, *(at for at in changes if start + SLIVER < at < end - SLIVER), end]
        for first, last in pairwise(edges):
            shares = speaking[first:last].sum(0)
            yield Turn(first, last, int(shares.argmax()) if shares.any() else -1 - (track or 0))
