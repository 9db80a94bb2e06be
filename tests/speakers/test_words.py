"""From turns to the speakers of words, in a transcript and in a journal."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import word
from switchscribe.core.errors import UsageError
from switchscribe.core.segments import Segment
from switchscribe.formats import render
from switchscribe.formats.native import read_json, segment_fields
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.ledger import Ledger
from switchscribe.meetings.records import journalled
from switchscribe.speakers.floor import Floor, joined_turns
from switchscribe.speakers.record import with_speakers
from switchscribe.transcript import Transcript
from voices import read_rttm, turn


def said(text, start=0.0, **fields):
    """A word every half second."""
    words = [word(start + n / 2, start + n / 2 + 0.45, own) for n, own in enumerate(text.split())]
    return Segment(words[0].start_sample, words[-1].end_sample, "en", words=tuple(words), **fields)


def parts(segment, *turns):
    return [(part.speaker, part.text) for part in Floor(turns).split(segment)]


def transcript(*segments):
    return Transcript("my talk", "tiny", 60.0, segments)


def test_a_segment_is_broken_where_the_speaker_changes():
    found = parts(said("Is it done? Yes it is."), turn(0, 1.5, "A"), turn(1.5, 3, "B"))
    assert found == [("A", "Is it done?"), ("B", "Yes it is.")]


def test_a_change_that_is_a_little_off_moves_to_the_sentences_end():
    found = parts(said("Is it done? Yes it is."), turn(0, 1.85, "A"), turn(1.85, 3, "B"))
    assert found == [("A", "Is it done?"), ("B", "Yes it is.")]


def test_an_interjection_takes_no_word_out_of_a_sentence():
    found = parts(said("we could just do it now"), turn(0, 3, "A"), turn(0.9, 1.6, "B"))
    assert found == [("A", "we could just do it now")]


def test_a_reply_in_a_short_pause_is_not_swallowed_by_the_turn_around_it():
    turns = joined_turns(
        [turn(0, 1, "A"), turn(1.05, 1.5, "B"), turn(1.5, 2, "A"), turn(2.9, 4, "A")]
    )
    assert turns == (turn(0, 1, "A"), turn(1.05, 1.5, "B"), turn(1.5, 4, "A"))
    assert [who for who, _ in parts(said("Like this. Yes. And then"), *turns)] == ["A", "B", "A"]


def test_a_word_outside_all_turns_goes_to_the_nearest():
    assert parts(said("Right.", 40), turn(0, 3, "A"), turn(50, 53, "B")) == [("B", "Right.")]
    assert parts(said("Right.")) == [("S1", "Right.")]


def test_unclear_speech_is_divided_among_its_speakers():
    unclear = Segment(0, 1, "en", words=(word(0, 9, "[unclear]"),))
    found = Floor([turn(0, 3, "A"), turn(3, 9, "B")]).split(unclear)
    assert [(own.speaker, own.start, own.end) for own in found] == [("A", 0, 3), ("B", 3, 9)]


def test_a_segment_that_is_one_persons_stays_whole():
    found = parts(said("Yes. It is done now.", voice="x"), turn(0, 0.5, "A"), turn(0.5, 3, "B"))
    assert found == [("B", "Yes. It is done now.")]


def test_labels_count_from_the_first_word_and_a_voice_without_words_is_left_out():
    turns = [turn(0, 1, "S4"), turn(1, 2, "Guest"), turn(2, 3, "S2"), turn(9, 12, "S1")]
    labelled = with_speakers(transcript(said("One two. Three four. Five six.")), turns)
    assert labelled.speakers == [own.speaker for own in labelled.turns] == ["S1", "Guest", "S2"]
    assert [(s.id, s.turn) for s in labelled.segments] == [(0, 0), (1, 1), (2, 2)]


def test_every_format_carries_speakers_as_text_and_rttm_keeps_overlap():
    name = "<b>Chair & co"
    turns = [turn(0, 1.2, name), turn(0.9, 2, "S1")]
    labelled = with_speakers(transcript(said("Hello there. Good morning.")), turns)
    assert render(labelled, "txt").splitlines()[1].endswith("] S1 en: Good morning.")
    assert "\n<v &lt;b&gt;Chair &amp; co>Hello there.\n" in render(labelled, "vtt")
    assert "\n<\u2060b>Chair & co: Hello there.\n" in render(labelled, "srt")
    assert f'"speaker": "{name}"' in render(labelled, "seglst")
    assert read_rttm(render(labelled, "rttm")) == [turn(0, 1.2, "<b>Chair_&_co"), turns[1]]
    assert render(labelled, "rttm").startswith("SPEAKER my_talk 1 0.000 1.200 <NA> <NA> ")
    stored = read_json(render(labelled, "json").encode(), "my talk")
    assert (stored.turns, stored.segments) == (labelled.turns, labelled.segments)


def test_rttm_without_labels_is_refused_unless_nothing_was_said():
    assert render(transcript(), "rttm") == ""
    with pytest.raises(UsageError, match="no speaker labels"):
        render(transcript(said("Hello.")), "rttm")


@given(st.lists(st.lists(st.sampled_from("ABC"), min_size=6, max_size=6), min_size=1, max_size=6))
def test_a_journals_revisions_add_up_to_the_latest_opinion(tmp_path_factory, opinions):
    cast, path = SimpleNamespace(turns=()), tmp_path_factory.mktemp("journal") / "events.jsonl"
    ledger = Ledger(cast, ())
    with closing(Journal(path)) as journal:
        for step, owners in enumerate(opinions):
            final = said("One two. Three four.", 2 * step, speaker="A")
            heard = enumerate(owners[: step + 1])
            cast.turns = joined_turns(turn(2 * n, 2 * n + 2, owner) for n, owner in heard)
            entry = {"type": "final", "segment": segment_fields(final)}
            journal.append([entry, *ledger.revise([final])])
        assert ledger.revise([]) == []
    record = journalled(path)
    assert record.turns == cast.turns
    assert [final.speaker for final in record.finals] == opinions[-1][: len(opinions)]
