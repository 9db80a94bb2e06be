import os
import shutil

import numpy as np
import pytest

import replicas
from support import REFERENCE, SAMPLE, TURNS, command, turn_audio, write_audio
from switchscribe.bench.datasets import Selection
from switchscribe.bench.datasets.muscat import REVISION
from switchscribe.core.errors import InputError, UsageError
from switchscribe.devices.opening import read_samples


def load(path, **options):
    return Selection(str(path), **options).load()


@pytest.fixture
def folder(tmp_path):
    for device in ("owl", "aria"):
        (tmp_path / device).mkdir()
        shutil.copy(SAMPLE, tmp_path / device)
    shutil.copy(REFERENCE, tmp_path / "owl")
    return tmp_path


def test_a_folder_names_what_has_no_reference_and_takes_none_from_a_namesake(folder):
    found = load(folder)
    assert [(own.name, own.languages) for own in found.recordings] == [
        ("owl/meeting", ("en", "de"))
    ]
    assert "aria/meeting.opus" in found.notes[0]
    assert len(load(folder, references=REFERENCE).recordings) == 2
    with pytest.raises(InputError, match="--references"):
        load(folder / "aria")


def test_a_manifest_as_a_spreadsheet_saves_it(folder):
    lines = [
        "Our study;;",
        "",
        "Audio;Reference;Device;PAIR;Topic;Glasses",
        "owl\\meeting.opus;;Owl;EN-DE;plans;",
        ";;",
        "aria/meeting.opus;owl/meeting.json;Aria;en-de;Plans;German",
    ]
    (folder / "Manifest.csv").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    owl, aria = load(folder).recordings
    assert aria.attributes == {"pair": "en-de", "device": "Aria", "topic": "plans"}
    assert (owl.wearer, aria.wearer, aria.reference.utterances) == (
        None,
        "de",
        owl.reference.utterances,
    )
    assert [own.name for own in load(folder, devices=["aria"]).recordings] == ["aria/meeting"]
    with pytest.raises(UsageError, match="it has Aria, Owl"):
        load(folder, devices=["pi"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("owl/other.opus,", "line 2: there is no file"),
        ("aria/meeting.opus,", "line 2: .* no reference beside it"),
        ("owl/meeting.opus,Zed", "line 2: the wearer 'Zed' is no speaker"),
    ],
)
def test_a_bad_row_of_a_manifest_is_named(folder, row, message):
    (folder / "list.csv").write_text(f"audio,wearer\n{row}\n")
    with pytest.raises(InputError, match=message):
        load(folder / "list.csv")


def test_a_count_of_words_in_a_manifest_is_no_reference(recordings):
    assert all(own.reference.timed for own in load(recordings / "meetings").recordings)


def test_a_kaldi_folder_of_utterances_is_clips_and_runs_no_command(tmp_path, sample):
    write_audio(tmp_path / "a.wav", turn_audio(sample, 2))
    (data := tmp_path / "data/test").mkdir(parents=True)
    (data / "text").write_text("../../u1 of course\n")
    (data / "wav.scp").write_text("../../u1 a.wav\n")
    found = load(data)
    (clip,) = found.recordings
    assert (found.clips, clip.name, clip.reference.cuts[0].end) == (
        True,
        "u1",
        pytest.approx(clip.duration, abs=0.001),
    )
    (data / "wav.scp").write_text(f"../../u1 touch {tmp_path}/ran |\n")
    with pytest.raises(InputError, match="commands are not run"):
        load(data)


def test_turkish_letters_do_not_make_a_whole_reference_turkish(folder):
    (folder / "aria/meeting.txt").write_text("0\t5\tGood morning\n5\t10\tBunu yapacağım\n", "utf-8")
    for given in ((), ("en", "tr")):
        (found,) = load(folder / "aria", languages=given).recordings
        assert (found.languages, [own.language for own in found.reference.utterances]) == (
            given,
            [None, "tr"],
        )
    with pytest.raises(InputError, match="is in de too"):
        load(folder / "owl", languages=["en"])


def test_a_reference_of_another_recording_is_refused(tmp_path, sample):
    write_audio(tmp_path / "meeting.wav", sample[:30_000])
    shutil.copy(REFERENCE, tmp_path)
    with pytest.raises(InputError, match="belong together"):
        load(tmp_path)


def test_muscats_clips_are_put_back_as_they_were_released(tmp_path, sample):
    (talk,) = load(replicas.muscat(tmp_path, sample)).recordings
    assert (talk.attributes, talk.wearer) == ({"pair": "en-de", "device": "Owl"}, "de")
    said = talk.reference.utterances
    assert [(own.start, own.text) for own in said] == [
        (own["start_time"], own["words"]) for own in TURNS[:3]
    ]
    heard = read_samples(talk.audio)[said[0].start_sample : said[0].end_sample]
    assert np.abs(heard[:9999] - turn_audio(sample, 0)[:9999]).max() < 1e-3
    assert len(talk.released["shas"].reference.cuts) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {key: row[key] for key in row if key != "lid"}, "lacks MUSCAT's column lid"),
        (lambda row: row | {"segmentation": "auto"}, "no clips whose segmentation is manual"),
        (lambda row: row | {"audio": "gone.wav"}, "no audio for 'gone.wav'"),
    ],
)
def test_what_muscat_lacks_is_named(tmp_path, sample, change, message):
    with pytest.raises(InputError, match=message):
        load(replicas.muscat(tmp_path, sample, change))


def test_cs_dialogue_by_utterance_and_at_full_length(tmp_path, sample):
    folder = replicas.cs_dialogue(tmp_path, sample)
    clips = load(folder).recordings
    assert [(own.reference.languages, own.attributes["phase"]) for own in clips] == [
        (["en"], "English"),
        (["zh"], "mixed"),
    ]
    assert [own.name for own in load(folder, split="dev").recordings] == ["ZH-CN_U0003_S0_0"]
    (dialogue,) = load(folder, full_length=True).recordings
    assert [(own.start, own.speaker[-7:-3]) for own in dialogue.reference.utterances] == [
        (0, "0001"),
        (6, "0002"),
    ]
    assert dialogue.duration == pytest.approx(6 + clips[1].duration, abs=0.01)
    with pytest.raises(InputError, match="no partner for ZH-CN_U0003"):
        load(folder, full_length=True, split="dev")
    with pytest.raises(InputError, match="train/text, which is missing"):
        load(folder, split="train")
    (folder / "data/short_wav/short_wav.tar.gz01").unlink()
    with pytest.raises(InputError, match="a part may be missing"):
        load(folder)


def test_muscat_comes_from_the_hubs_cache_with_its_published_figures(tmp_path, sample, tiny):
    from switchscribe.models.hub import model_folder

    replicas.muscat(tmp_path / "hub/datasets--goodpiku--muscat-eval/snapshots" / REVISION, sample)
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    options = (
        "-m",
        (model := model_folder("tiny")),
        "--language-model",
        model,
        "--speakers",
        "off",
        "-o",
        tmp_path / "out",
    )
    done = command(
        "bench",
        "--preset",
        "muscat",
        "--segmenters",
        "pause",
        "--decoding",
        "plain",
        *options,
        env=offline,
    )
    assert done.returncode == 0, done.stderr
    beside = done.stdout.partition("beside MUSCAT's")[2].splitlines()
    for label, figure in (
        ("oracle", "/ 12.98"),
        ("pause (rebuilt)", "/ 31.16"),
        ("shas (released)", "/ 23.93"),
    ):
        assert any(line.strip().startswith(label) and figure in line for line in beside)
    refused = command("bench", "cs-dialogue", *options, env=offline)
    assert "could not download BAAI/CS-Dialogue" in refused.stderr
