"""Records over HTTP: reading, exporting, playing, searching and correcting them."""

import re
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse, StreamingResponse

from switchscribe.disk import as_bytes
from switchscribe.editing.actions import Action
from switchscribe.editing.desk import Desk
from switchscribe.formats import parse_formats, render, suffix
from switchscribe.meetings.records import MeetingRecord
from switchscribe.server.messages import Search, body_of
from switchscribe.waiting import in_thread

MEDIA_TYPES = {
    "json": "application/json",
    "seglst": "application/json",
    "label-studio": "application/json",
    "vtt": "text/vtt",
    "md": "text/markdown",
    "html": "text/html",
    "csv": "text/csv",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
RANGE = re.compile(r"bytes=([0-9]{1,15})-([0-9]{0,15})")
NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
LONGEST_NAME = 60


class Editor:
    def __init__(self, desk: Desk, listing: bool) -> None:
        """`listing` is for a server with no host, which would list them with more to tell."""
        self._desk = desk
        self.router = router = APIRouter(prefix="/v1")
        router.get("/meetings/{id}/transcript")(self.transcript)
        router.get("/meetings/{id}/record")(self.record)
        router.get("/meetings/{id}/audio")(self.audio)
        router.post("/meetings/{id}/edits")(self.edit)
        router.post("/search")(self.search)
        if listing:
            router.get("/meetings")(self.records)
            router.get("/meetings/{id}")(self.summary)

    def records(self) -> list[dict[str, Any]]:
        return [record.summary() for record in self._desk.shelf.records()]

    def summary(self, id: str) -> dict[str, Any]:
        return self._desk.shelf.open(id).summary()

    def transcript(
        self, id: str, format: str = "json", live: bool = False, translation: bool = True
    ) -> Response:
        kind, record = parse_formats(format)[0], self._desk.shelf.open(id)
        earlier = record.machine(live=True) if live and isinstance(record, MeetingRecord) else None
        transcript = record.corrected(earlier)
        content = render(transcript if translation else transcript.without_translations(), kind)
        name = NOT_IN_NAMES.sub("_", transcript.title or transcript.name).strip(". ")[:LONGEST_NAME]
        file = quote(as_bytes((name or id) + suffix(kind)), safe="")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{file}"}
        return Response(as_bytes(content), 200, headers, MEDIA_TYPES.get(kind, "text/plain"))

    def record(self, id: str, since: str = "") -> Response:
        return JSONResponse(self._desk.view(id, since))

    async def edit(self, id: str, request: Request) -> dict[str, int | None]:
        return {"edit": await self._desk.act(id, await body_of(request, Action))}

    async def search(self, request: Request) -> Response:
        asked = await body_of(request, Search)
        terms = asked.text, asked.whole_words, asked.match_case, asked.meeting
        return JSONResponse(await in_thread(self._desk.search, *terms))

    async def audio(self, id: str, request: Request) -> Response:
        playback, asked = (
            await self._desk.playback(id),
            RANGE.fullmatch(request.headers.get("range", "")),
        )
        size = playback.size
        start, end = (int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else (0, size)
        if start >= end:
            return Response(None, 416, {"Content-Range": f"bytes */{size}"})
        await playback.ready(start + 1024)  # so that a file that cannot be read gets its reason
        headers = {"Accept-Ranges": "bytes", "Content-Length": str(end - start)}
        headers |= {"Content-Range": f"bytes {start}-{end - 1}/{size}"} if asked else {}
        return StreamingResponse(
            playback.bytes_in(start, end), 206 if asked else 200, headers, "audio/wav"
        )
