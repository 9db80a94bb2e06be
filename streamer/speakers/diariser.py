"""The stage that finds the speakers of one stream, ahead of its segmenter."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from switchscribe.core.audio import Block, to_samples
from switchscribe.core.segments import Segment, Span, SpeakerTurn, Word
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.segmenters.horizons import horizons
from switchscribe.segmenters.tracks import track_activity
from switchscribe.speakers.edge import Edge
from switchscribe.speakers.floor import CONTEXT_WORDS, Floor, joined_turns
from switchscribe.speakers.pieces import Piece, cut_pieces, embedded

if TYPE_CHECKING:  # it needs scipy, which takes a while to import
    from switchscribe.speakers.cast import Cast

LOOK = to_samples(0.9)  # the least between two; no word is final much sooner than that
REGROUP = to_samples(2.5)
CUE = to_samples(12)  # how far back the turns of a live block reach
HELD = to_samples(45)  # longer than a word waits to be final


class Diariser:
    """Without a cast it gives no labels, and only parts segments where the voice changes."""

    def __init__(self, engine: VoiceEngine, cast: "Cast | None", origin: int = 0) -> None:
        """`origin` is where the stream's sample 0 lies in the meeting."""
        self._engine, self._cast, self._origin = engine, cast, origin
        self._turns: tuple[SpeakerTurn, ...] = ()
        self._floor = Floor(())
        self._last_words: tuple[Word, ...] = ()

    def split(self, segment: Segment) -> Iterator[Segment]:
        """For finals, in order."""
        before, self._last_words = self._last_words, segment.words[-CONTEXT_WORDS:]
        return map(self._shown, self._floor.split(segment, before))

    def whole(self, segment: Segment) -> Segment:
        """With the speaker of its first word."""
        first = next(self._floor.split(segment, self._last_words), None)
        return self._shown(replace(segment, speaker=first.speaker)) if first else segment

    async def listen(self, blocks: AsyncIterator[Block]) -> AsyncIterator[Block]:
        """A file's blocks, as horizons with their turns."""
        cast, partly_heard = self._cast, False
        async for horizon in horizons(blocks):
            activity = await track_activity(horizon, self._engine.activity)
            cut = await asyncio.to_thread(cut_pieces, horizon, activity)
            if cast:
                bare = [piece for piece, _ in cut]
                pieces = self._in_meeting(
                    await embedded(cut, self._engine) if cast.embeds else bare
                )
                await asyncio.to_thread(cast.add, pieces)
                await asyncio.to_thread(cast.regroup)
                self._hold(cast.turns)
            else:
                pieces = self._in_meeting(piece for piece, _ in cut)
                self._hold(
                    [*(turn.moved(self._origin) for turn in self._turns), *_by_track(pieces)]
                )
            partly_heard = self._origin + horizon.start_sample > 0
            yield self._with_turns(horizon, horizon.start_sample)
        if cast and partly_heard:
            await asyncio.to_thread(cast.regroup, thorough=True)
            self._hold(cast.turns)

    async def listen_live(self, blocks: AsyncIterator[Block]) -> AsyncIterator[Block]:
        edge, regrouped = Edge(self._engine, embed=bool(self._cast and self._cast.embeds)), 0
        firm: list[Piece] = []

        async def look(last: bool) -> None:
            nonlocal firm, regrouped
            if not (news := await edge.look(last)):
                return
            closed, open = map(self._in_meeting, news)
            firm = [p for p in firm if p.end_sample > self._origin + edge.looked - HELD] + closed
            if not (cast := self._cast):
                self._hold(_by_track(firm + open))
                return
            await asyncio.to_thread(cast.add, closed, open)
            if not open or edge.looked - regrouped >= REGROUP:
                await asyncio.to_thread(cast.regroup, thorough=last)
                regrouped = edge.looked
            self._hold(await asyncio.to_thread(cast.turns_of, firm + open))

        async for block in blocks:
            edge.tape.append(block)
            if block.end_sample - edge.looked >= LOOK:
                await look(last=False)
            yield self._with_turns(block, block.end_sample - CUE)
        await look(last=True)

    def _in_meeting(self, pieces: Iterable[Piece]) -> list[Piece]:
        return [piece.moved(self._origin) for piece in pieces]

    def _hold(self, turns: Iterable[SpeakerTurn]) -> None:
        """They come in the meeting's time."""
        own = (turn.moved(-self._origin) for turn in turns if turn.end_sample > self._origin)
        self._turns = joined_turns(own)
        self._floor = Floor(self._turns)

    def _with_turns(self, block: Block, since: int) -> Block:
        """Tracks are no speakers, and the segmenter would learn habits that nobody has."""
        stretch = Span(since, block.end_sample)
        turns = (turn for turn in self._turns if self._cast and turn.overlap(stretch) > 0)
        return replace(block, turns=tuple(turns))

    def _shown(self, segment: Segment) -> Segment:
        if self._cast:
            return segment
        return replace(segment, speaker=None, voice=segment.voice or segment.speaker)


def _by_track(pieces: Sequence[Piece]) -> list[SpeakerTurn]:
    return [SpeakerTurn(piece.start_sample, piece.end_sample, str(piece.track)) for piece in pieces]
