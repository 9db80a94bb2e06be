"""Stores a sender's chunks, with an event for each gap. In a pause it stores only their length."""

from collections.abc import Callable

from switchscribe.core.pcm import Chunk, Lost
from switchscribe.core.segments import PAUSED, Gap
from switchscribe.formats.native import gap_fields
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.recording import Recording
from switchscribe.waiting import in_thread


class Intake:
    def __init__(
        self, folder: Folder, recording: Recording, journal: Journal, on_event: Callable[[], None]
    ) -> None:
        self._folder, self._recording, self._journal = folder, recording, journal
        self._on_event = on_event

    async def store(self, chunk: Chunk) -> None:
        recording = self._recording
        frames, reason = recording.format.count(chunk), isinstance(chunk, Lost) and chunk.reason
        if self._folder.details.paused or reason == PAUSED:
            if self._folder.details.pause_start is None:
                await in_thread(lambda: self._folder.update(pause_start=recording.frames))
            recording.append_silence(frames)
            return
        await self.end_pause()
        if isinstance(chunk, Lost):
            await self._note_gap(recording.frames, recording.frames + frames, chunk.reason)
            recording.append_silence(frames)
        else:
            recording.append(chunk)

    async def end_pause(self) -> None:
        """However many chunks it took, a pause is one gap."""
        if (start := self._folder.details.pause_start) is not None:
            if self._recording.frames > start:
                await self._note_gap(start, self._recording.frames, PAUSED)
            await in_thread(lambda: self._folder.update(pause_start=None))

    async def _note_gap(self, start: int, end: int, reason: str) -> None:
        """Its event is written before its silence, so after a crash or a cut it is sent again."""
        format = self._recording.format
        gap = Gap(format.to_samples(start), format.to_samples(end), reason)
        if gap.end > self._journal.gap_end:
            await in_thread(self._journal.append, [{"type": "gap", **gap_fields(gap)}])
            self._on_event()
