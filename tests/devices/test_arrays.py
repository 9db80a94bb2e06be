import asyncio
import json
import struct
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from acoustics import RING, heard_at, places, round_a_table, seat
from support import TURNS, collect, write_audio
from switchscribe.core.bearings import OTHERS, REMOTE, WEARER, apart, place_of
from switchscribe.core.errors import InputError, UsageError
from switchscribe.core.pcm import PcmFormat
from switchscribe.devices import compass
from switchscribe.devices.conversion import Converter
from switchscribe.devices.microphone import Microphone, preferred
from switchscribe.devices.opening import held, open_audio, read_samples
from switchscribe.devices.profiles import Layout, built_in, profile_for, profile_named, profile_of

TIMES = [(own["start_time"], own["end_time"]) for own in TURNS]
SEATS = [20, 157, 295, 72, 20, 157]


@pytest.fixture(scope="module")
def table(sample):
    return round_a_table(sample, TIMES, list(map(seat, SEATS)))


def through(frames, layout, size=16_000):
    convert = Converter(16_000, [""] * frames.shape[1], layout)
    blocks = [
        convert(frames[at : at + size], at + size >= len(frames))
        for at in range(0, len(frames), size)
    ]
    return held(blocks), [own for block in blocks for own in block.bearings]


def places_in(bearings, times=TIMES):
    return [
        place_of([b for b in bearings if start < b.sample / 16_000 < end]) for start, end in times
    ]


def clarity(heard, dry):
    """How well the levels of the bands follow the dry speech's, after the first seconds."""
    levels = (
        np.abs(signal.stft(own[80_000:], nperseg=512)[2][5:128]) ** 0.5 for own in (heard, dry)
    )
    return np.corrcoef([own.ravel() for own in levels])[0, 1]


@pytest.mark.parametrize("layout", [RING, None])
def test_the_beam_is_clearer_than_a_channel_or_their_mean_with_or_without_geometry(
    table, sample, layout
):
    heard, _ = through(table, layout)
    assert len(heard) == len(table)
    assert (
        clarity(heard, sample)
        > max(clarity(own, sample) for own in (table[:, 0], table.mean(1))) + 0.01
    )


@pytest.mark.parametrize("fault", [None, 0.0, 0.05])
def test_each_turn_has_its_direction_though_a_channel_is_silent_or_hisses(table, sample, fault):
    frames = table.copy()
    if fault is not None:
        frames[:, 0] = np.random.default_rng(0).normal(0, fault, len(frames))
    heard, bearings = through(frames, RING)
    assert apart(places_in(bearings), SEATS).max() <= 10
    assert clarity(heard, sample) > clarity(table[:, 1], sample)


@settings(max_examples=8)
@given(st.integers(1, 9000), st.integers(200, 9000))
def test_the_result_does_not_depend_on_how_the_audio_arrives(table, length, size):
    (whole, at_once), (parts, bearings) = (
        through(table[20_000:][:length], RING, own) for own in (length, size)
    )
    assert (len(whole), at_once) == (length, bearings)
    assert np.array_equal(whole, parts) and np.isfinite(whole).all()


def test_digital_silence_stays_silent_and_does_no_harm(table, sample):
    heard, _ = through(np.pad(table, ((64_000, 0), (0, 0))), RING)
    assert not heard[:60_000].any()
    assert clarity(heard[64_000:], sample) > clarity(table[:, 0], sample)


def test_channels_that_are_no_array_all_stay_audible(sample):
    frames = np.zeros((len(sample), 3), np.float32)
    parts = [slice(int(a * 16_000), int(b * 16_000)) for a, b in TIMES]
    for number, part in enumerate(parts):
        frames[part, number % 3] = sample[part]
    heard, _ = through(frames, None)
    assert min(np.corrcoef(heard[part], sample[part])[0, 1] for part in parts) > 0.8


@pytest.mark.parametrize("turned", range(4))
def test_real_recordings_give_their_direction_with_channels_rotated(recordings, turned):
    listed = map(json.loads, (recordings / "devices/manifest.jsonl").read_text().splitlines())
    singles = [own for own in listed if len(own.get("sources", ())) == 1]
    assert singles
    for own in singles:
        frames = np.roll(
            soundfile.read(recordings / "devices" / own["file"], dtype="float32")[0], turned, 1
        )
        _, bearings = through(frames, Layout.parse({"mic_xy_m": own["mic_xy_m"]}))
        assert apart(place_of(bearings), own["sources"][0]["azimuth"] + 90 * turned) <= 10


def test_a_devices_own_channel_is_what_is_recognised(recordings):
    path = recordings / "devices/respeaker6_firmware.flac"
    heard, frames = (
        read_samples(path, None, profile_named("respeaker-usb")),
        soundfile.read(path)[0],
    )
    assert np.abs(heard - frames[:, 0] - frames[:, 5]).max() < 1e-4
    with pytest.raises(
        UsageError, match=r"has 6 channel\(s\), and the profile respeaker-hat needs 4"
    ):
        open_audio(path, None, profile_named("respeaker-hat"))


def test_the_far_end_is_taken_from_its_own_channel_and_its_echo_turned_down(sample):
    remote = sample.copy()
    remote[: int(TIMES[1][0] * 16_000)] = remote[int(TIMES[1][1] * 16_000) :] = 0
    room = sample - remote + 0.5 * np.roll(remote, 3000)
    heard, bearings = through(np.stack([room, remote], 1), profile_named("hybrid").layouts[0])
    assert places_in(bearings)[:3] == [OTHERS, REMOTE, OTHERS]
    assert np.square(heard - sample).sum() < 0.05 * np.square(remote).sum()


def test_the_wearer_of_the_glasses_is_told_from_the_others(sample):
    layout = profile_named("aria-gen1").layouts[0]
    mouth, opposite = np.add(layout.mouth, [0, -0.01, 0.01]), np.array([0.4, 0, 1.2])
    frames = round_a_table(sample, TIMES, [mouth, opposite] * 3, places(layout), 0.2)
    assert places_in(through(frames, layout)[1]) == [WEARER, OTHERS] * 3


def test_both_generations_of_vrs_decode(recordings, tmp_path, capfd):
    pytest.importorskip("projectaria_tools")
    listed = map(json.loads, (recordings / "devices/manifest.jsonl").read_text().splitlines())
    files = {
        recordings / "devices" / own["file"]: own for own in listed if own["file"].endswith(".vrs")
    }
    assert len(files) == 2
    for path, own in files.items():
        with open_audio(path) as audio:
            frames = held(audio.blocks(apart=True))
            assert (audio.rate, frames.shape[1], len(audio.layout.mics)) == (
                own["rate"],
                own["channels"],
                7,
            )
            assert [audio.duration, len(held(audio.blocks())) / 16_000] == pytest.approx(
                [own["seconds"]] * 2, abs=0.001
            )
            assert 0 < np.abs(frames).max() < 1
    (tmp_path / "cut.vrs").write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged VRS"):
        open_audio(tmp_path / "cut.vrs")
    assert capfd.readouterr() == ("", "")


def test_declared_surround_is_mixed_and_not_steered(tmp_path, sample):
    frames = np.zeros((48_000, 6), np.float32)
    frames[:, 2] = sample[:48_000]
    heard = read_samples(write_audio(tmp_path / "a.wav", frames, layout="5.1"))
    assert np.corrcoef(heard, frames[:, 2])[0, 1] > 0.999


def test_every_profile_reads_back_as_it_is_stored():
    for layout in (own for profile in built_in().values() for own in profile.layouts):
        assert Layout.parse(json.loads(json.dumps(layout.fields))) == layout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("positions = [[32, 0], [-32, 0]]", "in metres"),
        ("mics = [0, 1, 2]\npositions = [[0.1, 0], [0, 0]]", "each of 3 mics"),
        ("mics = [0, 1]\nplayback = 1", "two roles"),
        ("mics = [-1, 0.5]", "whole numbers"),
        ("microphones = [0, 1]", "the key 'microphones'"),
        ("positions = 3", "lists of numbers"),
        ("positions = [[0.1, 0]", "cannot read the profile"),
    ],
)
def test_a_bad_geometry_file_says_what_is_wrong(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(InputError, match=message):
        profile_of(tmp_path / "a.toml")


def listed(*devices):
    return [
        {
            "index": n,
            "name": name,
            "max_input_channels": channels,
            "hostapi": 0,
            "default_samplerate": 16_000,
        }
        for n, (name, channels) in enumerate(devices)
    ]


@pytest.mark.parametrize(("offered", "mics"), [(6, 4), (1, 0)])
def test_a_known_array_comes_before_the_default_with_all_its_channels(monkeypatch, offered, mics):
    inputs = listed(
        ("Built-in", 8), ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", offered)
    )
    audio = SimpleNamespace(
        query_devices=lambda: inputs,
        check_input_settings=lambda *_: None,
        default=SimpleNamespace(device=[0]),
        PortAudioError=OSError,
    )
    monkeypatch.setattr("switchscribe.devices.microphone.portaudio", lambda: audio)
    array = Microphone(None, print)
    assert (array.profile.name, array.format.channels, len(array.layout.mics)) == (
        "respeaker-usb",
        offered,
        mics,
    )
    assert (Microphone("built", print).layout, preferred(inputs[:1], 0)["name"]) == (
        None,
        "Built-in",
    )


@pytest.mark.parametrize(("name", "channels"), [("respeaker-usb", 1), ("xvf3800", 2)])
def test_a_direction_read_over_usb_travels_with_the_audio(monkeypatch, name, channels):
    usb = pytest.importorskip("usb.core")
    answers = {
        (0xC0, 21): struct.pack("<ii", 300, 0),
        (0xE0, 19): struct.pack("<ii", 1, 0),
        (0x92, 20): struct.pack("<BHH", 0, 300, 1),
    }
    monkeypatch.setattr(
        usb, "find", lambda **_: SimpleNamespace(ctrl_transfer=lambda *asked: answers[asked[2:4]])
    )

    async def chunks():
        await asyncio.sleep(0.15)
        yield np.full((16_000, channels), 99, "<i2").tobytes()

    profile = profile_named(name)
    facts = {
        "profile": profile,
        "layout": profile.layout(channels, ""),
        "format": PcmFormat(channels=channels),
    }
    source = compass.with_compass(SimpleNamespace(name=name, chunks=chunks, **facts), pytest.fail)
    heard, bearings = through(source.format.floats(*collect(source.chunks())), source.layout)
    assert place_of(bearings) == pytest.approx(300)
    assert (heard == 99 / 32_768).all()


def test_a_geometry_file_serves_a_recording_at_another_rate(tmp_path, sample):
    (tmp_path / "ring.json").write_text(json.dumps({"positions": RING.positions}))
    frames = heard_at(places(RING), sample[:60_000], seat(250), 0.2)
    path = write_audio(tmp_path / "a.flac", frames / 2, "flac", 44_100, "quad")
    with open_audio(path, None, profile_of(tmp_path / "ring.json")) as audio:
        assert apart(place_of([b for block in audio.blocks() for b in block.bearings]), 250) <= 10
    assert profile_for(RING).layout(4, "").directed


@pytest.mark.parametrize(
    "gains", [[[1, 0, 0.5], [0, 1, 0.5]], [[4, 0, 0], [0, 0.1, 0]], [[1] * 3] * 2]
)
def test_a_recorders_mix_a_faint_channel_and_copies_are_just_mixed(sample, gains):
    first = np.arange(len(sample)) // 82_000 % 2 == 0
    frames = (np.stack([sample * first, sample * ~first], 1) @ gains).astype(np.float32)
    difference = through(frames, None)[0] - frames.mean(1)
    assert np.square(difference).sum() < 1e-3 * np.square(frames.mean(1)[~first]).sum()


def test_a_hissing_far_end_does_not_turn_the_room_down(sample):
    hiss = np.random.default_rng(0).normal(0, 0.005, len(sample)).astype(np.float32)
    heard, _ = through(np.stack([sample, hiss], 1), profile_named("hybrid").layouts[0])
    assert np.abs(heard - hiss - sample)[16_000:].max() < 1e-3
