import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from acoustics import heard_at
from support import TURNS, command, error_rate, write_audio
from switchscribe import transcribe
from switchscribe.core.errors import InputError, UsageError
from switchscribe.devices.alignment import timing_between
from switchscribe.devices.bleed import without_bleed
from switchscribe.devices.opening import Track, read_samples
from switchscribe.editing.saved import SavedRecord
from switchscribe.gatherings import gatherings_in
from switchscribe.jobs import plan
from transcripts import saved

TINY = {"model": "tiny", "language_model": "tiny"}
ENGLISH = [own for own in TURNS if own["language"] == "en"]


def in_a_room(audio, seed, noise=0.003):
    heard = heard_at(np.array([[-0.4 * seed, 0.1, 0]]), audio, np.ones(3))[:, 0] / 2
    return heard + np.random.default_rng(seed).normal(0, noise, len(heard)).astype(np.float32)


def part(turn):
    return slice(int(turn["start_time"] * 16_000), int(turn["end_time"] * 16_000))


@pytest.fixture(scope="module")
def meeting(recordings):
    return read_samples(recordings / "meetings/ami_ES2004a_948-1042.opus")


@pytest.fixture(scope="module")
def voices(sample):
    """Two people, the second of whom begins while the first still speaks."""
    first, second = np.zeros((2, 200_000), np.float32)
    for track, turn, at in ((first, 0, 8000), (second, 2, 56_000), (second, 4, 120_000)):
        speech = sample[part(TURNS[turn])]
        track[at : at + len(speech)] = speech
    return first, second


@pytest.mark.parametrize(("late_s", "ppm"), [(31.4, 200), (-47.25, -200), (0, 0)])
def test_offset_and_drift_are_found_between_two_places_in_a_room(meeting, late_s, ppm):
    lost = round(abs(late_s) * 16_000)
    one, other = (
        in_a_room(meeting, 1)[lost * (late_s < 0) :],
        in_a_room(meeting, 2)[lost * (late_s > 0) :],
    )
    timing = timing_between(one, soxr.resample(other, 1 + ppm / 1e6, 1))
    shared = np.array([max(-late_s, 0) * 16_000, len(other)])
    assert np.abs(timing.at(shared) - late_s * 16_000 - shared * (1 + ppm / 1e6)).max() < 32


def test_unrelated_recordings_share_nothing(meeting, sample):
    for other in (
        sample,
        meeting[800_000:],
        meeting[::-1],
        np.zeros(99_000, np.float32),
        sample[:99],
    ):
        assert timing_between(meeting[:700_000], other) is None


def test_align_writes_copies_that_keep_one_time_and_refuses_a_stranger(tmp_path, sample):
    for folder in ("owl", "pi"):
        (tmp_path / folder).mkdir()
    owl = write_audio(tmp_path / "owl/talk.wav", in_a_room(sample, 1)[40_000:], rate=48_000)
    pi = write_audio(
        tmp_path / "pi/talk.flac", np.stack([sample, sample / 2], 1), "flac", 44_100, "stereo"
    )
    found = json.loads(command("align", owl, pi, "-o", tmp_path / "out", "--json").stdout)
    assert [own["offset"] for own in found] == pytest.approx([2.5, 0], abs=0.002)
    one, other = (soundfile.read(tmp_path / f"out/{name}-talk.wav")[0] for name in ("owl", "pi"))
    assert other.shape[1] == 2 and timing_between(one, other[:, 0]).at(200_000) == pytest.approx(
        200_000, abs=16
    )
    assert "--overwrite" in command("align", owl, pi, "-o", tmp_path / "out").stderr
    assert (
        "shares no sound"
        in command("align", owl, write_audio(tmp_path / "b.wav", sample[::-1].copy())).stderr
    )


@pytest.mark.parametrize("gain", [1, 5])
def test_bleed_goes_and_overlap_stays_whatever_the_tracks_levels(voices, gain):
    first, second = voices
    mixes = (first + in_a_room(second, 1, 1e-4) / 3) * gain, second + in_a_room(first, 2, 1e-4) / 3
    one, other = (own.samples for own in without_bleed([Track("", own) for own in mixes]))
    assert np.square(one[120_000:]).sum() < 0.02 * np.square(mixes[0][120_000:]).sum()
    assert np.square(other[:50_000]).sum() < 0.02 * np.square(mixes[1][:50_000]).sum()
    assert min(one @ first / gain / (first @ first), other @ second / (second @ second)) > 0.9


@pytest.mark.parametrize("share", [1, 0.25])
def test_the_only_voice_stays_on_one_track(sample, share):
    kept, gone = without_bleed([Track("", sample), Track("", share * sample)])
    assert kept.samples.std() > 0.99 * sample.std() and gone.samples.std() < 0.001


def test_two_tracks_give_one_transcript_with_each_word_once(tmp_path, voices):
    first, second = voices
    files = [
        write_audio(tmp_path / "Ann\n.wav", first + second / 4),
        write_audio(tmp_path / "Bo.flac", np.pad(second + first / 4, (24_000, 0)), "flac"),
    ]
    found = transcribe(files, "en", tracks=True, **TINY)
    for name, turns in (("Ann", ENGLISH[:1]), ("Bo", ENGLISH[1:])):
        heard = " ".join(own.text for own in found.segments if own.speaker == own.track == name)
        assert error_rate(" ".join(own["words"] for own in turns), heard) < 0.15
    assert found.turns[0].end > found.turns[1].start == pytest.approx(5, abs=0.4)


def test_a_batch_takes_subfolders_and_the_channels_of_calls(tmp_path, voices):
    (talk := tmp_path / "in/talk").mkdir(parents=True)
    for name, own in zip(("Ann", "Bo"), voices, strict=True):
        write_audio(talk / f"{name}.wav", own)
    write_audio(tmp_path / "in/call.wav", np.stack(voices, 1), layout="stereo")
    done = command(
        "transcribe", tmp_path / "in", "--tracks", "-l", "en", "-m", "tiny", "-o", tmp_path / "out"
    )
    assert done.returncode == 0, done.stderr
    call, talk = ((tmp_path / f"out/{name}.txt").read_text() for name in ("call", "talk"))
    assert "Ann en: Good morning" in talk and call == talk.replace("Ann", "Left").replace(
        "Bo ", "Right "
    )


def test_a_list_says_which_files_belong_together(tmp_path):
    (listed := tmp_path / "a.csv").write_text(
        "Our calls\nMeeting;File;Speaker\nx;1.wav;Ann\ny;3.wav;\nx;2.wav;Bo\n", newline="\r\n"
    )
    found = {own.place.name: [name for _, name in own.sources] for own in gatherings_in([listed])}
    assert found == {"x": ["Ann", "Bo"], "y": ["3"]}
    listed.write_text("meeting,file\n../x,1.wav\n")
    with pytest.raises(InputError, match="line 2"):
        list(gatherings_in([listed]))


def test_one_of_several_audio_tracks_or_all(tmp_path, voices):
    import av

    with av.open(str(path := tmp_path / "obs.mkv"), "w") as file:
        streams = [file.add_stream("pcm_s16le", 16_000, layout="mono") for _ in voices]
        streams[1].metadata["title"] = "Desktop"
        for stream, own in zip(streams, voices, strict=True):
            frame = av.AudioFrame.from_ndarray(own[None], "flt", "mono")
            frame.sample_rate = 16_000
            frame.pts = 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    assert transcribe(path, "en", audio_track=2, speakers="off", **TINY).text.startswith(
        "Of course"
    )
    assert transcribe(path, "en", tracks=True, **TINY).speakers == ["Track 1", "Desktop"]
    with pytest.raises(UsageError, match="no track 3"):
        transcribe(path, audio_track=3, **TINY)


def test_fusing_takes_each_turn_from_the_device_that_heard_it(tmp_path, sample):
    english = np.concatenate([np.pad(sample[part(own)], (16_000, 16_000)) for own in ENGLISH])
    noise = np.random.default_rng(0).normal(0, 0.09, len(english)).astype(np.float32)
    early = np.arange(len(english)) < 100_000
    files = [
        write_audio(tmp_path / "a.wav", english + noise * np.where(early, 0.01, 1)),
        write_audio(tmp_path / "b.wav", (english + noise * np.where(early, 1, 0.01))[9000:]),
    ]
    found = transcribe(files, "en", fuse=True, speakers="off", **TINY)
    assert error_rate(" ".join(own["words"] for own in ENGLISH), found.text) < 0.05
    assert (found.segments[0].track, found.segments[-1].track) == ("a", "b")


def test_fusing_goes_on_where_the_clearest_device_is_muted(tmp_path, sample):
    english = np.concatenate([np.pad(sample[part(own)], (8000, 8000)) for own in ENGLISH])
    noise = np.random.default_rng(0).normal(0, 1, len(english)).astype(np.float32)
    muted = english * (np.arange(len(english)) < 140_000) + 5e-5 * noise
    files = [
        write_audio(tmp_path / "a.wav", muted),
        write_audio(tmp_path / "b.wav", english + 0.004 * noise),
    ]
    found = transcribe(files, "en", fuse=True, speakers="off", **TINY)
    assert error_rate(" ".join(own["words"] for own in ENGLISH), found.text) < 0.05
    path = saved(tmp_path, replace(found, name="a"))
    assert SavedRecord(path).audio(found) is None


def test_calls_stay_apart_beside_a_mono_file_and_a_broken_one(tmp_path, voices):
    for name in "ab":
        write_audio(tmp_path / f"{name}.wav", np.stack(voices, 1), layout="stereo")
    write_audio(tmp_path / "mail.wav", voices[0])
    (tmp_path / "z.wav").touch()
    assert sorted(own.place.name for own in gatherings_in([tmp_path])) == ["a", "b", "mail", "z"]
    (tmp_path / "list.csv").write_text("meeting,file\nx,a.wav\ny,a.wav\ny,b.wav\n")
    with pytest.raises(UsageError, match="in both x and y"):
        plan([tmp_path / "list.csv"], ["txt"], tmp_path, False, together=True)
