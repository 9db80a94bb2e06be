"""Writes what a pipeline gives out into a journal."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Gap, Segment, Translation
from switchscribe.entries import Entry
from switchscribe.events import Done, Event, Final, Partial, Progress, Settled
from switchscribe.formats.native import gap_fields, segment_fields, translation_fields
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.ledger import Ledger
from switchscribe.turns import Turns
from switchscribe.waiting import in_thread

LONGEST_UNNOTED = to_samples(20)  # of audio without words; a crash makes it be heard again


class Scribe:
    """For pipelines that follow each other in time."""

    def __init__(self, journal: Journal, ledger: Ledger | None = None) -> None:
        self._journal, self._ledger, self._turns = journal, ledger, Turns(journal.numbers)

    async def write(
        self, events: AsyncGenerator[Event], origin: int
    ) -> AsyncGenerator[Partial | Progress]:
        """`origin` is the pipeline's sample 0. Yields what is not stored, after what is."""
        covered = origin
        entries: list[Entry] = []
        finals: list[Segment] = []
        async with aclosing(events):
            async for event in events:
                match event:
                    case Final(segment):
                        finals.append(segment := self._turns.number(segment.with_origin(origin)))
                        stretch = [covered, covered := max(covered, segment.end_sample)]
                        fields = segment_fields(segment)
                        entries.append({"type": "final", "segment": fields, "covered": stretch})
                    case Gap():
                        entries.append({"type": "gap", **gap_fields(event.moved(origin))})
                    case Translation():
                        fields = translation_fields(event.moved(origin))
                        entries.append({"type": "translation", **fields})
                    case Settled(sample) | Done(sample):
                        if origin + sample - covered > LONGEST_UNNOTED:
                            entries.append({"covered": [covered, covered := origin + sample]})
                        await self._store(entries, finals)
                        entries, finals = [], []
                    case Partial(segment):
                        yield Partial(self._turns.preview(segment.with_origin(origin)))
                    case Progress(sample):
                        yield Progress(origin + sample)

    async def cover(self, start_sample: int, end_sample: int) -> None:
        await self._append([{"covered": [start_sample, end_sample]}])

    async def _store(self, entries: Sequence[Entry], finals: Sequence[Segment]) -> None:
        if self._ledger is None:
            await self._append(entries)
            return
        async with self._ledger.order:
            await self._append([*entries, *await in_thread(self._ledger.revise, finals)])

    async def _append(self, entries: Sequence[Entry]) -> None:
        if entries:
            await in_thread(self._journal.append, entries)
