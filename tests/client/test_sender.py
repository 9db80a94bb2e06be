"""The sender against a real server, through crashes and outages."""

import asyncio
import itertools
import random
import resource
import signal
from contextlib import aclosing

from serving import (
    Process,
    Server,
    assert_whole,
    cable,
    eventually,
    free_port,
    record,
    said,
    until,
)
from support import SAMPLE, TURNS, error_rate, turn_audio, write_audio
from switchscribe import Client
from switchscribe.client.link import request
from switchscribe.core.pcm import Lost, to_pcm
from switchscribe.entries import read_entries
from switchscribe.meetings.journal import as_event

ROUNDS = 20


def test_nothing_is_lost_repeated_or_changed_by_crashes_and_cuts(tmp_path, sample):
    chance, port = random.Random(0), free_port()
    servers, sent, spoken, gaps = [Server(tmp_path, port=port)], bytearray(), [], []

    async def talk(over):
        for index in itertools.cycle((0, 2, 4)):
            pcm = to_pcm(turn_audio(sample, index))
            spoken.append(TURNS[index]["words"])
            for start in range(0, len(pcm), 3200):
                sent.extend(pcm[start : start + 3200])
                yield pcm[start : start + 3200]
                await asyncio.sleep(0.04)
            gaps.append(len(sent) / 32_000)
            sent.extend(bytes(8000))
            yield Lost(4000, "test")
            if over.done():
                return

    async def harass(client, cut):
        for crash in chance.sample([True, False] * ROUNDS, 2 * ROUNDS):
            while not client.connected:
                await asyncio.sleep(0.01)
            await asyncio.sleep(chance.uniform(0, 1.5))
            if crash:
                servers[-1].__exit__()
                servers.append(await asyncio.to_thread(Server, tmp_path, port=port))
            else:
                cut()
                await asyncio.sleep(0.1)

    async def gather(events):
        return [event async for event in events]

    async def main():
        async with cable(port) as (url, cut):
            client = Client(url, data=tmp_path, on_notice=lambda _: None)
            over = asyncio.create_task(harass(client, cut))
            events = client.stream(talk(over), "en")
            meeting = (await anext(events))["meeting"]
            return meeting, *await asyncio.gather(gather(events), gather(client.events(meeting)))

    try:
        meeting, events, viewed = asyncio.run(main())
        assert servers[-1].stored_audio(meeting) == sent
    finally:
        servers[-1].__exit__()
    assert len(servers) == ROUNDS + 1
    assert sum(event["type"] == "ready" for event in events) >= 2 * ROUNDS
    assert_whole(events)
    entries = [entry for entry, _ in read_entries(tmp_path / "meetings" / meeting / "events.jsonl")]
    assert record(events) == record(viewed) == list(map(as_event, record(entries)))
    starts = [event["start"] for event in events if event["type"] == "gap"]
    assert starts == [round(start, 3) for start in gaps]
    assert error_rate(" ".join(spoken), said(events)) < 0.15
    assert not list((tmp_path / "outbox").iterdir())
    assert not any("Traceback" in server.messages for server in servers)


def test_it_starts_without_a_server_and_what_it_leaves_is_sent_next_time(tmp_path, sample):
    port, short = free_port(), write_audio(tmp_path / "a.wav", turn_audio(sample, 2))
    line = "listen", "--server", f"127.0.0.1:{port}", "--data", tmp_path / "pi", "-l", "en"
    with Process(*line, "--replay", SAMPLE) as first:
        first.expect("audio is kept on disk")
        eventually(lambda: any(p.stat().st_size > 96_000 for p in tmp_path.rglob("*.pcm")))
        first.process.send_signal(signal.SIGINT)
        assert first.wait() == 1
        assert "next time" in first.messages
    with Process(*line, "--replay", short) as second, Server(tmp_path, port=port) as server:
        assert second.wait() == 0
        assert "like to know" in "".join(second.lines["stdout"])
        client = Client(server.url)
        texts = [client.transcript(m["meeting"], live=True).text for m in client.meetings()]
    assert sorted("morning" in text for text in texts) == [False, True]
    assert not list((tmp_path / "pi/outbox").iterdir())


def test_audio_after_the_server_gave_up_waiting_goes_into_a_new_meeting(tmp_path, sample):
    pcm, notices, events = to_pcm(sample[:80_000]), [], []

    async def talk():
        yield pcm[:60_000]
        while not any(event["type"] == "done" for event in events):
            await asyncio.sleep(0.05)
        yield pcm[60_000:]

    async def main(client):
        async for event in client.stream(talk(), "en"):
            events.append(event)

    with Server(tmp_path, "--abandon-after", 0.03) as server:
        asyncio.run(main(Client(server.url, data=tmp_path, on_notice=notices.append)))
        meetings = [event["meeting"] for event in events if event["type"] == "ready"]
        assert [server.stored_audio(meeting) for meeting in meetings] == [
            pcm[:60_000],
            pcm[60_000:],
        ]
    assert "a new one" in notices[0]


def test_a_full_disk_is_reported_at_once_while_the_server_is_away(tmp_path):
    line = "listen", "--server", f"127.0.0.1:{free_port()}", "--data", tmp_path
    with Process(*line, "--replay", SAMPLE) as run:
        run.expect("audio is kept on disk")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (40_000, 40_000))
        assert "File too large" in run.expect("capture has stopped")


def test_acknowledged_audio_of_a_deleted_meeting_does_not_come_back(server, tmp_path):
    client = Client(server.url, data=tmp_path)

    async def talk():
        yield bytes(32_000)
        await asyncio.Future()

    async def leave_early():
        async with aclosing(client.stream(talk(), "en")) as events:
            ready = await anext(events)
            while (await anext(events))["type"] != "ack":
                pass
        return ready

    ready = asyncio.run(leave_early())
    with server.socket() as socket:
        server.start(socket, meeting=ready["meeting"], secret=ready["secret"])
        socket.send('{"type": "stop"}')
        until(socket, "done")
    client.wait(ready["meeting"])
    eventually(lambda: b"switchscribe_jobs 0" in request(server.address, "GET", "/metrics"))
    client.delete(ready["meeting"])
    before = [meeting["meeting"] for meeting in client.meetings()]
    asyncio.run(client.deliver_leftovers())
    assert [meeting["meeting"] for meeting in client.meetings()] == before
    assert not list(client.outbox.iterdir())
