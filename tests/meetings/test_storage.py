import asyncio
import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from support import stored_meeting, turn_audio
from switchscribe.core.errors import BusyError, InputError
from switchscribe.core.pcm import PcmFormat
from switchscribe.meetings import refining
from switchscribe.meetings.folder import Store, now
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.recording import compress
from switchscribe.meetings.records import transcript_of
from switchscribe.segmenters import horizons


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 20)), max_size=9), st.floats(0, 1))
def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_knows_what_they_cover(spans, share):
    with TemporaryDirectory() as folder:
        path = Path(folder, "events.jsonl")
        with closing(Journal(path)) as journal:
            journal.append([{"type": "ü", "covered": [a, a + n], "at": a} for a, n in spans])
        stored = path.read_bytes()
        path.write_bytes(kept := stored[: int(share * len(stored))])
        spans = spans[: kept.count(b"\n")]
        with closing(Journal(path)) as journal:
            journal.append([{"type": "done"}])
        assert [journal.event(seq + 1) for seq in range(journal.seq)] == [
            *({"type": "ü", "seq": seq, "at": a} for seq, (a, _) in enumerate(spans, 1)),
            {"type": "done", "seq": len(spans) + 1},
        ]
        free = [n for n in range(100) if not any(a <= n < a + size for a, size in spans)]
        hole = journal.first_hole(100)
        assert (hole and hole.start_sample) == (free[0] if free else None)
        assert not hole or set(range(hole.start_sample, hole.end_sample)) <= set(free)


def test_damage_inside_a_journal_is_reported_and_nothing_is_cut_off(tmp_path):
    (path := tmp_path / "events.jsonl").write_bytes(stored := b"{}\n\0\0\n{}\n")
    with pytest.raises(InputError, match="line 2"):
        Journal(path)
    assert path.read_bytes() == stored


@pytest.mark.parametrize(
    "format", [PcmFormat(8000, 1), PcmFormat(44_101, 6), PcmFormat(192_000, 8)]
)
def test_flac_holds_the_very_samples(tmp_path, format):
    frames = np.random.default_rng(0).integers(-(2**15), 2**15, (300_000, format.channels), "<i2")
    (tmp_path / "a.pcm").write_bytes(frames.tobytes() + b"\1")  # a frame torn by a crash
    compress(tmp_path / "a.pcm", format, tmp_path / "a.flac")
    read, rate = soundfile.read(tmp_path / "a.flac", dtype="int16", always_2d=True)
    assert rate == format.sample_rate
    assert (read == frames).all()


def test_retention_takes_only_what_ended_long_ago_and_is_not_in_use(tmp_path):
    long_ago = "2020-01-01T00:00:00+00:00"
    old, busy = stored_meeting(tmp_path, ended=long_ago), stored_meeting(tmp_path, ended=long_ago)
    kept = [busy, stored_meeting(tmp_path, ended=now()), stored_meeting(tmp_path, created=long_ago)]
    Store(tmp_path).expire(None)
    assert old.path.exists()
    with busy.claimed():
        Store(tmp_path).expire(30)
        with pytest.raises(BusyError):
            Store(tmp_path).open(busy.id).delete()
    assert sorted(Store(tmp_path).path.iterdir()) == sorted(folder.path for folder in kept)


def test_a_folder_of_a_later_version_is_refused(tmp_path):
    folder = stored_meeting(tmp_path)
    (folder.path / "meeting.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="later switchscribe"):
        Store(tmp_path).open(folder.id)


def test_a_meeting_that_has_not_ended_is_not_refined_and_keeps_its_audio(tmp_path, tiny):
    (folder := stored_meeting(tmp_path, keep_audio=False)).pcm.write_bytes(b"\1\1")
    with pytest.raises(BusyError):
        asyncio.run(refining.refine(folder, tiny))
    assert folder.pcm.exists() and not folder.refined.exists()


def test_refining_goes_on_where_it_stopped_and_only_then_removes_the_audio(
    tmp_path, tiny, sample, monkeypatch
):
    monkeypatch.setattr(horizons, "HORIZON", 40 * 16_000)
    monkeypatch.setattr(horizons, "LOOKAHEAD", 0)
    audio = np.tile(np.pad(turn_audio(sample, 0), (0, 48_000)), 12)
    folder = stored_meeting(tmp_path, ended=now(), frames=len(audio), keep_audio=False)
    soundfile.write(folder.audio, audio, 16_000)
    done = []

    def interrupt(seconds):
        done.append(seconds)
        if sum(done) > 50:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        asyncio.run(refining.refine(folder, tiny, interrupt))
    assert folder.audio.exists() and folder.state == "ended"
    (draft,) = folder.path.glob("refining-*")
    draft.write_text(draft.read_text().replace("morning", "evening", 2))

    asyncio.run(refining.refine(folder, tiny))
    refined = transcript_of(folder)
    assert (refined.text.count("evening"), refined.text.count("morning")) == (1, 11)
    assert refined.duration == round(len(audio) / 16_000, 3)
    assert {path.name for path in folder.path.glob("[!.]*")} == {"meeting.json", "refined.json"}
