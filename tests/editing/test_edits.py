"""What each edit does, and that it carries over to another transcript of the same audio."""

import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.core.errors import ConflictError, UsageError
from switchscribe.editing import actions
from switchscribe.editing.draft import Draft
from switchscribe.editing.saved import SavedRecord
from switchscribe.editing.sheet import Sheet
from switchscribe.editing.steps import applied
from switchscribe.formats import render
from switchscribe.formats.native import read_json
from transcripts import TALK, heard_again, made_of, saved

KINDS = {
    "text": actions.Text,
    "split": actions.Split,
    "merge": actions.Merge,
    "speaker": actions.Speaker,
    "rename": actions.Rename,
    "translation": actions.Retranslate,
}


class Editor:
    def __init__(self, folder, transcript=TALK):
        self.record = SavedRecord(saved(folder, transcript))
        self.draft = Draft(self.record)

    def key(self, turn):
        return self.draft.sheet.turns[turn].key

    def do(self, action, **fields):
        asked = KINDS[action](action=action, **fields)
        return self.draft.edit(lambda sheet: asked.steps(sheet, self.draft.as_seen))

    def swap(self, turn, old, new, key=None):
        key = key or self.key(turn)
        return self.do("text", turns={key: self.draft.as_seen(key).whole.text.replace(old, new)})

    def rerun(self, transcript):
        return self.record.renew(transcript, ["json"], overwrite=True)

    @property
    def lines(self):
        return [f"{t.speaker}: {t.text}" for t in self.record.corrected().by_turn()]


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


def typed(transcript, turn, text):
    sheet = Sheet.of(transcript)
    action = actions.Text(action="text", turns={sheet.turns[turn].key: text})
    return applied(sheet, list(action.steps(sheet, lambda _: sheet.turns[turn])))


PIECES = st.sampled_from(
    [
        "the",
        "the",
        "budget",
        "Good",
        "x",
        ",",
        ".",
        " ",
        " ",
        "\n",
        "我",
        "们",
        "。",
        "صباح",
        "“",
        "3.5",
    ]
)


@given(
    st.integers(0, 4),
    st.lists(st.lists(PIECES, max_size=6).map("".join), min_size=1, max_size=4),
    st.randoms(),
)
def test_a_turn_reads_as_it_was_typed_and_its_times_stay_in_order(turn, insertions, chance):
    transcript = TALK
    for insertion in insertions:
        before = transcript.by_turn()
        start = chance.randint(1, len(old := before[turn].text))
        text = old[:start] + insertion + old[start + chance.randint(0, 9) :]
        stored = render(typed(transcript, turn, text).transcript, "json")
        after = (transcript := read_json(stored.encode(), "talk")).by_turn()
        assert after[turn].text == " ".join(text.split())
        assert [own.text for own in after[:turn] + after[turn + 1 :]] == [
            own.text for own in before[:turn] + before[turn + 1 :]
        ]
        starts = [word.start for word in after[turn].words]
        assert starts == sorted(starts)
        assert before[turn].start <= starts[0] <= after[turn].end <= before[turn].end


def test_other_words_keep_their_times_and_a_new_one_takes_that_of_the_old():
    old = TALK.segments[0].words
    new = (
        typed(TALK, 0, "Good morning, everyone. We ask the Lord Mayor about the new budget.")
        .turns[0]
        .whole.words
    )
    assert [word for word in new if word.probability < 1] == [
        word for word in old if word.text != "maier"
    ]
    lord, mayor, inserted = (word for word in new if word.probability == 1)
    assert (lord.start, lord.end, mayor.end) == (old[6].start, mayor.start, old[6].end)
    assert (inserted.start, inserted.end) == (old[8].end, old[9].start)
    chinese = typed(TALK, 3, "我们后天再讨论 budget 的问题。").turns[3].whole.words
    assert [(w.start, w.end) for w in chinese] == [(w.start, w.end) for w in TALK.segments[3].words]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"maier": "Meyer"},
        {"maier": "mayor", "ask": "asked"},
        {"maier": ""},
        {"maier": "xyz", "settled": ""},
    ],
)
def test_corrections_carry_over_to_other_words_at_other_times(editor, seed, changes):
    editor.swap(0, "maier", "mayor")
    editor.swap(1, "sage ich", "sage ich heute")
    editor.swap(2, " settled", "")
    editor.swap(3, "明", "后")
    expected = [line.replace("ask ", changes.get("ask", "ask") + " ") for line in editor.lines]
    editor.rerun(heard_again(TALK, seed, changes))
    assert editor.lines == expected
    assert "the mayor about" in expected[0]


def test_words_that_only_the_new_run_found_stay_beside_a_correction(tmp_path):
    editor = Editor(tmp_path, heard_again(TALK, 0, {"about": "", "ask": ""}))
    editor.swap(0, "maier", "mayor")
    editor.rerun(TALK)
    assert editor.lines[0].endswith("We ask the mayor about the budget.")


def test_turns_and_speakers_carry_over_to_a_run_that_numbers_them_otherwise(editor):
    editor.do("split", turn=editor.key(0), word=3)
    editor.do("speaker", turn=editor.key(1), speaker="S3")
    editor.do("rename", speaker="S2", name="The  treasurer")
    editor.do("merge", turn=editor.key(3))
    assert [line.partition(":")[0] for line in editor.lines] == [
        "S1",
        "S3",
        "The treasurer",
        "S3",
        "The treasurer",
    ]
    assert editor.lines[2].endswith("nicht. Thank you. The budget is settled then.")
    floor = [own.speaker for own in editor.record.corrected().turns]
    assert floor == ["S1", "S3", "The treasurer", "The treasurer", "S3", "The treasurer"]
    expected = [
        line.replace("S1", "S0").replace("S3", "S1").replace("S0", "S2") for line in editor.lines
    ]
    editor.rerun(heard_again(TALK, 1, speakers={"S1": "S2", "S2": "S3", "S3": "S1"}))
    assert editor.lines == expected


def test_a_name_stays_on_its_words_when_a_new_run_takes_two_people_for_one(editor):
    editor.do("rename", speaker="S3", name="Guest")
    editor.rerun(heard_again(TALK, 2, speakers={"S3": "S1"}))
    assert [line.partition(":")[0] for line in editor.lines] == ["S1", "S2", "S1", "Guest", "S2"]


def test_a_transcript_without_labels_can_be_given_speakers(tmp_path):
    editor = Editor(
        tmp_path, made_of((None, "en", "One two."), (None, "en", "Three."), (None, "en", "Four."))
    )
    editor.do("speaker", turn=editor.key(0), speaker="Guest")
    editor.do("merge", turn=editor.key(2))
    assert editor.lines == ["Guest: One two.", "None: Three. Four."]
    with pytest.raises(UsageError, match="choose another"):
        editor.do("speaker", turn=editor.key(0), speaker="S7")


def test_undo_takes_out_one_edit_and_leaves_later_ones(editor):
    first = editor.swap(0, "maier", "mayor")
    editor.swap(0, "budget", "plan")
    undone = editor.draft.undo(first)
    assert editor.lines[0].endswith("the maier about the plan.")
    editor.draft.undo(undone)
    assert editor.draft.sheet.turns[0].whole.text.endswith("the mayor about the plan.")
    assert editor.swap(0, "absent", "x") is None


def test_two_people_in_one_turn_are_merged_unless_they_change_the_same_words(editor):
    seen = editor.key(0)
    editor.swap(0, "maier", "mayor", seen)
    editor.swap(0, "Good", "Fine", seen)
    assert editor.lines[0] == "S1: Fine morning, everyone. We ask the mayor about the budget."
    for stale in (
        lambda: editor.swap(0, "maier", "major", seen),
        lambda: editor.do("split", turn=seen, word=2),
        lambda: editor.do("rename", speaker="S9", name="Guest"),
        lambda: editor.do("translation", start=TALK.translations[0].start, was="old", text="new"),
        lambda: editor.draft.check(True, "an older revision"),
    ):
        with pytest.raises(ConflictError):
            stale()
    assert len(editor.record.corrections.edits()) == 2


def test_a_view_brings_only_the_turns_that_changed_also_in_another_process(editor):
    other = Draft(SavedRecord(editor.record.path))
    first = other.view()
    assert "turns" not in other.view(first["revision"])
    editor.swap(2, "settled", "fixed")
    second = other.view(first["revision"])
    assert (len(first["turns"]), list(second["turns"])) == (5, [second["order"][2]])


def test_what_is_checked_stays_through_a_rerun_until_it_is_unchecked(editor):
    editor.swap(0, "maier", "mayor")
    editor.draft.check(True, editor.draft.view()["revision"])
    checked = editor.lines
    (note,) = editor.rerun(heard_again(TALK, 0, {"Good": "Could"}))
    assert (editor.lines, "checked" in note) == (checked, True)
    editor.draft.check(False, "")
    assert editor.lines[0] == checked[0].replace("Good", "Could")


def test_edits_to_another_recording_of_that_name_are_set_aside(editor, tmp_path):
    editor.swap(0, "maier", "mayor")
    (note,) = editor.rerun(replace(TALK, duration=500))
    (aside,) = tmp_path.glob("*.edits")
    assert (aside.name in note, "maier" in editor.lines[0]) == (True, True)
    assert "mayor" in (aside / "edits.jsonl").read_text()


def test_a_torn_last_edit_is_dropped_and_the_next_is_whole(editor):
    editor.swap(0, "maier", "mayor")
    with editor.record.corrections.log.open("ab") as log:
        log.write(b'{"version": 1, "steps": [' + b" " * 2000)
    assert editor.swap(0, "Good", "Fine") == 2
    assert editor.lines[0].startswith("S1: Fine morning, everyone. We ask the mayor")


def test_added_words_get_times_of_their_own(editor):
    editor.swap(2, "then.", "then. no thanks")
    editor.swap(2, "no thanks", "thanks no thanks thanks")
    assert editor.lines[2].endswith("then. thanks no thanks thanks")
    words = editor.record.corrected().by_turn()[2].words
    assert all(word.length for word in words)
    assert all(one.end <= other.start for one, other in pairwise(words))


def test_an_export_that_is_saved_again_elsewhere_does_not_get_its_edits_twice(editor):
    first = editor.swap(0, "the budget", "the big new budget")
    editor.draft.publish()
    editor.record.path.write_text(editor.record.path.read_text() + "\n")
    editor.swap(0, "Good", "Fine")
    expected = editor.lines
    assert expected[0] == "S1: Fine morning, everyone. We ask the maier about the big new budget."
    with pytest.raises(UsageError, match="cannot be undone"):
        editor.draft.undo(first)
    editor.rerun(heard_again(TALK, 0))
    assert editor.lines == expected


def test_a_corrected_translation_shows_when_a_new_run_joins_its_sentence_to_another(tmp_path):
    (whole, *_), words = TALK.translations, TALK.segments[1].words
    part = replace(whole, start_sample=words[5].start_sample, text="Wrong.")
    editor = Editor(tmp_path, replace(TALK, translations=(part,)))
    editor.do("translation", start=part.start, was="Wrong.", text="Right.")
    editor.rerun(TALK)
    assert (
        re.findall("en: (.*lemon|Right)", render(editor.record.corrected(), "txt"))[-1] == "Right"
    )


def test_a_rerun_mends_a_damaged_export_and_keeps_its_edits(editor):
    editor.swap(0, "maier", "mayor")
    editor.record.path.write_text("{")
    editor.rerun(TALK)
    assert "mayor" in editor.record.path.read_text()


def test_typed_words_get_their_own_language_and_leave_the_turn_whole(tmp_path):
    editor = Editor(tmp_path)
    editor.swap(3, "明天", "tomorrow")
    editor.swap(3, "tomorrow再", "tomorrow会")
    assert len(editor.draft.sheet.turns) == len(TALK.segments)
    turn = editor.draft.sheet.turns[3].whole
    languages = {word.text: word.language for word in turn.words}
    assert (turn.language, languages["tomorrow"], languages["会"]) == ("zh", "en", "zh")


def test_typing_in_a_joined_turn_keeps_each_part_s_language(tmp_path):
    editor = Editor(tmp_path, made_of(("S1", "en", "Good morning."), ("S1", "de", "Ich sehe es.")))
    editor.do("merge", turn=editor.key(1))
    editor.swap(0, "sehe es", "habe Plan")
    (turn,) = editor.draft.sheet.turns
    assert [own.language for own in turn.segments] == ["en", "de"]
    assert {word.language for word in turn.segments[1].words} == {"de"}
