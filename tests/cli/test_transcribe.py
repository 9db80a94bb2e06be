import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from support import SAID, SAMPLE, TURNS, command, error_rate, turn_audio, write_audio

QUICK = "-m", "tiny", "-l", "en"


def test_the_main_job(tmp_path, sample):
    path = write_audio(tmp_path / "meeting.mkv", sample, "aac", 48_000, video_s=30)
    done = command("transcribe", path, "-l", "English,DE", "-m", "small", "--speakers", "off")
    assert done.returncode == 0, done.stderr
    heads, texts = zip(*(line.split(": ", 1) for line in done.stdout.splitlines()), strict=True)
    assert [head[-2:] for head in heads] == [turn["language"] for turn in TURNS]
    assert error_rate(SAID, " ".join(texts)) < 0.1
    assert done.stderr.startswith("model: small")


def test_standard_input(tmp_path, sample):
    with write_audio(tmp_path / "a.flac", turn_audio(sample, 0), "flac").open("rb") as file:
        done = command("transcribe", "-", *QUICK, "-f", "json", stdin=file)
    assert json.loads(done.stdout)["segments"][0]["text"].lower().startswith("good morning")


def test_a_batch_survives_bad_files_and_a_rerun_skips_what_is_finished(tmp_path, sample):
    (tmp_path / "in/deep").mkdir(parents=True)
    write_audio(tmp_path / "in/deep/会议 [b].wav", turn_audio(sample, 0))
    write_audio(tmp_path / "in/quiet.wav", np.zeros(16_000, np.float32))
    (tmp_path / "in/bad.mp3").write_text("no audio here")
    line = "transcribe", "in", *QUICK, "-f", "txt,seglst", "-o", "out"
    options = {"cwd": tmp_path, "env": os.environ | {"COLUMNS": "200"}}

    first = command(*line, **options)
    assert first.returncode == 1
    rows = [row.split()[:2] for row in first.stderr.splitlines()]
    assert ["in/bad.mp3", "failed"] in rows
    assert ["in/quiet.wav", "doubtful"] in rows
    made = tmp_path / "out/deep/会议 [b].txt"
    assert "morning" in made.read_text()
    assert (tmp_path / "out/quiet.seglst.json").read_text() == "[]\n"

    (tmp_path / "in/bad.mp3").unlink()
    made.write_text("corrected")
    second = command(*line, **options)
    assert (second.returncode, made.read_text()) == (0, "corrected")
    assert second.stderr == "0 transcribed, 0 failed, 2 skipped as finished\n"

    os.utime(tmp_path / "in/quiet.wav")
    assert "changed after" in command(*line, **options).stderr
    assert command(*line, "--overwrite", **options).returncode == 0
    assert "morning" in made.read_text()


def test_a_damaged_tail_gives_the_intact_part_and_fails(tmp_path, sample):
    path = write_audio(tmp_path / "a.wav", sample)
    path.write_bytes(path.read_bytes()[: 5 * 32_000 + 100])
    done = command("transcribe", path, *QUICK)
    assert "morning" in done.stdout
    assert "stops at 0:00:05.0" in done.stderr
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.wav"], "absent.wav: No such file"),
        ([__file__], "no audio or video file"),
        ([SAMPLE, "-l", "en,Elvish"], "language 'Elvish'"),
        ([SAMPLE, "-m", "smal"], "did you mean small?"),
        ([SAMPLE, "-m", os.curdir], "not a Whisper checkpoint"),
        ([SAMPLE, "-f", "pdf"], "unknown format 'pdf'"),
        ([SAMPLE, "-f", "txt,srt"], "-o DIR"),
        ([SAMPLE, "--segmenter", "oracle"], "--segments FILE"),
        ([SAMPLE, "--speakers", "many"], "give auto, off, or their number"),
        ([SAMPLE, "--device", "tpu"], "'tpu' is not one of"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    done = command("transcribe", *arguments, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert done.returncode != 0
    assert done.stdout == ""


def test_without_a_hub_a_download_gets_one_line_and_a_cached_model_still_works(tmp_path, tiny):
    with socket.socket() as closed:  # bound, so that it is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        offline = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        failed = command(
            "transcribe", SAMPLE, *QUICK, env=offline | {"HF_HUB_CACHE": str(tmp_path)}
        )
        cached = command("transcribe", SAMPLE, *QUICK, env=offline)
    (line,) = failed.stderr.splitlines()
    assert "could not download openai/whisper-tiny" in line
    assert (failed.returncode, cached.returncode) == (1, 0)


@pytest.mark.parametrize("arguments", [["--help"], ["transcribe", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    line = [sys.executable, "-P", "-X", "importtime", "-m", "switchscribe", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "av", "onnxruntime"}


def test_a_name_too_long_for_its_output_fails_alone(tmp_path, sample):
    for name in ("a", "会" * 82):
        write_audio(tmp_path / f"{name}.wav", turn_audio(sample, 2))
    done = command("transcribe", tmp_path, *QUICK, "-f", "seglst", "-o", tmp_path / "out")
    assert done.stderr.endswith("1 transcribed, 1 failed\n")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.seglst.json"]


def test_standard_output_that_cannot_be_written_gets_one_line():
    line = [sys.executable, "-P", "-m", "switchscribe", "transcribe", SAMPLE, *QUICK]
    with SAMPLE.open("rb") as unwritable:
        done = subprocess.run(line, stdout=unwritable, stderr=subprocess.PIPE, text=True)
    assert done.stderr.splitlines()[-1].startswith("error: cannot write to standard output")
    assert done.returncode == 1


def test_onnxruntime_keeps_no_telemetry(tmp_path):
    """It stores a device's id and a queue of events under the home folder, and uploads those."""
    program = "from switchscribe.models.vad import VoiceDetector; VoiceDetector()"
    home = {"HOME": str(tmp_path), "SWITCHSCRIBE_CACHE": os.environ["SWITCHSCRIBE_CACHE"]}
    subprocess.run([sys.executable, "-P", "-c", program], env=home, check=True)
    assert not list(tmp_path.iterdir())
