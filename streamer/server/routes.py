"""Hosting over HTTP: meetings that run or are stored, and uploaded files."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from switchscribe.core.errors import BusyError, InputError, UsageError
from switchscribe.devices.file import AudioFile
from switchscribe.disk import open_private, writing
from switchscribe.entries import read_entries
from switchscribe.meetings.folder import Folder, now
from switchscribe.meetings.host import Host
from switchscribe.meetings.journal import as_event
from switchscribe.server.messages import MeetingChange, body_of, one_line
from switchscribe.server.uploads import parts_of
from switchscribe.waiting import in_thread

MOST_WAITING = 1000


class Routes:
    def __init__(self, host: Host, on_deleted: Callable[[str], object]) -> None:
        self._host, self._on_deleted = host, on_deleted
        self.router = router = APIRouter(prefix="/v1")
        router.get("/meetings")(self.meetings)
        router.get("/meetings/{id}")(self.meeting)
        router.delete("/meetings/{id}", status_code=204)(self.delete)
        router.patch("/meetings/{id}")(self.change)
        router.get("/meetings/{id}/events")(self.events)
        router.post("/uploads", status_code=202)(self.upload)

    def meetings(self) -> list[dict[str, Any]]:
        listed = []
        for id in self._host.store.ids():
            with suppress(InputError):
                listed.append(self.meeting(id))
        return listed

    def meeting(self, id: str) -> dict[str, Any]:
        return self._status(self._host.store.open(id))

    async def delete(self, id: str) -> None:
        await in_thread(self._host.store.open(id).delete)
        self._on_deleted(id)

    async def change(self, id: str, request: Request) -> dict[str, Any]:
        host, asked = self._host, await body_of(request, MeetingChange)
        if asked.languages is not None or asked.terms is not None:
            await host.configure(await host.running(id), asked.languages, asked.terms)
        if asked.state == "stopped":
            (await host.running(id)).ask_to_stop()
        elif asked.state:
            await (await host.running(id)).pause(asked.state == "paused")
        folder = host.meetings[id].folder if id in host.meetings else host.store.open(id)
        if words := asked.model_dump(mode="json", include={"title", "date"}, exclude_unset=True):
            await in_thread(lambda: folder.update(**words))
        return await in_thread(self.meeting, id)

    def events(self, id: str) -> Response:
        """All so far at once, which is much quicker than the socket for a long meeting."""
        entries = read_entries(self._host.store.open(id).events)
        events = [as_event(entry) for entry, _ in entries if "seq" in entry]
        return JSONResponse(events)

    async def upload(
        self,
        request: Request,
        response: Response,
        name: str = "upload",
        languages: str = "",
        speakers: str = "",
        title: str = "",
        translate: str | None = None,
        terms: str = "",
        verbatim: bool | None = None,
    ) -> dict[str, Any]:
        """The body is the file. The answer comes when it is stored, and tells where to look."""
        host, name = self._host, PureWindowsPath(name).name[-200:] or "upload"
        allowed, mode = host.languages(languages, translate), host.speakers(speakers or None)
        decoding = host.decoding(terms.splitlines(), verbatim)
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise UsageError("send the file itself as the body, as curl --data-binary @FILE does")
        if len(host.waiting) >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} recordings are waiting already; try later")
        draft = await in_thread(host.store.draft)
        try:
            await _store_body(request, draft / "upload")
            details = host.details(
                allowed,
                mode,
                host.refiner.recogniser.name,
                decoding=decoding,
                upload=name,
                title=one_line(title)[:200] or None,
                ended=now(),
                duration=await in_thread(_duration, draft / "upload", name),
            )
            folder = await in_thread(host.store.add, details, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        host.enqueue(folder)
        response.headers["Location"] = f"/v1/meetings/{folder.id}"
        return self._status(folder)

    def _status(self, folder: Folder) -> dict[str, Any]:
        done_s = self._host.progress.get(folder.id)  # first, so that the state is not the older
        status = folder.summary()
        if status["state"] == "ended" and done_s is not None:
            share = min(done_s / folder.duration, 1) if folder.duration else 0
            return status | {"state": "refining", "progress": round(share, 3)}
        return status | {"progress": float(status["state"] == "refined")}


async def _store_body(request: Request, path: Path) -> None:
    with writing(path), open(open_private(path), "wb") as file:  # noqa: PTH123
        async for part in parts_of(request, path.parent):
            await in_thread(file.write, part)
        file.flush()
        await in_thread(os.fsync, file.fileno())


def _duration(path: Path, name: str) -> float:
    with AudioFile(path, name) as audio:
        return round(audio.duration or 0.0, 3)
