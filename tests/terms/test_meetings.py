"""Terms in live meetings, rooms and uploads, on a real server."""

import json

import pytest

from serving import Process, eventually, said, send_audio, until
from support import SAMPLE, turn_audio, write_audio
from switchscribe import Client
from switchscribe.core.errors import AccessError, UsageError
from switchscribe.meetings.folder import Store

STOP = json.dumps({"type": "stop"})


def test_terms_hold_from_when_they_are_added_and_the_room_keeps_them(server, sample):
    with server.socket() as socket:
        ready = server.start(socket, room="Seminar", terms=["Next YEAR"], speakers="off")
        path = f"meetings/{ready['meeting']}"
        send_audio(socket, turn_audio(sample, 0))
        socket.send(json.dumps({"type": "configure", "terms": ["Next YEAR", "Whole TEAM"]}))
        send_audio(socket, turn_audio(sample, 4))
        eventually(lambda: len(server.call("GET", f"{path}/terms")["terms"]) == 2)
        with pytest.raises(UsageError, match="keep the 2000"):
            server.call("PATCH", path, terms=[f"t{n}" for n in range(2001)], languages=["de"])
        with pytest.raises(AccessError):
            server.call("GET", f"{path}/terms", ready["viewer"].partition("token=")[2])
        socket.send(STOP)
        text = said(until(socket, "done"))
    assert "Next YEAR" in text
    assert "Whole TEAM" in text
    refined = Client(server.url).wait(ready["meeting"])
    assert refined.languages == ["en"]
    assert "Whole TEAM" in refined.segments[-1].text

    room = f"rooms/{server.call('GET', path)['room']}"
    with server.socket() as socket:
        path = f"meetings/{server.start(socket, room='seminar')['meeting']}"
        assert set(server.call("GET", f"{path}/terms")["terms"]) == {"Next YEAR", "Whole TEAM"}
        server.call("PATCH", path, terms=["Whole TEAM", "LoRA"])
        assert set(server.call("GET", f"{room}/terms")["terms"]) == {"Whole TEAM", "LoRA"}
        assert server.call("PATCH", room, terms=[])["languages"] == ["en"]
        assert server.call("GET", f"{path}/terms") == {"terms": []}
        socket.send(STOP)
        until(socket, "done")


def test_a_sender_and_an_upload_bring_their_terms(server, sample, tmp_path):
    (listed := tmp_path / "terms.txt").write_text("Next YEAR\n")
    audio, client = write_audio(tmp_path / "a.wav", turn_audio(sample, 0)), Client(server.url)
    line = "listen", "--server", server.url, "--replay", audio, "--data", tmp_path, "--events"
    with Process(*line, "-l", "en", "--terms", listed, "--verbatim") as sender:
        assert sender.wait() == 0
    assert "Next YEAR" in said(sender.events)
    assert Store(server.data).open(sender.events[0]["meeting"]).details.verbatim

    many = ["Next YEAR", *(f"术语第{n}号的名字" for n in range(1999))]
    job = client.upload(audio, "en", speakers="off", terms=many)
    assert "Next YEAR" in client.wait(job).segments[0].text
    with pytest.raises(UsageError, match=r"^meeting\.opus"):
        client.terms(SAMPLE)
