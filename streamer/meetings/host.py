"""Keeps many meetings on one engine: admits them, ends those left alone, and refines them."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from switchscribe.core.errors import (
    AccessError,
    BusyError,
    InputError,
    NotFoundError,
    OutputError,
    SwitchscribeError,
    UsageError,
    first_line,
)
from switchscribe.core.languages import Languages
from switchscribe.core.pcm import PcmFormat
from switchscribe.decoding import FULL, Decoding
from switchscribe.devices.profiles import Layout
from switchscribe.entries import Entry, read_entries
from switchscribe.meetings.folder import Details, Folder, Store
from switchscribe.meetings.journal import as_event
from switchscribe.meetings.meeting import Meeting
from switchscribe.meetings.refining import needs_refining, refine
from switchscribe.meetings.rooms import Rooms
from switchscribe.models.engine import Engine
from switchscribe.models.scheduler import Priority
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.settings import Settings
from switchscribe.speakers.labelling import Labelling
from switchscribe.terms import MOST_TERMS, checked, united
from switchscribe.waiting import Signal, in_thread, race

SWEEP_S = 60
SEAT_KEPT_S = 10  # for a sender that has lost its connection
MOST_OPEN = 200  # meetings, with those that wait for their senders

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Policy:
    languages: Languages  # of a meeting that names none
    most_meetings: int
    abandon_after_s: float
    keep_audio: bool = True
    keep_days: float | None = None
    speakers: str = "auto"  # of a meeting that does not say
    segmenter: Segmenter | None = None  # of live meetings
    decoding: Decoding = FULL  # its terms are every meeting's


class Host:
    def __init__(self, store: Store, engine: Engine, refiner: Engine, policy: Policy) -> None:
        self.store, self.engine, self.refiner, self.policy = store, engine, refiner, policy
        self.rooms = Rooms(store)
        self.meetings: dict[str, Meeting] = {}
        self.progress: dict[str, float] = {}  # seconds done, of what is being refined
        self.waiting: dict[str, Folder] = {}  # to be refined, in order
        self.guests = 0  # streams that have a seat, and are no meetings
        self._tasks: set[asyncio.Task[None]] = set()
        self._admission = asyncio.Lock()
        self._work = Signal()

    async def run(self) -> None:
        try:
            await race(self._sweep(), self._watch(), self._refine(True), self._refine(False))
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def languages(self, names: str | list[str] | None, translate: str | None = None) -> Languages:
        """An empty `translate` means no translation, and None the server's."""
        languages = Languages.parse(names) if names else self.policy.languages
        languages = languages.into(
            self.policy.languages.translate if translate is None else translate
        )
        for engine in (self.engine, self.refiner):
            Settings(languages).prepare(engine)
        return languages

    def speakers(self, asked: str | int | None) -> str:
        if asked is None:
            return self.policy.speakers
        labelling = Labelling.asked(asked, self.store.data)
        if self.policy.speakers == "off" and labelling.mode != "off":
            raise UsageError("this server labels no speakers; it was started with --speakers off")
        labelling.start(self.engine)
        return labelling.mode

    def decoding(self, terms: Sequence[str] = (), verbatim: bool | None = None) -> Decoding:
        """With the server's terms, as far as there is room for them."""
        usual = self.policy.decoding
        terms = united(self.terms(terms), usual.terms)[:MOST_TERMS]
        return Decoding.asked(
            terms=terms, verbatim=usual.verbatim if verbatim is None else verbatim
        )

    def terms(self, given: Sequence[str]) -> list[str]:
        decoding = Decoding.asked(terms=checked(given))
        for engine in (self.engine, self.refiner):
            decoding.check(engine)
        return list(decoding.terms)

    async def configure(
        self, meeting: Meeting, languages: list[str] | None, terms: Sequence[str] | None
    ) -> None:
        """None changes nothing. The meeting's room gains and loses the same terms."""
        details, terms = meeting.folder.details, terms and self.terms(terms)
        if languages is not None:
            await meeting.configure(Languages.parse(languages))
        if terms is None:
            return
        await meeting.expect(terms)
        added = [term for term in terms if term not in details.terms]
        with suppress(NotFoundError):
            removed = set(details.terms) - set(terms)
            await in_thread(self.rooms.change_terms, details.room or "", added, removed)

    def details(self, languages: Languages, speakers: str, model: str, **others: Any) -> Details:
        return Details.of(
            languages,
            self.engine.speaker_model,
            speakers=speakers,
            model=model,
            refine_model=self.refiner.recogniser.name,
            keep_audio=self.policy.keep_audio,
            **others,
        )

    async def start(
        self,
        format: PcmFormat,
        languages: Languages,
        speakers: str | int | None = None,
        title: str | None = None,
        room: str | None = None,
        layout: Layout | None = None,
        terms: Sequence[str] = (),
        verbatim: bool | None = None,
    ) -> Meeting:
        """`room` is a name. It keeps the terms, and gives those that it has."""
        mode, terms = self.speakers(speakers), self.terms(terms)
        async with self._admission:
            self.check_seats()
            place = await in_thread(self.rooms.named, room, languages.names) if room else None
            if place:
                terms = (await in_thread(self.rooms.change_terms, place.id, terms)).terms
            details = self.details(
                languages,
                mode,
                self.engine.recogniser.name,
                sample_rate=format.sample_rate,
                channels=format.channels,
                layout=layout and layout.fields,
                decoding=self.decoding(terms, verbatim),
                title=title,
                room=place and place.id,
            )
            meeting = await self._open(folder := await in_thread(self.store.add, details))
            if place:
                await in_thread(lambda: self.rooms.update(place.id, meeting=folder.id))
            return meeting

    def check_seats(self) -> None:
        most = self.policy.most_meetings
        if self.guests + sum(map(_holds_seat, self.meetings.values())) >= most:
            raise BusyError(f"the server is full: it runs {most} meeting(s) at once; try later")
        if len(self.meetings) >= max(MOST_OPEN, 2 * most):
            raise BusyError("the server is full: too many meetings wait for their senders")

    @contextmanager
    def seat(self) -> Iterator[None]:
        """For a live stream of which nothing is stored."""
        self.check_seats()
        self.guests += 1
        try:
            yield
        finally:
            self.guests -= 1

    async def running(self, id: str) -> Meeting:
        if (folder := self.store.open(id)).details.ended:
            raise UsageError(f"{id} has ended")
        return await self._running(folder)

    async def resume(self, id: str, secret: str) -> Meeting | Folder:
        """Never refused for lack of room. A meeting that has ended gives its folder."""
        folder = self.store.open(id)
        if not secrets.compare_digest(secret.encode(), folder.details.secret.encode()):
            raise AccessError("that is not this meeting's secret")
        if folder.details.upload is not None:
            raise UsageError(f"{id} is an uploaded file, and no live meeting")
        return folder if folder.details.ended else await self._running(folder)

    async def events(self, id: str, after: int) -> AsyncGenerator[Entry]:
        """For a viewer."""
        folder = self.store.open(id)
        if folder.details.upload is not None:
            raise UsageError(f"{id} is an uploaded file, which has a transcript and no events")
        meeting = None
        with suppress(SwitchscribeError):
            meeting = None if folder.details.ended else await self._running(folder)
        if meeting:
            async for event in meeting.events(after):
                yield event
            return
        for entry, _ in read_entries(folder.events):
            if entry.get("seq", 0) > after:
                yield as_event(entry)
                await asyncio.sleep(0)
        if not folder.details.ended:
            raise BusyError(f"{id} is not running on this server now; connect again later")

    def enqueue(self, folder: Folder) -> None:
        if needs_refining(folder):
            self.waiting.setdefault(folder.id, folder)
            self._work.notify()

    async def _running(self, folder: Folder) -> Meeting:
        async def find() -> Meeting:
            async with self._admission:
                return self.meetings.get(folder.id) or await self._open(folder)

        return await asyncio.shield(find())  # one that was opened and dropped would keep its lock

    async def _open(self, folder: Folder) -> Meeting:
        meeting = self.meetings[folder.id] = await in_thread(
            Meeting, folder, self.engine, self.policy.segmenter
        )
        self._tasks.add(task := asyncio.create_task(self._see_through(meeting)))
        task.add_done_callback(self._tasks.discard)
        return meeting

    async def _see_through(self, meeting: Meeting) -> None:
        folder = meeting.folder
        try:
            await meeting.run()
            log.info("meeting %s has ended", folder.id)
            self.enqueue(folder)
        except SwitchscribeError as error:
            log.error("meeting %s: %s", folder.id, error)
        finally:
            del self.meetings[folder.id]

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(min(self.policy.abandon_after_s / 4, 5))
            for meeting in self.meetings.values():
                if time.monotonic() - meeting.heard_at > self.policy.abandon_after_s:
                    meeting.lanes.stop()

    async def _sweep(self) -> None:
        """Takes up what a crash, a fault or another process has left unfinished."""
        while True:
            try:
                await in_thread(self.store.expire, self.policy.keep_days)
                for folder in await in_thread(lambda: list(self._unfinished())):
                    await self._take_up(folder)
            except SwitchscribeError as error:
                log.error("%s", error)
            await asyncio.sleep(SWEEP_S)

    async def _take_up(self, folder: Folder) -> None:
        try:
            if folder.details.ended:
                self.enqueue(folder)
            else:
                await self._running(folder)
        except BusyError:
            pass
        except Exception as error:  # however damaged, one folder must not hold up the others
            log.error("cannot take up %s: %s", folder.id, error)

    def _unfinished(self) -> Iterator[Folder]:
        for id in self.store.ids():
            with suppress(InputError):  # `meetings list` tells of it
                folder = self.store.open(id)
                if not folder.details.ended or needs_refining(folder):
                    yield folder

    async def _refine(self, uploads: bool) -> None:
        """Somebody waits for an upload, so those have a queue of their own, and go first."""
        engine = self.refiner.at(Priority.FILE if uploads else Priority.REFINEMENT)

        def first() -> Folder | None:
            own = (f for f in self.waiting.values() if (f.details.upload is not None) == uploads)
            return next(own, None)

        while await self._work.until(first) and (folder := first()):
            try:
                await self._refine_one(folder, engine)
            except BusyError:
                pass
            except SwitchscribeError as error:
                log.error("refining %s: %s", folder.id, error)
            except Exception:
                log.exception("refining %s met a fault", folder.id)
            del self.waiting[folder.id]
            self.progress.pop(folder.id, None)

    async def _refine_one(self, folder: Folder, engine: Engine) -> None:
        self.progress[folder.id] = 0.0

        def advance(seconds: float) -> None:
            self.progress[folder.id] += seconds

        try:
            await refine(folder, engine, advance)
        except Exception as error:
            if not isinstance(error, BusyError | OutputError) and folder.path.exists():
                failure = first_line(error)  # trying again would change nothing
                await in_thread(lambda: folder.update(failure=failure))
            raise


def _holds_seat(meeting: Meeting) -> bool:
    present = meeting.sender is not None or time.monotonic() - meeting.heard_at < SEAT_KEPT_S
    return present and not meeting.done
