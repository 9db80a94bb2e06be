"""The settings file, and `models`."""

import json
import os

import pytest

from serving import free_port
from support import SAMPLE, command, turn_audio, write_audio


def test_the_file_gives_defaults_and_flags_override_them(sample, tmp_path):
    audio = write_audio(tmp_path / "a.wav", turn_audio(sample, 0))
    (home := tmp_path / "config/switchscribe").mkdir(parents=True)
    (home / "terms.txt").write_text("Next YEAR\n")
    (home / "settings.toml").write_text(
        'languages = ["English"]\r\nspeakers = "off"\r\nterms = "terms.txt"\r\ninput = 7\r\n'
        '[routes]\r\nen = "tiny"\r\n[transcribe]\r\nformat = "json"\r\n',
        "utf-8-sig",
    )
    (tmp_path / "settings.toml").write_text("this one is a stranger's")
    usual = os.environ | {"XDG_CONFIG_HOME": str(home.parent), "SWITCHSCRIBE_SETTINGS": ""}
    run = command("transcribe", audio, env=usual, cwd=tmp_path)
    transcript = json.loads(run.stdout)
    assert (transcript["model"], "Next YEAR" in transcript["segments"][0]["text"]) == (
        "en=tiny",
        True,
    )
    assert "settings: " in run.stderr

    run = command("transcribe", audio, "-f", "txt", "-m", "tiny", "--decoding", "plain", env=usual)
    assert ("model: tiny " in run.stderr, "next year" in run.stdout) == (True, True)
    run = command("listen", "--replay", audio, "--events", "--data", tmp_path, env=usual)
    assert "YEAR" in run.stdout, run.stderr


def test_a_key_gives_way_to_a_flag_and_pull_heeds_every_table(sample, tmp_path):
    audio = write_audio(tmp_path / "a.wav", turn_audio(sample, 2))
    (path := tmp_path / "room.toml").write_text(
        'speakers = "off"\nlanguages = "en"\nmodel = "tiny"\nlanguage-model = "tiny"\n'
        '[listen]\nserver = "ws://127.0.0.1:1"\nterms = "gone.txt"\n[serve]\nmodel = "small"\n'
    )
    options = "--settings", path, "--data", tmp_path, "--events", "-m", "tiny", "--terms", ""
    assert "know" in command("listen", "--replay", audio, *options).stdout
    assert "\nsmall: " in command("models", "pull", "--settings", path).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('langauges = "en"', "langauges is no setting; did you mean languages?"),
        ("[serve]\nprot = 1", "serve.prot is no setting; did you mean port?"),
        ('[route]\nzh = "sensevoice"', "did you mean routes?"),
        ('[routes]\nzh = "small"\nmodel = "tiny"', "move that line above [routes]"),
        ('token = "x"', "set SWITCHSCRIBE_TOKEN"),
        ("overwrite = true", "on the command line"),
        ('verbatim = "yes"', "must be true or false"),
        ("model = small", "line 1"),
    ],
)
def test_a_fault_in_the_file_is_one_line_with_the_cure(tmp_path, text, cause):
    (path := tmp_path / "room.toml").write_text(text)
    run = command("transcribe", SAMPLE, "--settings", path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert cause in run.stderr
    assert "room.toml" in run.stderr


def test_what_was_pulled_runs_with_no_network_and_is_listed(sample, speaker_model, tmp_path):
    pytest.importorskip("transformers")
    options = "-l", "en,de", "-m", "en=facebook/wav2vec2-base-960h", "-m", "tiny"
    options += "--language-model", "tiny", "--speaker-model", speaker_model
    assert "nothing needs the network" in command("models", "pull", *options).stderr

    # Any use of the network would end the process.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') "
        "and os._exit(9))\n"
    )
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    away = os.environ | {"PYTHONPATH": paths, "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    audio = write_audio(tmp_path / "a.wav", turn_audio(sample, 0))
    assert "S1" in command("transcribe", audio, *options, env=away).stdout
    listed = command("models", "list", *options[2:6], env=away).stdout
    rows = {line.split()[0]: line.split() for line in listed.splitlines()}
    assert rows["tiny"][3] == rows["facebook/wav2vec2-base-960h"][3] == "MB"
    assert rows["medium.en"][2] == "no"
    assert command("models", "pull", "medium.en", env=away).returncode == 9
