"""The socket, as a sender written from the docs would use it."""

import json
import resource
import socket as sockets
import stat

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosedError

from serving import Server, assert_whole, eventually, record, said, send_audio, until
from support import TURNS, error_rate, turn_audio
from switchscribe import Client
from switchscribe.client.link import request
from switchscribe.core.errors import UsageError
from switchscribe.core.pcm import to_pcm
from switchscribe.server.messages import parse

STOP, FLUSH = '{"type": "stop"}', '{"type": "flush"}'


def test_a_meeting_in_stereo_at_44100_hz_is_transcribed_stored_and_refined(server, sample):
    audio = soxr.resample(turn_audio(sample, 0), 16_000, 44_100)[:, None] * np.float32([1, -0.5])
    with server.socket() as socket:
        ready = server.start(socket, sample_rate=44_100, channels=2)
        assert ready["samples"] == 0
        send_audio(socket, audio)
        socket.send(STOP)
        events = until(socket, "done")
    assert_whole(events)
    assert [e["samples"] for e in events if e["type"] == "ack"][-1] == len(audio)
    assert error_rate(TURNS[0]["words"], said(events)) < 0.15
    assert server.stored_audio(ready["meeting"]) == to_pcm(audio)
    assert error_rate(TURNS[0]["words"], Client(server.url).wait(ready["meeting"]).text) < 0.15
    for path in (server.data / "meetings").rglob("*"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_flush_gap_and_configure_take_effect_where_they_are_sent(server, sample):
    with server.socket() as socket:
        ready = server.start(socket)
        send_audio(socket, turn_audio(sample, 0)[:64_000])
        socket.send(FLUSH)
        events = until(socket, "final")
        socket.send('{"type": "gap", "samples": 32000, "reason": "coffee"}')
        socket.send('{"type": "configure", "languages": ["German"]}')
        send_audio(socket, turn_audio(sample, 1))
        socket.send(STOP)
        events += until(socket, "done")
    (gap,) = (event for event in events if event["type"] == "gap")
    assert (gap["start"], gap["end"], gap["reason"]) == (4, 6, "coffee")
    finals = [event["segment"] for event in events if event["type"] == "final"]
    assert {(final["language"], final["start"] >= 6) for final in finals} == {
        ("en", False),
        ("de", True),
    }
    refined = Client(server.url).wait(ready["meeting"])
    assert refined.languages == ["en", "de"]
    assert [gap.reason for gap in refined.gaps] == ["coffee"]


def test_a_resuming_sender_replaces_the_old_one_and_an_ended_meeting_replays(server, sample):
    with server.socket() as old, server.socket() as new, server.socket() as late:
        ready = server.start(old)
        keys = {"meeting": ready["meeting"], "secret": ready["secret"]}
        send_audio(old, sample[:32_000])
        until(old, "ack")
        assert server.start(new, **keys)["samples"] == 32_000
        assert "taken over" in until(old, "error")[-1]["message"]
        send_audio(new, sample[32_000:80_000])
        new.send(STOP)
        events = record(until(new, "done"))
        assert server.stored_audio(ready["meeting"]) == to_pcm(sample[:80_000])
        assert server.start(late, **keys, after=1)["samples"] == 80_000
        assert until(late, "done") == events[1:]


def test_captions_return_to_the_edge_before_a_long_backlog_is_filled_in(server, sample):
    outage = np.tile(np.concatenate([turn_audio(sample, i) for i in (0, 2, 4)]), 40)
    with server.socket() as socket:
        server.start(socket)
        send_audio(socket, np.concatenate([outage, turn_audio(sample, 0)]))
        events = until(socket, "final")
        while events[-1]["segment"]["end"] < len(outage) / 16_000:
            events += until(socket, "final")
        early = len(said(events))
        socket.send(STOP)
        events += until(socket, "done")
    assert_whole(events)
    assert early < len(said(events)) / 2
    spoken = " ".join([turn["words"] for turn in TURNS[::2]] * 40 + [TURNS[0]["words"]])
    assert error_rate(spoken, said(events)) < 0.15


@pytest.mark.parametrize(
    ("opening", "then", "cause"),
    [
        (b"\0\0", None, "must begin with"),
        ("hello", None, "Invalid JSON"),
        ('{"type": "start", "sample_rate": "fast"}', None, "sample_rate"),
        ('{"type": "start", "sample_rate": 1}', None, "sample rate must be"),
        ('{"type": "start", "sample_rate": 96001}', None, "multiple of 10"),
        ('{"type": "start", "channels": 99}', None, "channels"),
        ('{"type": "start", "profile": "ring.toml"}', None, "unknown profile"),
        ('{"type": "start", "profile": "respeaker-hat"}', None, "needs 4"),
        ('{"type": "start", "profile": {"mics": [0, {}]}}', None, "malformed profile"),
        ('{"type": "start", "languages": ["Klingon"]}', None, "Klingon"),
        ('{"type": "start", "meeting": "../../etc", "secret": ""}', None, "no meeting"),
        ('{"type": "start"}', b"\0\0\0", "multiple of 2"),
        ('{"type": "start"}', bytes(2 << 20), "too large"),
        ('{"type": "start"}', '{"type": "dance"}', "dance"),
        ('{"type": "start"}', '{"type": "start"}', "only once"),
        ('{"type": "start"}', '{"type": "gap", "samples": 9999999999999}', "24 hours"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_message_is_refused_with_its_cause_and_others_go_on(server, opening, then, cause):
    with server.socket() as good, server.socket() as bad:
        server.start(good)
        for message in filter(None, (opening, then)):
            bad.send(message)
        assert cause in until(bad, "error")[-1]["message"]
        with pytest.raises(ConnectionClosedError, match="1008"):
            bad.recv(10)
        good.send(bytes(320))
        good.send(STOP)
        assert until(good, "done")[-1]["duration"] == 0.01


def test_a_frame_far_too_large_is_not_even_read(server):
    with server.socket() as socket, pytest.raises(ConnectionClosedError):
        server.start(socket)
        socket.send(bytes(9 << 20))
        socket.recv(10)


@given(
    st.sampled_from(["start", "gap", "configure", "stop", ""]),
    st.dictionaries(
        st.sampled_from(["samples", "languages", "after", "meeting", "channels", "x"]),
        st.none() | st.integers() | st.floats() | st.text() | st.lists(st.text()),
    ),
)
def test_any_message_is_either_understood_or_refused_briefly(kind, fields):
    try:
        assert parse(json.dumps({"type": kind, **fields})).type == kind
    except UsageError as error:
        assert str(error).startswith("malformed message") and len(str(error)) <= 300


def test_a_viewer_that_stops_reading_holds_up_nobody_and_misses_nothing(server):
    narrow = sockets.socket()
    narrow.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 1024)
    narrow.connect(("127.0.0.1", server.address.port))
    gap = json.dumps({"type": "gap", "samples": 16, "reason": "𝄞" * 200})
    with server.socket(max_queue=None) as socket:
        ready = server.start(socket)
        with server.socket(
            ready["viewer"], sock=narrow, max_queue=1, ping_interval=None
        ) as stalled:
            for _ in range(6000):  # more than the buffers between the two can hold
                socket.send(gap)
            socket.send(STOP)
            events = record(until(socket, "done"))
            assert len(events) == 6001
            assert b"switchscribe_viewers 1" in request(server.address, "GET", "/metrics")
            assert record(until(stalled, "done")) == events


def test_capacity_a_full_disk_and_a_sender_that_stays_away(tmp_path, sample):
    with Server(tmp_path, "--max-meetings", 1, "--abandon-after", 0.1) as server:
        with server.socket() as first, server.socket() as second:
            ready = server.start(first)
            refusal = server.start(second)
            assert (refusal["code"], "full" in refusal["message"]) == ("try_later", True)

            limit = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (150_001, limit[1]))
            send_audio(first, sample[:96_000])
            refusal = until(first, "error")[-1]
            assert (refusal["code"], "cannot store" in refusal["message"]) == ("try_later", True)
            server.expect("File too large")
        client = Client(server.url)
        assert client.transcript(ready["meeting"]).duration == 4

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limit)
        with server.socket() as back:
            keys = {"meeting": ready["meeting"], "secret": ready["secret"]}
            stored = server.start(back, **keys)["samples"]
            send_audio(back, sample[stored:96_000])
            eventually(lambda: client.status(ready["meeting"])["duration"] == 6)
        assert "next year" in client.wait(ready["meeting"]).text
        assert server.stored_audio(ready["meeting"]) == to_pcm(sample[:96_000])
