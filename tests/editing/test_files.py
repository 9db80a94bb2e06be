"""Edits and erasures on disk: in the results of `transcribe`, and in a meeting's folder."""

import json
import shutil
import stat
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest

from support import SAMPLE, command, stored_meeting, write_audio
from switchscribe.core.audio import to_samples
from switchscribe.core.errors import BusyError, ConflictError, InputError, UsageError
from switchscribe.core.segments import Span
from switchscribe.devices.opening import read_samples
from switchscribe.editing.actions import Text
from switchscribe.editing.draft import Draft
from switchscribe.editing.saved import SavedRecord, SavedShelf
from switchscribe.formats import WRITERS, render
from switchscribe.formats.native import segment_fields, translation_fields
from switchscribe.meetings.folder import now
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.records import MeetingRecord, transcript_of
from transcripts import TALK, heard_again, saved

SECRET = TALK.segments[1].words[3]
STRETCH = Span(SECRET.start_sample - 600, SECRET.end_sample + 600)
NOISE = np.random.default_rng(0).normal(0, 0.1, to_samples(TALK.duration)).astype(np.float32)


def swap(draft, turn, old, new):
    own = draft.sheet.turns[turn]
    action = Text(action="text", turns={own.key: own.whole.text.replace(old, new)})
    return draft.edit(lambda sheet: action.steps(sheet, draft.as_seen))


def content(path):
    return ZipFile(path).read("word/document.xml") if path.suffix == ".docx" else path.read_bytes()


def holding(folder, *texts):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.name for path in files if any(text.encode() in content(path) for text in texts)}


def test_edits_reach_every_export_but_one_that_was_changed_by_hand(tmp_path):
    record = SavedRecord(saved(tmp_path, formats=WRITERS))
    (tmp_path / "talk.md").write_text("my own notes")
    (tmp_path / "talk.txt").chmod(0o600)
    swap(Draft(record), 0, "maier", "mayor")
    assert record.publish() == ["talk.md"]
    assert holding(tmp_path, "maier") == {"machine.json", "edits.jsonl"}
    assert len(holding(tmp_path, "mayor")) == len(WRITERS) - len(["md", "rttm"]) + 1
    assert (tmp_path / "talk.md").read_text() == "my own notes"
    assert stat.S_IMODE((tmp_path / "talk.txt").stat().st_mode) == 0o600


def test_an_edit_outlasts_a_real_rerun_and_the_recording_is_found_after_a_move(tmp_path):
    (home := tmp_path / "home").mkdir()
    shutil.copy(SAMPLE, home)
    line = "transcribe", home / SAMPLE.name, "-l", "en", "--speakers", "off", "-o", home / "out"
    assert command(*line, "-m", "tiny", "-f", "json,txt").returncode == 0
    swap(Draft(SavedRecord(home / "out/meeting.json")), 0, "morning", "evening")
    assert command(*line, "-m", "small", "-f", "docx", "--overwrite").returncode == 0
    assert holding(home, "evening") == {
        "edits.jsonl",
        "meeting.json",
        "meeting.txt",
        "meeting.docx",
    }
    assert json.loads((home / "out/meeting.json").read_bytes())["model"] == "small"
    (record,) = SavedShelf(home.rename(tmp_path / "moved")).records()
    assert Draft(record).audio.resolve() == tmp_path / "moved" / SAMPLE.name


def check_erased(folder, audio, transcript):
    assert not holding(folder, "Zitrone", "Limone", "Orange", "lemon")
    assert [turn.text for turn in transcript.by_turn()[1:3]] == [
        "Das Kennwort ist",
        "Mehr sage ich nicht.",
    ]
    assert [gap.reason for gap in transcript.gaps] == ["erased"]
    silent = np.flatnonzero(np.abs(read_samples(audio) - NOISE) > 1e-3)
    assert (silent[0], silent[-1]) == pytest.approx(
        (STRETCH.start_sample, STRETCH.end_sample), abs=16
    )
    assert not read_samples(audio)[STRETCH.start_sample : STRETCH.end_sample].any()


def edit_and_erase(draft):
    draft.undo(swap(draft, 1, "Zitrone", "Orange"))
    swap(draft, 1, "Passwort ist Zitrone", "Kennwort ist Limone")
    draft.check(True, draft.view()["revision"])
    assert draft.erase(STRETCH) == []
    with pytest.raises(UsageError, match="cannot be undone"):
        draft.undo(draft.record.corrections.edits()[-1]["seq"])
    draft.check(False, "")


def test_an_erasure_leaves_nothing_in_any_file_even_after_a_rerun_from_a_copy(tmp_path):
    record = SavedRecord(saved(tmp_path, formats=WRITERS))
    audio = write_audio(tmp_path / "talk.wav", NOISE)
    edit_and_erase(Draft(record))
    check_erased(tmp_path, audio, record.corrected())
    record.renew(heard_again(TALK, 0), ["json"], overwrite=True)
    check_erased(tmp_path, audio, record.corrected())


def test_an_erasure_leaves_nothing_in_a_meetings_folder(tmp_path):
    folder = stored_meeting(tmp_path, ended=now(), duration=TALK.duration)
    write_audio(folder.audio, NOISE, "flac")
    for path in (folder.events, folder.path / "refining-0.jsonl"):
        journal = Journal(path)
        journal.append([{"type": "final", "segment": segment_fields(s)} for s in TALK.segments])
        journal.append([{"type": "translation", **translation_fields(TALK.translations[0])}])
        journal.close()
    folder.refined.write_text(render(heard_again(TALK, 3), "json"))
    draft = Draft(MeetingRecord(folder))
    with folder.claimed(), pytest.raises(BusyError):
        draft.erase(STRETCH)
    edit_and_erase(draft)
    for live in (False, True):
        check_erased(tmp_path, folder.audio, transcript_of(folder, live))
    assert journal.event(3)["segment"]["text"].startswith("Thank you")  # from the place it held


def test_nothing_is_erased_from_a_recording_that_is_not_the_transcripts(tmp_path):
    record = SavedRecord(saved(tmp_path, replace(TALK, recording="other.wav")))
    before = write_audio(tmp_path / "other.wav", np.tile(NOISE, 2)).read_bytes()
    with pytest.raises(InputError, match="nothing was erased"):
        Draft(record).erase(STRETCH)
    assert (tmp_path / "other.wav").read_bytes() == before
    assert "Zitrone" in record.corrected().text
    assert not list(tmp_path.glob(".*.tmp"))


def test_an_editor_in_another_process_cannot_bring_erased_words_back(tmp_path):
    one, other = (Draft(SavedRecord(saved(tmp_path, formats=("json", "txt", "csv")))) for _ in "12")
    seen = other.sheet.turns[1]
    with pytest.raises(UsageError, match="must lie in the recording"):
        one.erase(STRETCH.moved(10**9))
    one.erase(STRETCH)
    stale = Text(action="text", turns={seen.key: seen.whole.text.replace("ist", "war")})
    with pytest.raises(ConflictError):
        other.edit(lambda sheet: stale.steps(sheet, other.as_seen))
    assert not holding(tmp_path, "Zitrone")
    assert {"talk.txt", "talk.csv"} < holding(tmp_path, "erased")
