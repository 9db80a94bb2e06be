"""Tasks that wait for a change of state, or for each other."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

Result = TypeVar("Result")


class Signal:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        event, self._event = self._event, asyncio.Event()
        event.set()

    async def wait(self) -> None:
        await self._event.wait()

    async def until(self, condition: Callable[[], object], timeout_s: float | None = None) -> bool:
        """Whether it came true in time. It is looked at again after each `notify`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not condition():
                    await self.wait()
        return bool(condition())


async def race(*works: Coroutine[Any, Any, object]) -> None:
    """Runs them until one ends, and cancels the others. An error comes out as it was raised."""
    await _run(works, asyncio.FIRST_COMPLETED)


async def together(*works: Coroutine[Any, Any, object]) -> None:
    """Likewise, until all have ended or one has failed."""
    await _run(works, asyncio.FIRST_EXCEPTION)


async def _run(works: Iterable[Coroutine[Any, Any, object]], until: str) -> None:
    tasks = [asyncio.create_task(work) for work in works]
    try:
        await asyncio.wait(tasks, return_when=until)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome


@asynccontextmanager
async def ahead(items: AsyncIterator[Result], most: int) -> AsyncIterator[AsyncIterator[Result]]:
    """The same items, of which up to `most` are made while the consumer is busy."""
    made, room = asyncio.Queue[list[Result]](), asyncio.Semaphore(most)

    async def make() -> None:
        try:
            async for item in items:
                made.put_nowait([item])
                await room.acquire()
        finally:
            made.put_nowait([])

    async def take() -> AsyncIterator[Result]:
        while own := await made.get():
            room.release()
            yield own[0]
        await making

    making = asyncio.create_task(make())
    try:
        yield take()
    finally:
        making.cancel()
        await asyncio.gather(making, return_exceptions=True)


async def in_thread(function: Callable[..., Result], *arguments: object) -> Result:
    """Like `asyncio.to_thread`, but when cancelled it waits, so that files can be closed after."""
    running = asyncio.ensure_future(asyncio.to_thread(function, *arguments))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise
