"""The viewers' links of rooms and meetings, with their QR codes."""

from typing import Any
from urllib.parse import urlencode, urlsplit

import segno
from fastapi import APIRouter, Request

from switchscribe.client.address import Address
from switchscribe.core.errors import NotFoundError, UsageError
from switchscribe.meetings.folder import new_secret
from switchscribe.meetings.host import Host
from switchscribe.server.access import Access, is_loopback
from switchscribe.waiting import in_thread

LONGEST_PAGE = 500


class Links:
    def __init__(self, host: Host, access: Access, address: Address) -> None:
        self._host, self._access, self._address = host, access, address
        self.router = APIRouter(prefix="/v1")
        self.router.add_api_route("/{kind}/{id}/link", self.link, methods=["GET", "POST"])

    async def link(self, request: Request, kind: str, id: str, page: str = "") -> dict[str, Any]:
        """POST revokes it, and gives the new one. `page` is where the host's browser is, which
        behind a proxy only that knows."""
        if kind not in ("rooms", "meetings"):
            raise NotFoundError("only rooms and meetings have links")
        try:
            elsewhere = page and not is_loopback(urlsplit(page).hostname)
        except ValueError:
            raise UsageError("page must be a URL") from None
        page = page[:LONGEST_PAGE] if elsewhere else self._address.page()
        token = await in_thread(self._token, kind, id, request.method == "POST")
        if request.method == "POST":
            self._access.revoked.notify()
        url = f"{page}#{urlencode({kind[:-1]: id, 'viewer': token})}"
        rows = ["".join(map(str, row)) for row in segno.make_qr(url, error="m").matrix]
        return {"url": url, "qr": rows, "local": is_loopback(urlsplit(url).hostname)}

    def _token(self, kind: str, id: str, renew: bool) -> str:
        if kind == "rooms":
            rooms = self._host.rooms
            return (
                rooms.update(id, viewer_token=new_secret()) if renew else rooms.open(id)
            ).viewer_token
        folder = self._host.store.open(id)
        if renew:
            folder.update(viewer_token=new_secret())
        return folder.details.viewer_token
