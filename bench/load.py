"""Several live meetings at once on a real server, each at real pace."""

import asyncio
import os
import shlex
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from switchscribe.bench.latency import Arrival, Latencies, Reference, measure
from switchscribe.client.client import Client
from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import SwitchscribeError
from switchscribe.core.pcm import to_pcm
from switchscribe.devices.opening import read_samples

FRAME_S = 0.1
SPREAD_S = 3.0  # over which they start, so that their steps do not fall together


def hold_meetings(files: Sequence[Path], meetings: int, options: Sequence[str]) -> Latencies:
    """The meetings take the recordings in turn. `options` are those of `serve`."""
    plays = [(to_pcm(read_samples(file)), Reference.beside(file)) for file in files]
    plays = [plays[number % len(plays)] for number in range(meetings)]

    async def all_at_once(client: Client) -> list[list[Arrival]]:
        delays = (SPREAD_S * number / meetings for number in range(meetings))
        pairs = zip(plays, delays, strict=True)
        return await asyncio.gather(*(_play(client, pcm, delay) for (pcm, _), delay in pairs))

    with TemporaryDirectory() as data, _server(data, meetings, options) as address:
        arrivals = asyncio.run(all_at_once(Client(address, data=Path(data, "sender"))))
    return sum(map(measure, (reference for _, reference in plays), arrivals), Latencies())


async def _play(client: Client, pcm: bytes, delay_s: float) -> list[Arrival]:
    await asyncio.sleep(delay_s)
    began, size = time.monotonic(), round(2 * SAMPLE_RATE * FRAME_S)

    async def spoken() -> AsyncIterator[bytes]:
        for number, start in enumerate(range(0, len(pcm), size), 1):
            await asyncio.sleep(began + number * FRAME_S - time.monotonic())
            yield pcm[start : start + size]

    return [(time.monotonic() - began, event) async for event in client.stream(spoken())]


@contextmanager
def _server(data: str, meetings: int, options: Sequence[str]) -> Iterator[str]:
    command = [sys.executable, "-P", "-m", "switchscribe", "serve", *options, "--port", "0"]
    command += ["--data", data, "--settings", os.devnull, "--max-meetings", str(meetings)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            lines, line = iter(process.stderr or ()), ""
            for line in lines:
                if line.startswith("switchscribe listen --server"):
                    Thread(target=list, args=[lines], daemon=True).start()  # or its pipe fills up
                    yield shlex.split(line)[-1]
                    return
            raise SwitchscribeError(f"the server did not start: {line.strip()}")
        finally:
            process.kill()
