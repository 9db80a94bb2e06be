"""The body of a request that is too large to be held in memory."""

import shutil
from collections.abc import AsyncGenerator
from pathlib import Path

from starlette.requests import ClientDisconnect, Request

from switchscribe.core.errors import BusyError, UsageError

LARGEST_UPLOAD = 8 << 30
LEAST_FREE = 1 << 30  # uploads leave this much of the disk to live meetings


async def parts_of(request: Request, folder: Path) -> AsyncGenerator[bytes]:
    """As long as the disk of that folder has room for them."""

    def check(size: int, coming: int) -> None:
        if size > LARGEST_UPLOAD:
            raise UsageError(f"the file is too large; the limit is {LARGEST_UPLOAD >> 30} GiB")
        if coming > shutil.disk_usage(folder).free - LEAST_FREE:
            raise BusyError("the server's disk is too full to take this file")

    stated, size = int(request.headers.get("content-length", 0)), 0
    check(stated, stated)
    try:
        async for part in request.stream():
            check(size := size + len(part), len(part))
            yield part
    except ClientDisconnect:
        raise UsageError("the upload broke off") from None
