import os
from pathlib import Path

import pytest

from switchscribe.core.errors import InputError, OutputError, UsageError
from switchscribe.disk import write_atomically
from switchscribe.jobs import plan


@pytest.fixture
def touch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return make


def outputs(*inputs, formats=("txt",), overwrite=False, folder="out"):
    jobs = plan([Path(name) for name in inputs], formats, Path(folder), overwrite)
    return [path.as_posix() for job in jobs for path in job.outputs.values()]


def test_folders_are_mirrored_and_only_recordings_count(touch):
    touch("in/a.WAV", "in/deep/v1.2 会议.mkv", "in/notes.txt", "in/._a.wav", "in/.git/b.wav")
    Path("in/deep/loop").symlink_to("..")
    assert outputs("in") == ["out/a.txt", "out/deep/v1.2 会议.txt"]


def test_recordings_that_share_a_name_stay_apart_or_are_refused(touch):
    touch("x/a.wav", "x/a.mp3", "y/a.wav")
    assert outputs("x", "y") == ["out/x/a.mp3.txt", "out/x/a.wav.txt", "out/y/a.txt"]
    assert outputs("y/a.wav", "y/a.wav") == ["out/a.txt"]
    with pytest.raises(UsageError, match="both be written"):
        outputs("x/a.wav", "y/a.wav")


def test_only_missing_outputs_are_written_unless_told_otherwise(touch):
    touch("a.wav", "out/a.txt")
    assert outputs("a.wav", formats=["txt", "seglst"]) == ["out/a.seglst.json"]
    assert outputs("a.wav", overwrite=True) == ["out/a.txt"]


def test_an_output_never_replaces_an_input(touch):
    touch("a.txt", "b.wav", "b.json")
    Path("link").symlink_to(".")
    with pytest.raises(UsageError, match="would replace an input"):
        outputs("a.txt", overwrite=True, folder="link")
    with pytest.raises(UsageError, match="would replace an input"):
        plan([Path("b.wav")], ["json"], Path(), True, [Path("b.json")])


def test_runs_that_cannot_work_are_refused(touch):
    touch("a.wav", "empty/notes.txt")
    with pytest.raises(UsageError, match="-o DIR"):
        plan([Path("a.wav")], ["txt", "srt"], None, False)
    with pytest.raises(UsageError, match="is a file"):
        outputs("a.wav", folder="a.wav")
    with pytest.raises(InputError, match="holds no audio"):
        outputs("empty")


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    write_atomically(tmp_path / "a.txt", "old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OutputError, match="No space left"):
        write_atomically(tmp_path / "a.txt", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
