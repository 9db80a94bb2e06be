"""Real servers, senders and links between them, for tests."""

import asyncio
import json
import queue
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np
import soundfile
from websockets.sync.client import connect

from switchscribe.client.address import Address
from switchscribe.client.link import request
from switchscribe.core.pcm import to_pcm

TINY = "-m", "tiny", "--language-model", "tiny", "--device", "cpu"


class Process:
    """The command, with each of its streams read line by line."""

    def __init__(self, *arguments, **options):
        line = [sys.executable, "-P", "-m", "switchscribe", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(line, encoding="utf-8", **pipes, **options)
        self.lines = {"stdout": [], "stderr": []}
        self._queues = {name: queue.Queue() for name in self.lines}
        self._readers = [threading.Thread(target=self._read, args=[name]) for name in self.lines]
        for reader in self._readers:
            reader.start()

    def _read(self, name):
        with getattr(self.process, name) as stream:
            for line in stream:
                self.lines[name].append(line)
                self._queues[name].put(line)
        self._queues[name].put(None)

    def expect(self, text, stream="stderr"):
        deadline = time.monotonic() + 90
        while line := self._queues[stream].get(timeout=max(deadline - time.monotonic(), 0)):
            if text in line:
                return line
        raise AssertionError(f"it ended without saying {text!r}: {self.messages}")

    def expect_event(self, kind):
        return json.loads(self.expect(f'"type": "{kind}"', "stdout"))

    @property
    def events(self):
        return [json.loads(line) for line in self.lines["stdout"]]

    @property
    def messages(self):
        return "".join(self.lines["stderr"])

    def wait(self):
        status = self.process.wait(120)
        for reader in self._readers:
            reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()


class Answering(Process):
    def call(self, method, path, token=None, **body):
        """With the host's token, unless another is given."""
        address = self.address if token is None else replace(self.address, token=token)
        data = json.dumps(body).encode() if body else None
        return json.loads(request(address, method, f"/v1/{path}", data) or "null")

    @property
    def http(self):
        return self.address.page().rstrip("/")


class Editing(Answering):
    def __init__(self, *arguments):
        super().__init__("edit", *arguments)
        self.page = self.expect("the editor is at").split()[-1]
        self.address = Address.parse(self.page)


class Server(Answering):
    def __init__(self, data, *options, port=0, **others):
        super().__init__("serve", *TINY, "--data", data, "--port", port, *options, **others)
        self.data = data
        pairing = shlex.split(self.expect("switchscribe listen --server"))[-1]
        self.address = replace(Address.parse(pairing), host="127.0.0.1")
        self.url = str(self.address)

    def socket(self, path="/v1/stream", **options):
        return connect(self.url + path, proxy=None, **options)

    def start(self, socket, **fields):
        socket.send(json.dumps({"type": "start", "languages": ["en"], **fields}))
        return json.loads(socket.recv(60))

    def stored_audio(self, meeting):
        folder = self.data / "meetings" / meeting
        eventually(lambda: not (folder / "audio.pcm").exists())
        return soundfile.read(folder / "audio.flac", dtype="int16")[0].astype("<i2").tobytes()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def until(socket, kind):
    """The events up to and with the first of this kind."""
    events = []
    while not events or events[-1]["type"] != kind:
        events.append(json.loads(socket.recv(120)))
    return events


def send_audio(socket, audio):
    pcm = to_pcm(audio)
    for start in range(0, len(pcm), 64_000):
        socket.send(pcm[start : start + 64_000])


def record(events):
    return [event for event in events if "seq" in event]


def said(events):
    finals = (event["segment"] for event in events if event["type"] == "final")
    return " ".join(s["text"] for s in sorted(finals, key=lambda segment: segment["start"]))


def assert_whole(events):
    """No hole in the record, and no stretch of audio written down twice."""
    assert [event["seq"] for event in record(events)] == list(range(1, len(record(events)) + 1))
    assert events[-1]["type"] == "done"
    finals = [event["segment"] for event in events if event["type"] == "final"]
    assert len({final["id"] for final in finals}) == len(finals)
    edges = np.array(sorted((final["start"], final["end"]) for final in finals)).ravel()
    assert (np.diff(edges) >= 0).all()


@asynccontextmanager
async def cable(port):
    """A relay to the port. Gives its own address, and a function that cuts all connections."""
    writers = set()

    async def pump(reader, writer):
        writers.add(writer)
        try:
            while data := await reader.read(4096):
                writer.write(data)
                await writer.drain()
        finally:
            writers.discard(writer)
            writer.close()

    async def relay(reader, writer):
        try:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        except OSError:
            return writer.close()
        pumps = pump(reader, far_writer), pump(far_reader, writer)
        return await asyncio.gather(*pumps, return_exceptions=True)

    def cut():
        for writer in list(writers):
            writer.transport.abort()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as listener:
        yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}", cut
