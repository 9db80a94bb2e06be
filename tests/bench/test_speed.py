import json
import os

import pytest

from support import SAMPLE, command

TINY = "-m", "tiny", "--language-model", "tiny", "--device", "cpu"


def test_all_sides_run_in_turn_and_get_their_errors():
    pytest.importorskip("faster_whisper")
    peers = ["faster-whisper", "transformers"]
    done = command("speed", SAMPLE, *TINY, "-l", "en,de", "--rounds", 1, "--peers", ",".join(peers))
    assert done.returncode == 0, done.stderr
    _, *rows, first, second = done.stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["switchscribe", *peers]
    ours, *theirs = (float(row.split()[-1].rstrip("%")) for row in rows)
    assert ours < min(theirs)
    assert first.endswith("as fast as faster-whisper") and second.endswith("as transformers")


def test_random_weights_need_no_network_and_the_order_alternates(tmp_path):
    pytest.importorskip("transformers")
    bare = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "SWITCHSCRIBE_CACHE": str(tmp_path)}
    options = "--live", 2, "--tokens", 5, "--rounds", 2, "--peers", "transformers", "--json"
    done = command("speed", "--random", *TINY, *options, env=os.environ | bare)
    assert done.returncode == 0, done.stderr
    runs = json.loads(done.stdout)
    assert [own["runner"][0] for own in runs] == list("stts")
    assert {own["audio_seconds"] for own in runs} == {20}
    assert not list(tmp_path.rglob("*.safetensors"))


def test_live_load_counts_every_meetings_words():
    done = command("speed", SAMPLE, *TINY, "-l", "en,de", "--live", 2, "--json")
    assert done.returncode == 0, done.stderr
    lags = json.loads(done.stdout)["turn_end"]
    assert len(lags) > 6
    assert min(lags) > 0
