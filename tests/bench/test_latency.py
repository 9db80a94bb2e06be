import json

import pytest

from support import TURNS, command, turn_audio, write_audio
from switchscribe.bench.latency import Reference, measure


def event(kind, *words):
    timed = [{"text": text, "end": end} for text, end in words]
    text = " ".join(text for text, _ in words)
    return {"type": kind, "segment": {"start": words[0][1], "text": text, "words": timed}}


def test_words_are_timed_from_their_end_in_the_reference(tmp_path):
    (tmp_path / "a.json").write_text('[{"start_time": 0, "end_time": 9, "words": "no no way"}]')
    said = [("no", 1), ("no", 8), ("way", 9)]
    timed = [{"word": text, "start": end - 1, "end": end} for text, end in said]
    (tmp_path / "a.words.json").write_text(json.dumps(timed))
    arrivals = [
        (1.5, event("partial", ("No", 1))),
        (2.0, event("final", ("No,", 1))),
        (10.5, event("final", ("no", 8), ("weigh", 9))),
    ]
    found = measure(Reference.beside(tmp_path / "a.wav"), arrivals)
    assert (found.first_shown, found.final, found.turn_end) == ([0.5, 2.5], [1.0, 2.5], [1.5])
    assert found.counts.errors == 1


def test_the_command_replays_a_recording(tmp_path, sample):
    clip = write_audio(tmp_path / "a.wav", turn_audio(sample, 0))
    (tmp_path / "a.json").write_text(json.dumps([TURNS[0] | {"start_time": 0, "end_time": 4.5}]))
    done = command("latency", clip, "-m", "tiny", "-l", "en", "--json")
    found = json.loads(done.stdout)
    assert len(found["turn_end"]) == 1 and found["turn_end"][0] > 0
    assert found["counts"] == pytest.approx({"errors": 0, "tokens": 14}, abs=1)
