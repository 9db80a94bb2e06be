import asyncio
import json

import numpy as np
import pytest
import soundfile

from acoustics import RING, places, round_a_table, seat
from serving import TINY, Process, record, said
from support import TURNS, collect, error_rate, stream, write_audio
from switchscribe.core.bearings import apart
from switchscribe.core.errors import ModelError
from switchscribe.core.languages import Languages
from switchscribe.devices.conversion import Converter
from switchscribe.devices.opening import open_audio
from switchscribe.devices.profiles import profile_named
from switchscribe.files import transcribe_file
from switchscribe.formats.native import read_json, write_json
from switchscribe.hearing import hear
from switchscribe.models.engine import Engine
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.speakers.labelling import Labelling
from voices import conversation, diarisation_error, taking_turns

SEATS = {"a": 20, "b": 157, "c": 295, "d": 72}


@pytest.fixture
def without_embedder(monkeypatch):
    def refuse(_):
        raise ModelError("there is none")

    monkeypatch.setattr(Engine, "embedder", property(refuse))


@pytest.fixture(scope="module")
def one_voice_at_four_seats(recordings):
    clips = [clip[:56_000] for _, clip in taking_turns(recordings, ["libri-2609"], 8)]
    audio, turns = conversation(zip("abcdbadc", clips, strict=True), pause_s=0.1)
    times = [(own.start, own.end) for own in turns]
    return round_a_table(audio, times, [seat(SEATS[own.speaker]) for own in turns]), turns


def transcribed(folder, frames, engine, profile):
    soundfile.write(folder / "a.wav", frames, 16_000)
    with open_audio(folder / "a.wav", None, profile_named(profile)) as audio:
        return asyncio.run(
            transcribe_file(audio, engine, LanguageSegmenter(), Languages(("en",)), Labelling())
        )


@pytest.mark.usefixtures("without_embedder")
def test_direction_alone_tells_four_seats_apart(tmp_path, one_voice_at_four_seats, tiny):
    frames, turns = one_voice_at_four_seats
    found = transcribed(tmp_path, frames, tiny, "respeaker-usb")
    assert len(found.speakers) == 4 and diarisation_error(turns, found.turns) < 0.15
    for segment in read_json(write_json(found).encode(), "a").segments:
        assert apart(segment.azimuth, SEATS[max(turns, key=segment.overlap).speaker]) <= 10


@pytest.mark.usefixtures("without_embedder")
def test_it_does_so_live_too(one_voice_at_four_seats, tiny):
    frames, turns = one_voice_at_four_seats
    convert, speakers = Converter(16_000, [""] * 4, RING), Labelling().beside(RING).start(tiny)
    blocks = [convert(frames[at : at + 16_000], False) for at in range(0, len(frames), 16_000)]
    collect(speakers.diariser(tiny).listen_live(hear(stream(blocks), tiny, print, live=True)))
    assert diarisation_error(turns, speakers.cast.turns) < 0.2


def test_the_wearer_is_named(tmp_path, recordings, labelling):
    audio, turns = conversation(taking_turns(recordings, ["libri-2609", "libri-2033"], 2))
    layout = profile_named("aria-gen1").layouts[0]
    sources = [np.array([0.4, 0, 1.2]), np.array(layout.mouth)] * 2
    frames = round_a_table(
        audio, [(own.start, own.end) for own in turns], sources, places(layout), 0.2
    )
    assert transcribed(tmp_path, frames, labelling, "aria-gen1").speakers == ["S1", "Wearer"]


def test_six_channels_give_the_same_words_through_a_server_as_here(tmp_path, sample, server):
    raw = round_a_table(sample[:84_000], [(0, 5.2)], [seat(130)], decay_s=0.25)
    path = write_audio(
        tmp_path / "a.flac", np.pad(raw, ((0, 0), (1, 1))), "flac", layout="5.1(side)"
    )
    line = (
        "listen",
        "--replay",
        path,
        "--profile",
        "respeaker-usb-raw",
        "-l",
        "en",
        "--events",
        "--data",
        tmp_path,
    )
    with Process(*line, *TINY) as here, Process(*line, "--server", server.url) as there:
        assert (here.wait(), there.wait()) == (0, 0), here.messages + there.messages
    assert error_rate(said(here.events), said(there.events)) == 0
    assert error_rate(TURNS[0]["words"], said(there.events)) < 0.15
    finals = [own["segment"] for own in record(there.events) if own["type"] == "final"]
    assert apart([own["azimuth"] for own in finals], 130).max() <= 10
    (details,) = tmp_path.glob("meetings/*/meeting.json")
    assert json.loads(details.read_bytes())["layout"]["mics"] == [1, 2, 3, 4]
    assert soundfile.info(details.with_name("audio.flac")).channels == 6
