"""Rooms, pauses and links, with real senders."""

import asyncio
import json
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus

from serving import Process, Server, eventually, send_audio, until
from support import SAMPLE, write_audio
from switchscribe import Client
from switchscribe.core.errors import AccessError, BusyError, UsageError
from switchscribe.meetings.folder import Store

STOP = json.dumps({"type": "stop"})


def room_named(server, name, state):
    rooms = server.call("GET", "rooms")
    return next((own for own in rooms if (own["name"], own["state"]) == (name, state)), None)


def token_of(link):
    return parse_qs(urlsplit(link["url"]).fragment)["viewer"][0]


def silent_stretches(pcm):
    silent = np.convolve(np.frombuffer(pcm, "<i2") == 0, np.ones(100), "same") >= 100
    return (np.flatnonzero(np.diff(silent, prepend=False, append=False)) / 16_000).tolist()


def test_a_rooms_sender_captures_only_between_start_and_stop_and_not_in_a_pause(server, tmp_path):
    hum = write_audio(tmp_path / "hum.wav", np.full(16_000 * 120, 0.1, np.float32))
    line = "listen", "--server", server.url, "--replay", hum, "--data", tmp_path, "--events"
    with Process(*line, "--room", "Library", "-l", "de") as sender:
        room = eventually(lambda: room_named(server, "Library", "ready"))
        assert (room["languages"], room["meeting"]) == (["de"], None)
        assert not (tmp_path / "outbox").exists()
        start = f"rooms/{room['room']}/start"
        id = server.call("POST", start, title="Weekly\nplan", languages=["en"])["meeting"]
        with pytest.raises(UsageError, match="recording already"):
            server.call("POST", start)
        for state in ("paused", "recording", "stopped"):
            time.sleep(1.6)
            assert server.call("PATCH", f"meetings/{id}", state=state)["title"] == "Weekly plan"
            assert sender.expect_event("control")["state"] == state
            if state == "paused":
                time.sleep(0.3)
                spooled = sum(path.stat().st_size for path in tmp_path.rglob("*.pcm"))
                time.sleep(0.5)
                assert sum(path.stat().st_size for path in tmp_path.rglob("*.pcm")) <= spooled
        assert sender.expect_event("done")["stopped"]
        (gap,) = [event for event in sender.events if event["type"] == "gap"]
        assert (gap["reason"], gap["end"] - gap["start"] > 2) == ("paused", True)
        assert silent_stretches(server.stored_audio(id)) == pytest.approx(
            [gap["start"], gap["end"]], abs=0.01
        )

        assert eventually(lambda: room_named(server, "Library", "ready"))["languages"] == ["en"]
        second = server.call("POST", start)["meeting"]
        assert server.call("PATCH", f"meetings/{second}", state="stopped")["languages"] == ["en"]
        eventually(lambda: room_named(server, "Library", "ready"))
        with Process(*line, "--room", "library") as other:
            assert (sender.wait(), "taken over" in sender.messages) == (2, True)
            other.expect("is ready")
    eventually(lambda: room_named(server, "Library", "offline"))
    with pytest.raises(BusyError, match="offline"):
        server.call("POST", start)


def test_the_host_is_told_why_a_rooms_microphone_cannot_start(server, tmp_path):
    (source := tmp_path / "a.opus").write_bytes(SAMPLE.read_bytes())
    with Process("listen", "--server", server.url, "--replay", source, "--room", "Attic"):
        room = eventually(lambda: room_named(server, "Attic", "ready"))
        source.unlink()
        with pytest.raises(UsageError, match=r"Attic cannot record: .*No such file"):
            server.call("POST", f"rooms/{room['room']}/start")
        eventually(lambda: room_named(server, "Attic", "ready"))


def test_a_pause_holds_against_any_sender_and_through_a_crash(tmp_path):
    hum = np.full(16_000, 0.1, np.float32)

    def send(socket, total):
        send_audio(socket, hum)
        while until(socket, "ack")[-1]["samples"] < total:
            pass

    with Server(tmp_path, "--speakers", "off") as server, server.socket() as socket:
        ready = server.start(socket)
        send(socket, 16_000)
        server.call("PATCH", path := f"meetings/{ready['meeting']}", state="paused")
        send(socket, 32_000)
    with Server(tmp_path, "--speakers", "off") as server:
        with pytest.raises(BusyError, match="offline"):
            server.call("PATCH", path, state="paused")
        with server.socket() as socket:
            assert (
                server.start(socket, meeting=ready["meeting"], secret=ready["secret"])["state"]
                == "paused"
            )
            send(socket, 48_000)
            server.call("PATCH", path, state="recording", languages=["en", "fr"])
            send(socket, 64_000)
            server.call("PATCH", path, state="stopped")
            until(socket, "done")
        assert silent_stretches(server.stored_audio(ready["meeting"])) == pytest.approx(
            [1, 3], abs=0.01
        )
        transcript = server.call("GET", f"{path}/transcript")
    assert transcript["gaps"] == [{"start": 1, "end": 3, "reason": "paused"}]
    assert transcript["languages"] == ["en", "fr"]


def test_a_rooms_link_shows_the_present_alone_and_revoking_it_cuts_viewers_off(server):
    with server.socket() as first, server.socket() as second:
        past = server.start(first, room="Hall")["meeting"]
        first.send(STOP)
        present = server.start(second, room="Hall")["meeting"]
        room = "rooms/" + room_named(server, "Hall", "recording")["room"]
        token = token_of(server.call("GET", f"{room}/link"))
        assert server.call("GET", room, token)["meeting"] == present
        for method, path in [
            ("GET", f"meetings/{past}/events"),
            ("GET", f"meetings/{present}/audio"),
            ("GET", f"meetings/{present}/link"),
            ("GET", f"{room}/link"),
            ("GET", "meetings"),
            ("PATCH", f"meetings/{present}"),
            ("POST", f"{room}/start"),
        ]:
            with pytest.raises(AccessError):
                server.call(method, path, token)
        with pytest.raises(InvalidStatus, match="401"):
            server.socket(f"/v1/rooms?token={token}")
        with server.socket(f"/v1/meetings/{present}/events?status=1&token={token}") as viewer:
            assert until(viewer, "status")[-1]["microphone"] is False
            renewed = token_of(server.call("POST", f"{room}/link"))
            assert "revoked" in until(viewer, "error")[-1]["message"]
        with pytest.raises(AccessError):
            server.call("GET", room, token)
        second.send(STOP)
    folder = Store(server.data).open(present)
    eventually(lambda: server.call("GET", f"meetings/{present}", renewed)["state"] == "refined")
    folder.update(ended=(datetime.now(UTC) - timedelta(hours=1)).isoformat())
    assert server.call("GET", room, renewed)["meeting"] is None
    with pytest.raises(AccessError):
        server.call("GET", f"meetings/{present}/events", renewed)


def test_a_link_that_has_silently_gone_cannot_be_paused(server):
    with server.socket() as socket:
        id = server.start(socket)["meeting"]
        with pytest.raises(BusyError, match="offline"):
            server.call("PATCH", f"meetings/{id}", state="paused")
        socket.send(STOP)


def test_a_meeting_that_is_given_up_in_a_pause_does_not_go_on_in_a_new_one(tmp_path):
    events = []

    async def talk():
        yield bytes(3200)
        while events[-1]["type"] != "done":
            await asyncio.sleep(0.05)
        yield bytes(3200)

    async def hold(server):
        async for event in Client(server.url, data=tmp_path).stream(talk(), "en"):
            events.append(event)
            if event["type"] == "ack":
                server.call("PATCH", f"meetings/{events[0]['meeting']}", state="paused")

    with Server(tmp_path, "--abandon-after", 0.03, "--speakers", "off") as server:
        asyncio.run(hold(server))
        assert len(server.call("GET", "meetings")) == 1
