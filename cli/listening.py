"""Runs a meeting from a source to the terminal, until Ctrl-C."""

import asyncio
import signal
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path

from switchscribe.cli.captions import Captions, JsonLines
from switchscribe.cli.terminal import say
from switchscribe.client.client import Client
from switchscribe.client.link import Event
from switchscribe.core.errors import BusyError, InputError, SwitchscribeError
from switchscribe.core.languages import Languages
from switchscribe.core.pcm import Chunk
from switchscribe.devices.levels import Levels
from switchscribe.devices.source import Source

ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
SERVER_PATIENCE_S = 10  # after Ctrl-C

Holder = Callable[[AsyncIterator[Chunk]], AsyncGenerator[Event]]


@contextmanager
def open_source(input: str | None, replay: Path | None) -> Iterator[Source]:
    if replay is None:
        from switchscribe.devices.microphone import Microphone

        yield Microphone(input, _warn)
        return
    from switchscribe.devices.file import AudioFile
    from switchscribe.devices.replay import Replay

    with AudioFile(replay) as audio:
        yield Replay(audio)
    if audio.damage:
        raise InputError(f"{audio.name} is {audio.damage}")


async def show(
    source: Source,
    hold: Holder,
    as_json: bool,
    patience_s: Callable[[], float | None] | None = None,
) -> bool:
    """Whether the meeting came to its end. The first Ctrl-C stops the source; the second, or the
    end of `patience_s`, stops the waiting."""
    loop, levels = asyncio.get_running_loop(), Levels(source.format, _warn)
    deadline, stopped = asyncio.timeout(None), False

    def on_signal() -> None:
        nonlocal stopped
        source.stop()
        wait_s, stopped = 0 if stopped else patience_s and patience_s(), True
        if wait_s is not None and not deadline.expired():
            deadline.reschedule(loop.time() + wait_s)

    async def metered() -> AsyncIterator[Chunk]:
        async for chunk in source.chunks():
            if isinstance(chunk, bytes):
                levels.add(chunk)
            yield chunk

    say(f"listening to {source.name}; Ctrl-C ends the meeting")
    with JsonLines() if as_json else Captions(levels) as display:
        try:
            async with deadline, aclosing(hold(metered())) as events:
                for ending in ENDINGS:
                    if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
                        loop.add_signal_handler(ending, on_signal)
                async for event in events:
                    # On a thread, so that a reader who does not keep up holds up no audio.
                    await asyncio.to_thread(display.show, event)
        except TimeoutError:
            return False
        except SwitchscribeError as error:
            display.show({"type": "error", "code": error.code, "message": str(error)})
            raise
        finally:
            for ending in ENDINGS:
                loop.remove_signal_handler(ending)
    return True


async def send(
    source: Source, client: Client, languages: Languages, speakers: str | None, as_json: bool
) -> None:
    async def hold(chunks: AsyncIterator[Chunk]) -> AsyncGenerator[Event]:
        rate, channels = source.format.sample_rate, source.format.channels
        stream = client.stream(
            chunks, languages.names, sample_rate=rate, channels=channels, speakers=speakers
        )
        async with aclosing(stream) as events:
            async for event in events:
                if event["type"] == "ready" and event["meeting"] not in announced:
                    announced.add(event["meeting"])
                    link = client.address.link(event["viewer"])
                    say(f"meeting {event['meeting']}; viewers: {link}")
                yield event

    announced: set[str] = set()
    leftovers = asyncio.create_task(client.deliver_leftovers())
    if not await show(source, hold, as_json, lambda: client.connected * SERVER_PATIENCE_S):
        raise BusyError(
            f"the server has not confirmed the end. What it lacks is kept in {client.outbox}, "
            "and is sent the next time that listen runs with this --server"
        )
    await asyncio.wait([leftovers], timeout=SERVER_PATIENCE_S)  # or else they wait for next time


def _warn(notice: str) -> None:
    say(f"warning: {notice}")
