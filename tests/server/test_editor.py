"""The editor's requests that need a recording or a model."""

import io
import json
from urllib.parse import unquote
from urllib.request import Request, urlopen

import numpy as np
import pytest
import soundfile

import switchscribe
from serving import Editing
from support import SAMPLE, TURNS, write_audio
from switchscribe.core.errors import AccessError, UsageError
from switchscribe.devices.opening import read_samples
from switchscribe.speakers.voiceprints import Voiceprints
from transcripts import HOSTILE, TALK, saved
from voices import PEOPLE, conversation, taking_turns


def opened(editor, title):
    (id,) = [own["meeting"] for own in editor.call("GET", "meetings") if own["title"] == title]
    return f"meetings/{id}", editor.call("GET", f"meetings/{id}/record")


def test_any_recording_plays_on_the_transcripts_clock_and_only_with_the_token(tmp_path, sample):
    saved(tmp_path)
    audio = write_audio(tmp_path / "talk.mkv", sample, "flac", 44_100, shifts={2: 1.5})
    with Editing(tmp_path) as editor:
        url = f"{editor.http}/v1/{opened(editor, 'talk')[0]}/audio"
        whole = urlopen(Request(url, headers=editor.address.headers)).read()
        part = urlopen(Request(url, headers=editor.address.headers | {"Range": "bytes=1000-1999"}))
        assert (part.status, part.read()) == (206, whole[1000:2000])
        with pytest.raises(AccessError):
            editor.call("GET", "meetings", token="")
    played, _ = soundfile.read(io.BytesIO(whole), dtype="float32")
    assert len(played) == round(TALK.duration * 16_000)
    assert np.abs(played - read_samples(audio)[: len(played)]).max() < 1e-4


def test_a_turn_is_decoded_again_in_another_language_and_translated(tmp_path):
    wrong = switchscribe.transcribe(
        SAMPLE,
        "en",
        model="tiny",
        speakers="off",
        segmenter=lambda audio: [(t["start_time"], t["end_time"]) for t in TURNS[1:6:4]],
    )
    document = json.loads(switchscribe.render(wrong, "json"))
    stale = {
        "start": TURNS[1]["start_time"],
        "end": TURNS[1]["end_time"],
        "language": "en",
        "text": "stale",
    }
    (tmp_path / "a.json").write_text(
        json.dumps(
            document | {"translations": [stale], "recording": str(SAMPLE), "model": "someone/model"}
        )
    )
    with Editing(tmp_path) as editor:
        path, before = opened(editor, "a")
        change = {"action": "language", "turn": before["order"][0], "language": "German"}
        with pytest.raises(UsageError, match="start edit with -m"):
            editor.call("POST", f"{path}/edits", **change)
    with Editing(tmp_path, "-m", "small") as editor:
        editor.call("POST", f"{path}/edits", **change)
        after = editor.call("GET", f"{path}/transcript")
    first = after["segments"][0]
    assert (first["language"], "Frage" in first["text"], after["languages"]) == (
        "de",
        True,
        ["en", "de"],
    )
    assert first["start"] == pytest.approx(TURNS[1]["start_time"], abs=0.4)
    assert "question" in " ".join(own["text"] for own in after["translations"])
    assert "stale" not in json.dumps(after)


def test_a_voice_is_stored_only_when_asked_and_then_names_a_new_recording(
    recordings, speaker_model, tmp_path
):
    def heard(name, first):
        audio = conversation(taking_turns(recordings, PEOPLE[1:3], 3, first))[0]
        path = write_audio(tmp_path / f"{name}.wav", audio)
        return switchscribe.transcribe(
            path, "en", model="tiny", speaker_model=speaker_model, data=tmp_path
        )

    (tmp_path / "a.json").write_text(switchscribe.render(heard("a", 0), "json"))
    with Editing(tmp_path, "--speaker-model", speaker_model, "--data", tmp_path) as editor:
        edits = opened(editor, "a")[0] + "/edits"
        editor.call("POST", edits, action="rename", speaker="S2", name="Reader")
        assert not Voiceprints(tmp_path).read()
        editor.call("POST", edits, action="remember", speaker="Reader")
    assert heard("b", 3).speakers == ["S1", "Reader"]


def test_a_title_stays_text_in_the_header_of_a_download(server):
    title = f'../{HOSTILE[:20]}"\r\nX-Own: 会议'
    with server.socket() as socket:
        id = server.start(socket, title=title)["meeting"]
        answer = urlopen(f"{server.http}/v1/meetings/{id}/transcript?format=html")
        with pytest.raises(UsageError, match="once it has ended"):
            server.call("POST", f"meetings/{id}/edits", action="undo", edit=1)
        socket.send(json.dumps({"type": "stop"}))
    kind, _, name = answer.headers["Content-Disposition"].partition("; filename*=UTF-8''")
    assert (kind, unquote(name)) == ("attachment", "__img src=x onerror=__ X-Own_ 会议.html")
    assert (answer.headers["X-Own"], answer.headers["X-Content-Type-Options"]) == (None, "nosniff")
