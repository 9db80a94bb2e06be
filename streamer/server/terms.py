"""Terms over HTTP. They may come from an unpublished paper, so only the host sees them."""

from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request

from switchscribe.disk import writing
from switchscribe.meetings.host import Host
from switchscribe.server.messages import bytes_of
from switchscribe.terms import terms_in
from switchscribe.terms.files import LARGEST_BYTES
from switchscribe.waiting import in_thread

Listed = dict[str, list[str]]


class TermRoutes:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.router = router = APIRouter(prefix="/v1")
        router.post("/terms")(self.of_file)
        router.get("/meetings/{id}/terms")(self.of_meeting)
        router.get("/rooms/{id}/terms")(self.of_room)

    async def of_file(self, request: Request, name: str = "") -> Listed:
        """The body is the file, which is not kept."""
        body, name = await bytes_of(request, LARGEST_BYTES), PureWindowsPath(name).name[-200:]
        return {"terms": await in_thread(_terms_in, body, name or "the file")}

    def of_meeting(self, id: str) -> Listed:
        return {"terms": self._host.store.open(id).details.terms}

    def of_room(self, id: str) -> Listed:
        return {"terms": self._host.rooms.open(id).terms}


def _terms_in(body: bytes, name: str) -> list[str]:
    with TemporaryDirectory() as folder:
        with writing(path := Path(folder) / "terms"):
            path.write_bytes(body)
        return terms_in(path, name)
