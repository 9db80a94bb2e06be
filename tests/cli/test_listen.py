import json
import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from serving import TINY, Process, assert_whole, said
from support import SAMPLE, TURNS, command, error_rate, turn_audio, write_audio


def listen(data, *options, **others):
    return Process("listen", *TINY, "-l", "en", "--data", data, *options, **others)


def meetings(data, *arguments):
    return command("meetings", *arguments, "--data", data, stdin=subprocess.DEVNULL)


@pytest.fixture
def clip(tmp_path, sample):
    return write_audio(tmp_path / "clip.wav", turn_audio(sample, 0))


def test_ctrl_c_ends_a_replay_cleanly_and_the_meeting_can_be_looked_after(tmp_path):
    with listen(tmp_path, "--replay", SAMPLE, "--events") as run:
        meeting = run.expect_event("ready")["meeting"]
        run.expect_event("final")
        assert json.loads(meetings(tmp_path, "list", "--json").stdout)[0]["state"] == "live"
        assert "being recorded" in meetings(tmp_path, "delete", meeting).stderr
        run.process.send_signal(signal.SIGINT)
        assert run.wait() == 0
    assert_whole(run.events)
    assert run.events[-1]["duration"] < TURNS[-1]["end_time"]
    assert "partial" in {event["type"] for event in run.events}

    live = json.loads(meetings(tmp_path, "export", meeting[-6:], "-f", "json").stdout)
    assert " ".join(segment["text"] for segment in live["segments"]) == said(run.events)
    assert live["segments"][0]["text"].startswith("Good morning")
    assert meetings(tmp_path, "refine", "latest", "--no-keep-audio").returncode == 0
    shown = meetings(tmp_path, "show", meeting).stdout
    assert all(part in shown for part in ("refined record, by tiny", "no audio", "Good morning"))
    assert "removed" in meetings(tmp_path, "refine", meeting, "--overwrite").stderr

    export = "export", meeting, "-f", "srt,txt", "-o", tmp_path / "out"
    assert meetings(tmp_path, *export).returncode == 0
    assert len(list((tmp_path / "out").iterdir())) == 2
    assert "--overwrite" in meetings(tmp_path, *export).stderr
    assert meetings(tmp_path, "delete", "latest").returncode == 2
    assert meetings(tmp_path, "delete", meeting).returncode == 0
    assert not list((tmp_path / "meetings").iterdir())


def test_a_killed_listen_leaves_a_meeting_that_opens_and_can_be_finished(tmp_path):
    with listen(tmp_path, "--replay", SAMPLE, "--events") as run:
        first = run.expect_event("final")["segment"]["text"]
    assert "interrupted" in meetings(tmp_path, "list").stdout
    assert first in meetings(tmp_path, "export", "latest").stdout
    assert meetings(tmp_path, "refine", "latest").returncode == 0
    assert "refined" in meetings(tmp_path, "list").stdout
    assert meetings(tmp_path, "export", "latest", "--live").stdout.count(first) == 1


def test_a_full_disk_is_reported_and_what_was_stored_opens(tmp_path):
    with listen(tmp_path, "--replay", SAMPLE, "--events") as run:
        run.expect_event("ready")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (130_000, 130_000))
        assert run.wait() == 1
    assert "cannot write" in run.events[-1]["message"]
    assert run.messages.splitlines()[-1].startswith("error: cannot write")
    assert meetings(tmp_path, "refine", "latest").returncode == 0
    assert "Good morning" in meetings(tmp_path, "show", "latest").stdout


def test_a_pipe_gets_a_line_a_turn_and_no_keep_audio_refines_at_once(tmp_path, clip):
    with listen(tmp_path, "--replay", clip, "--no-keep-audio") as run:
        assert run.wait() == 0
    (line,) = run.lines["stdout"]
    assert error_rate(TURNS[0]["words"], line.partition("] en: ")[2]) < 0.15
    assert not list(tmp_path.rglob("audio.*"))
    assert list(tmp_path.rglob("refined.json"))


def test_a_terminal_gets_a_level_meter_beneath_the_captions(tmp_path, clip):
    ours, theirs = pty.openpty()
    line = [sys.executable, "-P", "-m", "switchscribe", "listen", *TINY, "-l", "en"]
    line += ["--data", tmp_path, "--replay", clip]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(line, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while part := os.read(ours, 4096):
                shown += part
    assert process.returncode == 0
    assert all(part in shown.decode() for part in ("━━━━━", " dB", "en: Good morning"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["listen", "--replay", "nothing.wav"], "nothing.wav"),
        (["listen", "--replay", SAMPLE, "--input", "1"], "only one"),
        (["listen", "--server", "127.0.0.1:1", "--no-keep-audio"], "up to serve"),
        (["serve", "--port", "0", "--cert", SAMPLE], "PEM"),
        (["meetings", "show", "../.."], "no meeting"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    done = command(*arguments, "--data", tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode and cause in line
