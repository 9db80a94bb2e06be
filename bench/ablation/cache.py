"""Results by all that they depend on. Each is stored as it is finished, so a run resumes."""

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from switchscribe.disk import write_atomically

Stored = dict[str, Any]


@dataclass(frozen=True)
class Work:
    key: object  # anything that JSON holds; None if it cannot be told what the result depends on
    duration: float  # of its audio
    do: Callable[[], Awaitable[Stored]]


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def results(
        self, works: Sequence[Work], ready: Callable[[], Awaitable[object]] | None = None
    ) -> list[Stored]:
        """Each with its `seconds`. Those that run together share their time by their durations.

        If any has to be done, `ready` is awaited before the clock starts.
        """
        found = [self._read(work) for work in works]
        missing = [work for work, stored in zip(works, found, strict=True) if stored is None]
        if missing and ready:
            await ready()
        started = time.perf_counter()
        made = await asyncio.gather(*(work.do() for work in missing))
        pace = (time.perf_counter() - started) / max(sum(own.duration for own in missing), 1e-3)
        for work, result in zip(missing, made, strict=True):
            result["seconds"] = pace * work.duration
            if work.key is not None:
                write_atomically(self._path(work), json.dumps(result))
        return [made.pop(0) if stored is None else stored for stored in found]

    def _read(self, work: Work) -> Stored | None:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path(work).read_bytes()))
        return None

    def _path(self, work: Work) -> Path:
        return (
            self._folder / f"{hashlib.sha256(json.dumps(work.key).encode()).hexdigest()[:32]}.json"
        )
