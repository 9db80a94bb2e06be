"""Speakers in a live meeting, in its records, and across interruptions."""

import asyncio
import json
from contextlib import aclosing

import numpy as np
import pytest

import switchscribe
from serving import Server
from support import collect, stored_meeting, stream, write_audio
from switchscribe.core.audio import to_samples
from switchscribe.core.pcm import to_pcm
from switchscribe.formats.native import read_segment, read_turn
from switchscribe.meetings import refining
from switchscribe.meetings.folder import now
from switchscribe.meetings.meeting import Meeting
from switchscribe.meetings.records import transcript_of
from switchscribe.segmenters import horizons
from voices import PEOPLE, conversation, diarisation_error, speaker_at, taking_turns

STEP = to_samples(1)


async def feed(folder, engine, audio, crash=False):
    """As fast as the live lane goes, from where the folder's audio ends."""
    meeting = Meeting(folder, engine)
    stored = (await meeting.attach(sender := object()))["samples"]
    running = asyncio.create_task(meeting.run())
    for start in range(stored, len(audio), STEP):
        await meeting.hear(sender, to_pcm(audio[start : start + STEP]))
        while meeting.lanes.lag_s > 0.6 and not running.done():
            await asyncio.sleep(0.005)
    running.cancel() if crash else meeting.lanes.stop()
    await asyncio.wait([running], timeout=100)


def check(transcript, reference, people):
    labels = {person: f"S{number}" for number, person in enumerate(people, 1)}
    pairs = [(s.speaker, speaker_at(reference, w)) for s in transcript.segments for w in s.words]
    assert np.mean([label == labels[person] for label, person in pairs]) > 0.95
    assert diarisation_error(reference, transcript.turns) < 0.15


@pytest.fixture(scope="module")
def talk(recordings):
    """After the first two turns, the speakers come in the other order."""
    first, second = PEOPLE[1:3]
    said = taking_turns(recordings, [first, second], 2)
    return conversation(said + taking_turns(recordings, [second, "cv-en-3f8", first], 2, first=2))


def test_labels_are_revised_live_and_outlast_a_crash(talk, labelling, tmp_path):
    audio, reference = talk
    folder = stored_meeting(tmp_path)
    asyncio.run(feed(folder, labelling, audio[: reference[4].start_sample + STEP], crash=True))
    asyncio.run(feed(folder, labelling, audio))
    check(record := transcript_of(folder), reference, [*PEOPLE[1:3], "cv-en-3f8"])

    # A viewer who follows the protocol ends up with the same record.
    words = []
    for event in map(json.loads, folder.events.read_text().splitlines()):
        if event.get("type") == "final":
            final = read_segment(event["segment"])
            words += [[word, final.speaker] for word in final.words]
        for own in map(read_turn, event.get("ranges", ())):
            for pair in words:
                pair[1] = (
                    own.speaker if own.start_sample <= pair[0].middle < own.end_sample else pair[1]
                )
    assert [speaker for _, speaker in words] == [
        s.speaker for s in record.segments for _ in s.words
    ]
    assert '"ranges": [{' in folder.events.read_text()
    assert not (tmp_path / "voices").exists()


def test_less_audio_than_a_frame_ends_in_good_order(sample, labelling, tmp_path):
    asyncio.run(feed(folder := stored_meeting(tmp_path), labelling, sample[:100]))
    assert folder.state == "ended"


@pytest.mark.parametrize("first_wish", ["auto", "off"])
def test_an_interrupted_refinement_keeps_its_speakers(
    talk, labelling, tmp_path, monkeypatch, first_wish
):
    for name, seconds in (("HORIZON", 26), ("SEARCH", 4), ("LOOKAHEAD", 2)):
        monkeypatch.setattr(horizons, name, to_samples(seconds))
    audio, reference = talk
    folder = stored_meeting(tmp_path, ended=now(), frames=len(audio), speakers=first_wish)
    write_audio(folder.audio, audio, "flac")

    def stop_once_stored(_):
        if any(path.stat().st_size for path in folder.path.glob("refining-*")):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        asyncio.run(refining.refine(folder, labelling, stop_once_stored))
    folder.update(speakers="auto")
    asyncio.run(refining.refine(folder, labelling))
    check(transcript_of(folder), reference, [*PEOPLE[1:3], "cv-en-3f8"])


def test_a_server_labels_a_backlog_and_takes_each_meetings_own_wish(talk, speaker_model, tmp_path):
    audio, reference = talk
    upload = write_audio(tmp_path / "talk.wav", audio)

    async def hold(client):
        async with aclosing(client.stream(stream([to_pcm(audio)]), "en", speakers=3)) as events:
            async for event in events:
                yield event

    with Server(tmp_path / "data", "--speaker-model", speaker_model) as server:
        client = switchscribe.Client(server.url, data=tmp_path)
        events = collect(hold(client))
        assert any(event["type"] == "speakers" for event in events)
        live = client.transcript(events[0]["meeting"], live=True)
        assert diarisation_error(reference, live.turns) < 0.15
        counts = {
            wish: len(client.wait(client.upload(upload, "en", speakers=wish)).speakers)
            for wish in (None, "off", 2)
        }
        assert counts == {None: 3, "off": 0, 2: 2}
