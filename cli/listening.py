"""Runs a meeting from a source to the terminal, until Ctrl-C."""

import asyncio
import signal
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from typing import NamedTuple

from switchscribe.cli.captions import Captions, JsonLines
from switchscribe.cli.terminal import say
from switchscribe.client.link import Event
from switchscribe.core.errors import InputError, SwitchscribeError
from switchscribe.core.pcm import Chunk
from switchscribe.devices.levels import Levels
from switchscribe.devices.profiles import Profile
from switchscribe.devices.source import Source

ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

Holder = Callable[[AsyncIterator[Chunk]], AsyncGenerator[Event]]


class Ending(NamedTuple):
    complete: bool  # the meeting came to its end
    signalled: bool


@contextmanager
def open_source(
    input: str | None, replay: Path | None, profile: Profile | None, rescan: bool = False
) -> Iterator[Source]:
    if replay is None:
        from switchscribe.devices.compass import with_compass
        from switchscribe.devices.microphone import Microphone

        microphone = Microphone(input, _warn, rescan, profile)
        if known := microphone.profile:
            chosen = (
                ""
                if input or profile
                else "; it comes before other inputs, unless --input names one"
            )
            say(f"profile: {known.name}, {microphone.format.channels} channel(s){chosen}")
        yield with_compass(microphone, _warn)
        return
    from switchscribe.devices.opening import open_audio
    from switchscribe.devices.replay import Replay

    with open_audio(replay, None, profile) as audio:
        yield Replay(audio)
    if audio.damage:
        raise InputError(f"{audio.name} is {audio.damage}")


async def show(
    source: Source,
    hold: Holder,
    as_json: bool,
    patience_s: Callable[[], float | None] | None = None,
) -> Ending:
    """The first Ctrl-C stops the source. The second stops the waiting, as does `patience_s`."""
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
            return Ending(False, stopped)
        except SwitchscribeError as error:
            display.show({"type": "error", "code": error.code, "message": str(error)})
            raise
        finally:
            for ending in ENDINGS:
                loop.remove_signal_handler(ending)
    return Ending(True, stopped)


def _warn(notice: str) -> None:
    say(f"warning: {notice}")
