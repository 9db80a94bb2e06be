"""The Python client of `switchscribe serve`."""

import asyncio
import json
import logging
import os
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from switchscribe.client.address import Address
from switchscribe.client.link import Event, open_socket, receive, request
from switchscribe.client.sender import RETRY_S, Sender
from switchscribe.client.spool import Label, Spool
from switchscribe.core.errors import BusyError, InputError, SwitchscribeError, first_line
from switchscribe.core.languages import Languages
from switchscribe.core.pcm import Chunk, Lost, PcmFormat
from switchscribe.core.segments import PAUSED
from switchscribe.core.speakers import speakers_mode
from switchscribe.disk import default_data
from switchscribe.formats.native import read_json
from switchscribe.terms import Given, terms_of
from switchscribe.transcript import Transcript

POLL_S = 0.25
FIRST_ANSWER_S = 1.0

log = logging.getLogger(__name__)

LanguageNames = str | Iterable[str] | None


class Client:
    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        data: str | os.PathLike[str] | None = None,
        on_notice: Callable[[str], object] = log.warning,
    ) -> None:
        """`url` is the one that the server printed. `on_notice` is told of outages."""
        self.address = Address.parse(url, token)
        self.outbox = Path(data or default_data()) / "outbox"
        self._on_notice = on_notice
        self._senders: set[Sender] = set()

    @property
    def connected(self) -> bool:
        """Whether a `stream` is in touch with the server."""
        return any(sender.connected for sender in self._senders)

    async def stream(
        self,
        audio: AsyncIterable[Chunk],
        languages: LanguageNames = None,
        *,
        sample_rate: int = PcmFormat.sample_rate,
        channels: int = 1,
        speakers: str | int | None = None,
        translate: str | None = None,
        title: str | None = None,
        room: str | None = None,
        profile: str | dict[str, Any] | None = None,
        terms: Given = None,
        verbatim: bool | None = None,
    ) -> AsyncGenerator[Event]:
        """Holds a meeting with this 16-bit PCM, and gives its events.

        Audio waits on disk while the server is away. If `audio` fails, what it gave is still
        transcribed before its error is raised. The host can pause the meeting, and end it.
        """
        format = PcmFormat(sample_rate, channels)
        label = Label(
            str(self.address),
            format.sample_rate,
            format.channels,
            _names(languages),
            _mode(speakers),
            translate,
            title,
            room,
            profile,
            await asyncio.to_thread(self.terms, terms),
            verbatim,
        )
        spool = Spool.create(self.outbox, label)
        self._senders.add(sender := Sender(self.address, spool, self._on_notice))

        async def capture() -> None:
            try:
                with suppress(TimeoutError):  # so that sample 0 comes with `ready`, if that comes
                    await asyncio.wait_for(sender.tried.wait(), FIRST_ANSWER_S)
                async for chunk in _muted(audio, format, lambda: sender.paused):
                    spool.append(chunk)
            except SwitchscribeError as error:  # now, since delivering the rest may take long
                self._on_notice(f"capture has stopped: {error}")
                raise
            finally:
                spool.finish()

        def stop() -> None:
            capturing.cancel()
            spool.finish()

        capturing, sender.on_stop = asyncio.create_task(capture()), stop
        try:
            async with aclosing(sender.events()) as events:
                async for event in events:
                    yield event
            await asyncio.wait([capturing])
            if not capturing.cancelled():
                capturing.result()
        finally:
            capturing.cancel()
            self._senders.remove(sender)
            spool.close(sender.delivered or not (spool.frames or spool.label.meeting))

    async def deliver_leftovers(self) -> None:
        """Sends and ends the meetings that an earlier `stream` to this server left on disk."""
        for spool in Spool.left_in(self.outbox, str(self.address)):
            sender = Sender(self.address, spool, lambda _: None)
            try:
                async for _ in sender.events():
                    pass
                self._on_notice(f"the rest of meeting {spool.label.meeting} has been delivered")
            except SwitchscribeError as error:
                self._on_notice(f"cannot deliver the audio in {spool.folder}: {error}")
            finally:
                spool.close(sender.delivered)

    async def events(self, meeting: str, after: int = 0) -> AsyncGenerator[Event]:
        """A meeting's events past `after`, until `done`. It reconnects, and repeats none."""
        trouble = None
        while True:
            try:
                path = f"{_path(meeting)}/events?after={after}"
                async with open_socket(self.address, path) as socket:
                    while (event := await receive(socket))["type"] != "done":
                        after, trouble = event.get("seq", after), None
                        yield event
                yield event
                return
            except EOFError:
                return
            except BusyError as error:
                if trouble != (trouble := str(error)):
                    self._on_notice(trouble)
                await asyncio.sleep(RETRY_S)

    def upload(
        self,
        file: str | os.PathLike[str],
        languages: LanguageNames = None,
        *,
        speakers: str | int | None = None,
        translate: str | None = None,
        terms: Given = None,
        verbatim: bool | None = None,
    ) -> str:
        """Starts a job, and gives the id under which it stands among the meetings."""
        choices = {"languages": ",".join(_names(languages)), "speakers": _mode(speakers) or ""}
        choices |= {} if translate is None else {"translate": translate}
        choices |= {} if verbatim is None else {"verbatim": str(verbatim)}
        choices["terms"] = "\n".join(self.terms(terms))
        return str(self._post("/v1/uploads", file, choices)["meeting"])

    def terms(self, given: Given) -> list[str]:
        """A file is read by the server, since a sender's install lacks the word lists for that."""
        if isinstance(given, str | os.PathLike):
            return list(self._post("/v1/terms", given, {})["terms"])
        return terms_of(given)

    def _post(self, path: str, file: str | os.PathLike[str], choices: dict[str, str]) -> Any:
        query = urlencode({"name": Path(file).name.encode(errors="replace"), **choices})
        try:
            body = Path(file).open("rb")  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot read {file}: {first_line(error)}") from error
        with body:
            return json.loads(request(self.address, "POST", f"{path}?{query}", body))

    def meetings(self) -> list[dict[str, Any]]:
        return list(json.loads(request(self.address, "GET", "/v1/meetings")))

    def status(self, meeting: str) -> dict[str, Any]:
        return dict(json.loads(request(self.address, "GET", _path(meeting))))

    def wait(
        self, meeting: str, on_progress: Callable[[float], object] = lambda share: None
    ) -> Transcript:
        """For the refined record, through restarts of the server too."""
        status = self.status(meeting)
        while status["state"] != "refined":
            if status["failure"]:
                raise InputError(status["failure"])
            on_progress(status["progress"])
            time.sleep(POLL_S)
            with suppress(BusyError):
                status = self.status(meeting)
        return self.transcript(meeting)

    def transcript(self, meeting: str, live: bool = False) -> Transcript:
        """The refined record if it is ready, unless the `live` one is asked for."""
        path = f"{_path(meeting)}/transcript?live={live}"
        return read_json(request(self.address, "GET", path), meeting)

    def delete(self, meeting: str) -> None:
        request(self.address, "DELETE", _path(meeting))


async def _muted(
    audio: AsyncIterable[Chunk], format: PcmFormat, paused: Callable[[], bool]
) -> AsyncGenerator[Chunk]:
    """What is said in a pause does not even reach the sender's disk. Only its length goes on."""
    held = 0
    async for chunk in audio:
        held += format.count(chunk) if (muted := paused()) else 0
        if held >= (format.sample_rate if muted else 1):
            yield Lost(held, PAUSED)
            held = 0
        if not muted:
            yield chunk


def _mode(speakers: str | int | None) -> str | None:
    return None if speakers is None else speakers_mode(speakers)


def _names(languages: LanguageNames) -> list[str]:
    return Languages.parse(languages).names


def _path(meeting: str) -> str:
    return f"/v1/meetings/{quote(meeting, safe='')}"
