"""The page's files, and what it needs to know of the server."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from switchscribe.core.languages import CODES
from switchscribe.meetings.host import Host

FILES = Path(__file__).parent / "static"


def add_page(app: FastAPI, host: Host | None) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and then none runs
    app.mount("/page", StaticFiles(directory=FILES, follow_symlink=True))

    @app.get("/")
    async def index() -> FileResponse:
        return FileResponse(FILES / "index.html")

    @app.get("/v1/server")
    async def abilities() -> dict[str, Any]:
        if not host:
            return {"hosting": False, "known": sorted(CODES)}
        return {
            "hosting": True,
            "known": sorted(host.engine.recogniser.languages),
            "languages": host.policy.languages.names,
            "translate": host.policy.languages.translate,
            "verbatim": host.policy.decoding.verbatim,
            "targets": sorted(CODES) if host.engine.chat else ["en"],
        }
