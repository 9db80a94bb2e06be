"""A meeting that is running: audio comes in from one sender, and events go out to any number."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, closing

from switchscribe.core.audio import to_seconds
from switchscribe.core.errors import (
    BusyError,
    OutputError,
    SwitchscribeError,
    UsageError,
    first_line,
)
from switchscribe.core.languages import CHINESE, Languages
from switchscribe.core.pcm import Chunk
from switchscribe.core.segments import Segment
from switchscribe.disk import writing
from switchscribe.entries import Entry
from switchscribe.formats.native import segment_fields
from switchscribe.meetings.folder import Folder, now
from switchscribe.meetings.inflow import Inflow
from switchscribe.meetings.intake import Intake
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.lanes import Lanes
from switchscribe.meetings.recording import Recording, compress
from switchscribe.models.engine import Engine
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.settings import Settings
from switchscribe.waiting import Signal, in_thread, race

LONGEST_HOURS = 24
SYNC_S = 0.2
STOP_S = 3.0

log = logging.getLogger(__name__)


class Meeting:
    """Opening one takes up whatever its folder holds, so a crash is a way to stop like any other.

    A fault ends `run` and leaves the folder as a crash would.
    """

    def __init__(self, folder: Folder, engine: Engine, segmenter: Segmenter | None = None) -> None:
        self.folder, self._engine = folder, engine
        with ExitStack() as stack:
            stack.enter_context(folder.claimed())
            if folder.details.ended:
                raise BusyError(f"{folder.id} has just ended; try again")
            self._journal = stack.enter_context(closing(Journal(folder.events)))
            self._recording = recording = Recording(
                folder.pcm, folder.details.format, folder.details.channel_layout
            )
            stack.callback(recording.close)
            self._resources = stack.pop_all()
        segmenter = segmenter or LanguageSegmenter()
        self.lanes = Lanes(folder, recording, self._journal, engine, segmenter, self._on_news)
        self.lanes.stopped = self.done  # it remains only to close the folder
        self.heard_at = time.monotonic()
        self.sender: object | None = None
        self._inflow = Inflow(folder.details.format)
        self._stop_asked = False
        self._taking = asyncio.Lock()
        self._news = Signal()
        self._intake = Intake(folder, recording, self._journal, self._news.notify)
        self._partial: Segment | None = None
        self._fault: SwitchscribeError | None = None

    @property
    def done(self) -> bool:
        return self._journal.done

    @property
    def state(self) -> str:
        """As the host wants it."""
        if self._stop_asked:
            return "stopped"
        return "paused" if self.folder.details.paused else "recording"

    @property
    def _online(self) -> bool:
        return self.sender is not None and self._inflow.alive

    def status(self) -> Entry:
        details = self.folder.details
        return {
            "type": "status",
            "state": "stopped" if self.lanes.stopped else self.state,
            "microphone": self._online and (details.paused or self._inflow.flowing),
            "duration": to_seconds(self._recording.end_sample),
            "lag": self.lanes.lag_s,
            "backlog": self.lanes.backlog_s,
            "title": details.title,
            "date": details.day,
            "languages": details.languages_now.names,
            "translate": details.translate,
        }

    async def pause(self, paused: bool) -> None:
        """A sender that cannot be told now would have the pause fall on the wrong audio."""
        async with self._taking:
            if self.lanes.stopped or self.state == "stopped":
                raise UsageError("the meeting has ended")
            if not self._online:
                raise BusyError(
                    "the microphone is offline, so it can be neither paused nor resumed"
                )
            if self._inflow.catching_up:
                raise BusyError("the microphone is still sending earlier audio; try again shortly")
            await in_thread(lambda: self.folder.update(paused=paused))
        self.lanes.flush()
        self._news.notify()

    def ask_to_stop(self) -> None:
        """A sender that is there gets a moment to deliver the last of its audio."""
        self._stop_asked = True
        self._news.notify()

    async def attach(self, sender: object) -> Entry:
        """Makes this the only sender, and gives the event that tells it where to go on."""
        async with self._taking:
            self.sender, self.heard_at = sender, time.monotonic()
            self._news.notify()
            self._raise_fault()
            if self._recording.synced < self._recording.frames:
                await in_thread(self._recording.sync)
            return ready_event(self.folder, self._recording.synced, self.state)

    async def hear(self, sender: object, chunk: Chunk) -> None:
        """After a stop, audio is not stored, and so not acknowledged."""
        async with self._taking:
            self._raise_fault()
            if sender is not self.sender or self.lanes.stopped:
                return
            recording, format = self._recording, self._recording.format
            frames = format.count(chunk)
            if recording.frames + frames > LONGEST_HOURS * 3600 * format.sample_rate:
                raise UsageError(f"a meeting may last {LONGEST_HOURS} hours; start another")
            try:
                await self._intake.store(chunk)
            except OutputError as error:
                self._fail(error)
                raise
            self.heard_at = time.monotonic()
            self._inflow.add(chunk)
            self.lanes.change.notify()

    async def configure(self, languages: Languages) -> None:
        """From here on. The refined record allows every language that was ever allowed."""
        Settings(languages).prepare(self._engine)
        earlier, codes = self.folder.details.all_languages, list(languages.codes)
        ever = list(dict.fromkeys(earlier + codes)) if earlier and codes else []
        script = languages.script if CHINESE.intersection(codes) else self.folder.details.script
        await in_thread(
            lambda: self.folder.update(languages=codes, all_languages=ever, script=script)
        )
        self.lanes.flush()

    async def expect(self, terms: Sequence[str]) -> None:
        """From here on, and in the whole refined record."""
        if list(terms) != self.folder.details.terms:
            await in_thread(lambda: self.folder.update(terms=list(terms)))
            self.lanes.flush()

    async def events(
        self, after: int, sender: object | None = None, told: str = "recording"
    ) -> AsyncGenerator[Entry]:
        """The record past `after`, then news until `done`. A sender also gets acknowledgements,
        and any state other than the one that it was `told`.

        Each reader takes from the journal at its own pace, and holds nothing but its place.
        """
        journal, recording = self._journal, self._recording
        acked, shown = recording.synced, None
        if after > journal.seq:
            raise UsageError(f"after is {after}, but the latest event has seq {journal.seq}")

        def next_event() -> Entry | None:
            nonlocal after, acked, shown, told
            if sender and sender is not self.sender:
                raise UsageError("another sender has taken over this meeting")
            if sender and told != self.state:
                return {"type": "control", "state": (told := self.state)}
            if sender and acked < recording.synced:
                return {"type": "ack", "samples": (acked := recording.synced)}
            if after < journal.seq:
                event = journal.event(after := after + 1)
                shown = None if event["type"] == "final" else shown
                return event
            self._raise_fault()
            partial = self._partial
            fresh = partial and partial is not shown and partial.start_sample >= journal.covered_end
            if partial and fresh and (shown or partial.words):
                shown = partial if partial.words else None
                return {"type": "partial", "segment": segment_fields(partial)}
            return None

        while not (journal.done and after >= journal.seq):
            if event := next_event():
                yield event
            else:
                await self._news.wait()

    async def run(self) -> None:
        """Until the meeting has stopped, its record is complete and its folder is closed."""
        try:
            if not self.done:
                helpers = self._keep_synced(), self._await_fault(), self._stop_when_asked()
                await race(self.lanes.run(), *helpers)
                await self._sync()
                await self._intake.end_pause()
                done = {"type": "done", "duration": to_seconds(self._recording.end_sample)}
                by_host = {"stopped": True} if self.state == "stopped" else {}
                await in_thread(self._journal.append, [done | by_host])
                self._news.notify()
            await in_thread(self._close_folder)
        except SwitchscribeError as error:
            self._fail(error)
            raise
        except Exception as error:
            log.exception("meeting %s met a fault", self.folder.id)
            raise self._fail(BusyError(f"recognition failed: {first_line(error)}")) from error
        finally:
            self._fail(BusyError("the meeting is no longer running here; connect again"))
            async with self._taking:
                self._resources.close()

    async def _keep_synced(self) -> None:
        while True:
            await self.lanes.change.until(lambda: self._recording.frames > self._recording.synced)
            await self._sync()
            await asyncio.sleep(SYNC_S)

    async def _sync(self) -> None:
        await in_thread(self._recording.sync)
        self._news.notify()

    async def _await_fault(self) -> None:
        await self._news.until(lambda: self._fault)
        self._raise_fault()

    async def _stop_when_asked(self) -> None:
        await self._news.until(lambda: self._stop_asked)
        deadline = time.monotonic() + STOP_S
        while self.sender and (time.monotonic() < deadline or self._inflow.catching_up):
            await asyncio.sleep(SYNC_S)
        self.lanes.stop()
        await asyncio.Future()

    def _close_folder(self) -> None:
        folder = self.folder
        if self._recording.frames:
            compress(folder.pcm, self._recording.format, folder.audio)
        folder.update(ended=now(), duration=folder.duration, frames=self._recording.frames)
        with writing(folder.pcm):
            folder.pcm.unlink()

    def _on_news(self, partial: Segment | None) -> None:
        self._partial = partial or self._partial
        self._news.notify()

    def _fail(self, error: SwitchscribeError) -> SwitchscribeError:
        self._fault = self._fault or error
        self._news.notify()
        return error

    def _raise_fault(self) -> None:
        if self._fault and not self.done:
            raise self._fault


def ready_event(folder: Folder, frames: int, state: str = "") -> Entry:
    details = folder.details
    return {
        "type": "ready",
        "meeting": folder.id,
        "secret": details.secret,
        "samples": frames,
        "state": state or ("paused" if details.paused else "recording"),
        "viewer": f"/v1/meetings/{folder.id}/events?token={details.viewer_token}",
    }
