"""Stored meetings and uploaded files, over HTTP."""

import os
import shutil
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect

from switchscribe.core.errors import BusyError, InputError, UsageError
from switchscribe.devices.file import AudioFile
from switchscribe.disk import open_private, writing
from switchscribe.formats import parse_formats, render
from switchscribe.meetings.folder import Folder, now
from switchscribe.meetings.host import Host
from switchscribe.meetings.records import transcript_of
from switchscribe.waiting import in_thread

LARGEST_UPLOAD = 8 << 30
LEAST_FREE = 1 << 30  # uploads leave this much of the disk to live meetings
MOST_WAITING = 1000
MEDIA_TYPES = {"json": "application/json", "seglst": "application/json", "vtt": "text/vtt"}


class Routes:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.router = router = APIRouter(prefix="/v1")
        router.get("/meetings")(self.meetings)
        router.get("/meetings/{id}")(self.meeting)
        router.delete("/meetings/{id}", status_code=204)(self.delete)
        router.get("/meetings/{id}/transcript")(self.transcript)
        router.post("/uploads", status_code=202)(self.upload)

    def meetings(self) -> list[dict[str, Any]]:
        listed = []
        for id in self._host.store.ids():
            with suppress(InputError):
                listed.append(self.meeting(id))
        return listed

    def meeting(self, id: str) -> dict[str, Any]:
        return self._status(self._host.store.open(id))

    def delete(self, id: str) -> None:
        self._host.store.open(id).delete()

    def transcript(self, id: str, format: str = "json", live: bool = False) -> Response:
        name = parse_formats(format)[0]
        text = render(transcript_of(self._host.store.open(id), live), name)
        headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        return Response(text, headers=headers, media_type=MEDIA_TYPES.get(name, "text/plain"))

    async def upload(
        self,
        request: Request,
        response: Response,
        name: str = "upload",
        languages: str = "",
        speakers: str = "",
    ) -> dict[str, Any]:
        """The body is the file. The answer comes when it is stored, and tells where to look."""
        host, name = self._host, PureWindowsPath(name).name[-200:] or "upload"
        allowed, mode = host.languages(languages), host.speakers(speakers or None)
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
                upload=name,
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
    room = shutil.disk_usage(path.parent).free - LEAST_FREE

    def check(size: int) -> None:
        if size > LARGEST_UPLOAD:
            raise UsageError(f"the file is too large; the limit is {LARGEST_UPLOAD >> 30} GiB")
        if size > room:
            raise BusyError("the server's disk is too full to take this file")

    check(int(request.headers.get("content-length", 0)))
    with writing(path), open(open_private(path), "wb") as file:  # noqa: PTH123
        try:
            async for part in request.stream():
                check(file.tell() + len(part))
                await in_thread(file.write, part)
        except ClientDisconnect:
            raise UsageError("the upload broke off") from None
        file.flush()
        await in_thread(os.fsync, file.fileno())


def _duration(path: Path, name: str) -> float:
    with AudioFile(path, name) as audio:
        return round(audio.duration or 0.0, 3)
