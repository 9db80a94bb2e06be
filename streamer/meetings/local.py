"""A meeting whose source and models are in this very process."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator

from switchscribe.core.pcm import Chunk
from switchscribe.entries import Entry
from switchscribe.meetings.meeting import Meeting


async def hold(meeting: Meeting, chunks: AsyncIterator[Chunk]) -> AsyncGenerator[Entry]:
    """The events that a sender would get. It ends when the meeting's folder is closed.

    If the source fails, what it gave is still transcribed before its error is raised.
    """

    async def feed() -> None:
        try:
            async for chunk in chunks:
                await meeting.hear(chunks, chunk)
        finally:
            meeting.lanes.stop()

    yield await meeting.attach(chunks)
    tasks = [asyncio.create_task(work) for work in (meeting.run(), feed())]
    try:
        async for event in meeting.events(0, chunks):
            yield event
        for task in tasks:
            await task
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
