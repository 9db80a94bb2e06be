"""Recognition of a growing recording, in two lanes.

The live lane stays at the edge. When it finds itself far behind, after an outage or a crash, it
jumps ahead. Whatever lies before it and is not covered belongs to the backlog lane, which treats it
as a file.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence

from switchscribe.core.audio import Block, to_samples, to_seconds
from switchscribe.core.segments import Segment, Span
from switchscribe.events import Partial, Progress
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.ledger import Ledger
from switchscribe.meetings.recording import Playback, Recording
from switchscribe.meetings.scribe import Scribe
from switchscribe.meetings.speakers import take_up_speakers
from switchscribe.models.engine import Engine
from switchscribe.models.scheduler import Priority
from switchscribe.pacing import FLOOD, HANDOVER, LONGEST_LAG, LONGEST_STEP, LOOK_S, STALL_S
from switchscribe.pipeline import transcribe_live, transcribe_stream
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.speakers.labelling import Speakers
from switchscribe.translating import translatable
from switchscribe.waiting import Signal, in_thread, race

STEP_BESIDE_BACKLOG = to_samples(1.2)  # short steps could take the whole machine, and starve it
LONGEST_PIECE = to_samples(180)  # of backlog, so that its words do not all come at the end


class Lanes:
    def __init__(
        self,
        folder: Folder,
        recording: Recording,
        journal: Journal,
        engine: Engine,
        segmenter: Segmenter,
        on_news: Callable[[Segment | None], None],
    ) -> None:
        """`on_news` is called when the journal may have grown, with any new partial."""
        self._folder, self._recording, self._journal = folder, recording, journal
        self._engine, self._segmenter, self._on_news = engine, segmenter, on_news
        self.change = Signal()  # to be notified when the recording has grown
        self._breaks: deque[int] = deque()
        self._live_from = self._reached = journal.covered_end
        self.stopped = self._live_over = False

    @property
    def lag_s(self) -> float:
        return to_seconds(max(self._recording.end_sample - self._reached, 0))

    @property
    def backlog_s(self) -> float:
        covered = self._journal.covered
        done = sum(max(min(s.end_sample, self._live_from) - s.start_sample, 0) for s in covered)
        return to_seconds(self._live_from - done)

    def flush(self) -> None:
        """Make final all that has been said so far."""
        end = self._recording.end_sample
        if end > (self._breaks[-1] if self._breaks else self._live_from):
            self._breaks.append(end)
        self.change.notify()

    def stop(self) -> None:
        self.stopped = True
        self.change.notify()

    async def run(self) -> None:
        """Ends when the recording has stopped and all of it is covered."""
        speakers, ledger = await take_up_speakers(
            self._folder, self._journal, self._engine.at(Priority.LIVE), self._excerpts
        )
        await race(self._live(speakers, ledger), self._backlog(speakers, ledger))

    async def _live(self, speakers: Speakers, ledger: Ledger | None) -> None:
        scribe, segmenter = Scribe(self._journal, ledger), self._segmenter.live()
        engine = self._engine.at(Priority.LIVE)
        while await self._find_the_edge():
            playback = Playback(self._recording, start := self._live_from)
            languages = translatable(self._folder.details.languages_now, engine)
            decoding = self._folder.details.decoding
            blocks, diariser = self._arriving(playback), speakers.diariser(engine, start)
            events = transcribe_live(
                blocks, engine, segmenter.starting_at(start), languages, diariser, decoding
            )
            async for event in scribe.write(events, start):
                match event:
                    case Partial(segment):
                        self._on_news(segment)
                    case Progress(sample):
                        self._reached = sample
                        self._on_news(None)
            await scribe.cover(start, playback.position)
            self._on_news(None)
            self._advance(playback.position)
        self._live_over = True
        self.change.notify()
        await asyncio.Future()  # the backlog lane is the last to end

    async def _backlog(self, speakers: Speakers, ledger: Ledger | None) -> None:
        engine = self._engine.at(Priority.BACKLOG)
        while True:
            await self.change.until(
                lambda: self._live_over or self._journal.first_hole(self._live_from)
            )
            if not (hole := self._journal.first_hole(self._live_from)):
                return
            start, end = hole.start_sample, hole.end_sample
            if hole.length > 1.5 * LONGEST_PIECE:
                end = await self._quietest(start + LONGEST_PIECE, 5 * HANDOVER)
            blocks = self._stored(Playback(self._recording, start), end)
            languages = translatable(self._folder.details.languages_ever, engine)
            scribe, segmenter = Scribe(self._journal, ledger), self._segmenter.starting_at(start)
            diariser, decoding = speakers.diariser(engine, start), self._folder.details.decoding
            events = transcribe_stream(blocks, engine, segmenter, languages, diariser, decoding)
            async for _ in scribe.write(events, start):
                self._on_news(None)
            await scribe.cover(start, end)
            self._on_news(None)

    async def _find_the_edge(self) -> bool:
        """Moves to where the live lane is to go on. False if there is nothing more for it."""
        recording = self._recording
        await self.change.until(lambda: self.stopped or recording.end_sample > self._live_from)
        while (end := recording.end_sample) - self._live_from > LONGEST_LAG:
            if await self.change.until(lambda: self.stopped, LOOK_S):
                self._advance(recording.end_sample)
            elif recording.end_sample - end < FLOOD or end - self._live_from > LONGEST_PIECE:
                self._advance(await self._quietest(end - 2 * HANDOVER, HANDOVER))
        return end > self._live_from

    def _advance(self, sample: int) -> None:
        self._live_from = self._reached = sample
        while self._breaks and self._breaks[0] <= sample:
            self._breaks.popleft()
        self.change.notify()

    async def _arriving(self, playback: Playback) -> AsyncIterator[Block]:
        """All that has come since the pipeline last asked, until there is a reason to end it."""
        last = False
        while not last:
            stalled = not await self.change.until(lambda: self._step_due(playback), STALL_S)
            heard = self._recording.end_sample
            limit = self._breaks[0] if self._breaks else heard
            if limit - playback.position > LONGEST_LAG:
                end, last = await self._quietest(playback.position, HANDOVER), True
                end = max(end, self._live_from + 1)  # every run must cover something
            else:
                end = min(limit, playback.position + LONGEST_STEP)
                last = end == limit and (stalled or self.stopped or bool(self._breaks))
            yield playback.to(end, last)

    def _step_due(self, playback: Playback) -> bool:
        least = STEP_BESIDE_BACKLOG if self._journal.first_hole(self._live_from) else 1
        waiting = self._recording.end_sample - playback.position
        return self.stopped or bool(self._breaks) or waiting >= least

    async def _stored(self, playback: Playback, end: int) -> AsyncIterator[Block]:
        while playback.position < end:
            step = min(playback.position + LONGEST_STEP, end)
            yield await in_thread(playback.to, step, step == end)

    async def _excerpts(self, spans: Sequence[Span]) -> AsyncIterator[Block]:
        for span in spans:
            playback = Playback(self._recording, span.start_sample)
            block = await in_thread(playback.to, span.end_sample, True)
            yield block.moved(span.start_sample)

    async def _quietest(self, start: int, length: int) -> int:
        return await in_thread(self._recording.quietest, start, start + length)
