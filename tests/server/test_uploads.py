import numpy as np
import pytest

from serving import eventually, said, send_audio, until
from support import SAMPLE, turn_audio, write_audio
from switchscribe import Client, SwitchscribeError, transcribe
from switchscribe.client.link import request


def test_an_upload_gives_what_transcribe_gives_and_can_be_deleted(server, tmp_path):
    path = tmp_path / "会议 <1>.opus"
    path.write_bytes(SAMPLE.read_bytes())
    client = Client(server.url)
    job = client.upload(path, "en,de")
    ours = client.wait(job)
    expected = transcribe(SAMPLE, "en,de", model="tiny", language_model="tiny", device="cpu")
    assert [(s.start, s.text, s.turn) for s in ours.segments] == [
        (s.start, s.text, s.turn) for s in expected.segments
    ]
    assert client.status(job).items() >= {"upload": path.name, "progress": 1}.items()
    subtitles = request(server.address, "GET", f"/v1/meetings/{job}/transcript?format=vtt")
    assert subtitles.startswith(b"WEBVTT")
    client.delete(job)
    assert job not in [meeting["meeting"] for meeting in client.meetings()]


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"minutes" * 99, "no audio")])
def test_what_is_no_recording_is_refused_and_leaves_nothing(server, tmp_path, content, cause):
    (tmp_path / "notes.wav").write_bytes(content)
    with pytest.raises(SwitchscribeError, match=f"notes.wav.*{cause}"):
        Client(server.url).upload(tmp_path / "notes.wav")
    assert not list((server.data / "meetings").glob(".*"))


def test_a_job_shows_progress_and_gives_way_to_a_live_meeting(server, sample, tmp_path):
    client = Client(server.url)
    job = client.upload(write_audio(tmp_path / "long.wav", np.tile(sample, 45)), "en")
    eventually(lambda: client.status(job)["progress"] > 0)
    with server.socket() as socket:
        server.start(socket)
        send_audio(socket, turn_audio(sample, 0))
        socket.send('{"type": "stop"}')
        assert "morning" in said(until(socket, "done"))
    assert 0 < client.status(job)["progress"] < 1
    assert client.wait(job).text.count("morning") >= 40
    metrics = request(server.address, "GET", "/metrics").decode()
    for name in ("lag_seconds", "meetings", 'batch_size_count{priority="file"}'):
        assert f"\nswitchscribe_{name} " in metrics
