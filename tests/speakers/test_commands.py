"""Names, and what happens without an embedder, as a user meets them."""

import json
import os
import shutil
import stat
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

import switchscribe
from support import SAMPLE, command, write_audio
from switchscribe.core.errors import UsageError
from switchscribe.speakers.voiceprints import Voiceprints, checked_name
from voices import PEOPLE, clips_of, conversation, speaker_at, taking_turns

NAMES = {"kerstin": "Vorsitz", "libri-2609": "First reader"}


@pytest.fixture(scope="module")
def enrolled(recordings, speaker_model, tmp_path_factory):
    data = tmp_path_factory.mktemp("enrolled")
    for person, name in NAMES.items():
        clip = write_audio(data / "clip.wav", np.concatenate(clips_of(recordings, person)[-3:]))
        done = command(
            "speakers", "add", name, clip, "--speaker-model", speaker_model, "--data", data
        )
        assert done.returncode == 0, done.stderr
    return data


def heard_in(said, data, speaker_model, folder):
    audio, reference = conversation(said)
    path = write_audio(folder / "new.mp3", audio, "mp3")
    turns = switchscribe.transcribe(
        path, "en", model="tiny", speaker_model=speaker_model, data=data
    ).turns
    return {(own.speaker, speaker_at(turns, own)) for own in reference}


def test_enrolled_voices_are_named_and_others_are_not(
    recordings, enrolled, speaker_model, tmp_path
):
    found = heard_in(taking_turns(recordings, PEOPLE, 3), enrolled, speaker_model, tmp_path)
    assert found == {*NAMES.items(), ("libri-2033", "S1"), ("thorsten", "S2")}
    assert len(list(enrolled.rglob("*.json"))) == len(NAMES)  # nothing is stored unasked


def test_no_stranger_gets_the_name_of_someone_absent(recordings, enrolled, speaker_model, tmp_path):
    strangers = ["cv-en-195", "cv-en-3f8", "cv-en-b87", "cv-en-727", "cv-de-522", "cv-fr-ee7"]
    found = heard_in(taking_turns(recordings, strangers, 3), enrolled, speaker_model, tmp_path)
    assert len({label for _, label in found}) >= 5
    assert not {label for _, label in found} & set(NAMES.values())


@pytest.mark.parametrize("stranger", ["cv-en-3f8", "cv-en-195", "cv-de-522", "thorsten"])
def test_a_strangers_one_sentence_gets_no_name(
    recordings, enrolled, speaker_model, tmp_path, stranger
):
    said = taking_turns(recordings, list(NAMES), 3)
    said.insert(3, (stranger, clips_of(recordings, stranger)[0][:38_000]))
    found = heard_in(said, enrolled, speaker_model, tmp_path)
    assert {label for person, label in found if person == stranger} < {"S1", "S2"}
    assert found > set(NAMES.items())


def test_voices_are_listed_with_their_model_kept_private_and_removed(enrolled, tmp_path):
    data = shutil.copytree(enrolled, tmp_path / "data")
    listed = json.loads(command("speakers", "--data", data, "list", "--json").stdout)
    assert [(own["name"], own["embedder"]) for own in listed] == [
        (name, "campplus.onnx") for name in sorted(NAMES.values())
    ]
    for path in (data / "voices", *(data / "voices").iterdir()):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert command("speakers", "remove", "first READER", "--data", data).returncode == 0
    assert command("speakers", "list", "--data", data).stdout.startswith("Vorsitz  20")
    again = command("speakers", "remove", "First reader", "--data", data)
    assert (again.returncode, "there is no voice named" in again.stderr) == (1, True)


def test_another_embedders_voiceprints_are_not_used(
    recordings, enrolled, speaker_model, tmp_path, caplog
):
    data = shutil.copytree(enrolled, tmp_path / "data")
    for path in (data / "voices").iterdir():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"embedder_sha256": "0" * 64}))
    found = heard_in(taking_turns(recordings, PEOPLE[:2], 3), data, speaker_model, tmp_path)
    assert {label for _, label in found} == {"S1", "S2"}
    assert caplog.text.count("First reader, Vorsitz cannot be named") == 1


def test_a_clip_of_no_one_or_of_two_is_refused(recordings, speaker_model, tmp_path):
    two = write_audio(
        tmp_path / "two.wav", conversation(taking_turns(recordings, PEOPLE[:2], 3))[0]
    )
    for clip, message in (
        (recordings / "noise/rain.opus", "0.0 s of speech"),
        (two, "more than one"),
    ):
        done = command(
            "speakers", "add", "Guest", clip, "--speaker-model", speaker_model, "--data", tmp_path
        )
        assert (done.returncode, message in done.stderr) == (1, True), done.stderr
    assert not (tmp_path / "voices").exists()


@pytest.mark.parametrize("name", ["", " ", "s12", "x" * 61, "a\x1b[2J"])
def test_a_name_that_cannot_be_shown_is_refused(name):
    with pytest.raises(UsageError):
        checked_name(name)


@pytest.mark.parametrize("stored", ["", "[]", {"version": 2}, {"created": None}, {"embedding": 1}])
def test_a_voiceprint_that_cannot_be_read_is_named_and_passed_over(
    enrolled, tmp_path, stored, caplog
):
    data = shutil.copytree(enrolled, tmp_path / "data")
    path = next((data / "voices").iterdir())
    changed = isinstance(stored, dict) and json.dumps(json.loads(path.read_text()) | stored)
    path.write_text(changed or stored)
    assert len(Voiceprints(data).read()) == len(NAMES) - 1
    assert str(path) in caplog.text


@pytest.fixture
def without_embedder(tiny, tmp_path):
    """The environment of a machine that is offline, and has all other models."""
    assert tiny.activity_model
    (hub := tmp_path / "hub").mkdir()
    for name in ("openai--whisper-tiny", "onnx-community--pyannote-segmentation-3.0"):
        (hub / f"models--{name}").symlink_to(Path(HF_HUB_CACHE, f"models--{name}"))
    return os.environ | {"HF_HUB_CACHE": str(hub), "HF_HUB_OFFLINE": "1"}


def test_without_an_embedder_auto_says_so_once_and_breaks_turns(
    recordings, without_embedder, tmp_path
):
    (meeting,) = recordings.glob("meetings/*ES2004a*.opus")
    files = [shutil.copy(meeting, tmp_path / f"{name}.opus") for name in "ab"]
    options = "-l", "en", "-m", "tiny", "-f", "json", "-o", tmp_path
    done = command("transcribe", *files, *options, env=without_embedder)
    assert (done.returncode, done.stderr.count("speakers are not labelled")) == (0, 1)
    stored = json.loads((tmp_path / "a.json").read_bytes())
    assert {own["speaker"] for own in stored["segments"]} == {None}
    starts = [next(own)["start"] for _, own in groupby(stored["segments"], lambda s: s["turn"])]
    changes = 25.2, 41.7, 66.8  # none of them has a pause that would end a turn
    assert all(min(abs(start - change) for start in starts) < 1 for change in changes)


@pytest.mark.parametrize("asked", [("--speakers", "2"), ("-f", "rttm")])
def test_without_an_embedder_an_explicit_request_fails(without_embedder, asked):
    done = command("transcribe", SAMPLE, "-l", "en", "-m", "tiny", *asked, env=without_embedder)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert "could not download Wespeaker" in line
    assert "--speaker-model" in line
