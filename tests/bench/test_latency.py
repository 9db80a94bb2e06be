import json

from support import TURNS, command, turn_audio, word, write_audio
from switchscribe.bench.latency import Reference, measure
from switchscribe.core.segments import Segment
from switchscribe.formats.native import segment_fields


def event(kind, *words):
    timed = tuple(word(end - 0.5, end, text) for text, end in words)
    return {"type": kind, "segment": segment_fields(Segment(0, 0, "en").with_words(timed))}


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
    assert found["counts"]["errors"] <= 1 and found["counts"]["tokens"] == 14


def test_a_partial_has_changed_if_what_follows_does_not_begin_with_its_words(tmp_path):
    (tmp_path / "a.json").write_text('[{"start_time": 0, "end_time": 3, "words": "we see it"}]')
    arrivals = [
        (1, event("partial", ("We", 1))),
        (2, event("partial", ("we", 1), ("sea", 2), ("eat", 3))),
        (3, event("final", ("We", 1))),
        (3, event("partial", ("see", 2), ("it", 3))),
        (4, event("final", ("see", 2), ("it.", 3))),
    ]
    found = measure(Reference.beside(tmp_path / "a.wav"), arrivals)
    assert (found.revising.rate, found.erased.rate) == (1 / 3, 2 / 3)
