"""The editor, in Chromium."""

import re
import signal
from dataclasses import replace

import docx
import numpy as np
import pytest

from browsing import PHONE, check_accessible, expect, press, retype, word_on
from serving import TINY, Editing, eventually
from support import command, write_audio
from switchscribe.core.audio import to_samples
from switchscribe.devices.opening import read_samples
from transcripts import HOSTILE, TALK, lasting, made_of, saved

AUDIO = "document.querySelector('audio')"


@pytest.fixture
def editor(tmp_path, sample):
    saved(tmp_path, formats=("json", "txt"))
    saved(tmp_path / "later", made_of(("S1", "en", "The Budget grew. Budgets do."), name="next"))
    write_audio(tmp_path / "talk.flac", sample[: to_samples(TALK.duration)], "flac")
    with Editing(tmp_path) as running:
        yield running
        assert "Traceback" not in running.messages


def open_talk(visit, editor, title="talk", **options):
    page = visit(editor.page, **options)
    page.get_by_role("link", name=title).click()
    expect(page.locator(".turn").first).to_be_focused()
    return page


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def test_a_correction_survives_a_reload_and_a_refinement_and_is_in_the_docx(
    visit, tmp_path, sample
):
    clip = write_audio(tmp_path / "a.wav", sample[:80_000])
    assert (
        command(
            "listen", "--replay", clip, "-l", "en", *TINY, "--data", tmp_path, "--title", "Plan"
        ).returncode
        == 0
    )
    with Editing("--data", tmp_path) as editor:
        page = open_talk(visit, editor, "Plan")
        expect(page.locator(".remarks")).to_contain_text("live transcript")
        retype(page, "plan", "Zeitplan")
        keys(page, "Enter")
        expect(word_on(page, "Zeitplan")).to_be_visible()
        page.reload()
        expect(word_on(page, "Zeitplan")).to_be_visible()
        assert (
            command("meetings", "refine", "latest", "-m", "small", "--data", tmp_path).returncode
            == 0
        )
        expect(page.locator(".remarks")).to_be_empty()
        expect(page.locator(".turns")).to_contain_text("about the Zeitplan for next year")
        press(page, "Export")
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.suggested_filename == "Plan.docx"
        text = " ".join(own.text for own in docx.Document(str(download.value.path())).paragraphs)
        assert "about the Zeitplan for next year" in text
    assert "Zeitplan" not in next(tmp_path.rglob("refined.json")).read_text()


def test_it_all_works_by_keyboard(visit, editor, tmp_path):
    page = open_talk(visit, editor)
    turns, speakers = page.locator(".turn"), page.locator(".speaker")
    keys(page, "n")
    expect(page.locator(".cursor")).to_have_text("maier")
    keys(page, "s", "l")
    start, end = TALK.segments[0].words[3].start, TALK.segments[0].end
    times = page.evaluate(f"""async () => {{
        const times = [];
        while (times.push({AUDIO}.currentTime) < 55) await new Promise((r) => setTimeout(r, 100));
        return times;
    }}""")
    assert (start - 0.2 < min(times), max(times) < end + 0.4, min(np.diff(times)) < -1) == (
        True,
    ) * 3
    assert page.evaluate(f"{AUDIO}.playbackRate") == 0.75
    keys(page, "l", "Enter")
    page.keyboard.type("mayor")
    keys(page, "Enter")
    expect(page.locator(".cursor")).to_have_text("mayor")
    keys(page, "ArrowLeft", "ArrowLeft", "ArrowLeft", "b")
    expect(turns).to_have_count(6)
    keys(page, "p")
    page.keyboard.type("Guest\n")
    expect(speakers.nth(1)).to_have_text("Guest")
    expect(page.get_by_role("dialog")).to_have_count(0)  # until then, keys go to it
    keys(page, "ArrowDown", "r")
    page.keyboard.type("Treasurer\n")
    expect(speakers).to_have_text(["S1", "Guest", "Treasurer", "S1", "S3", "Treasurer"])
    expect(page.get_by_role("dialog")).to_have_count(0)
    keys(page, "ArrowDown", "j")
    expect(turns).to_have_count(5)
    keys(page, "Control+z")
    expect(turns).to_have_count(6)
    keys(page, "Control+Shift+Z")
    expect(turns).to_have_count(5)
    keys(page, "ArrowUp", "g")
    page.get_by_role("combobox").select_option("nl")
    keys(page, "Tab", "Space", "Enter")
    expect(turns.nth(1)).to_contain_text("Dutch")
    editor.process.send_signal(signal.SIGINT)
    assert editor.wait() == 0
    assert "Guest nl: We ask the mayor about" in (tmp_path / "talk.txt").read_text()


def test_two_people_at_once_lose_nothing(visit, editor):
    one, other = open_talk(visit, editor), open_talk(visit, editor)
    for mine, theirs in [
        (("maier", "mayor"), ("Good", "Fine")),
        (("mayor", "mine"), ("mayor", "theirs")),
    ]:
        retype(one, *mine)
        retype(other, *theirs)
        keys(other, "Enter")
        expect(word_on(other, theirs[1])).to_be_visible()
        keys(one, "Enter")
        if mine[1] == "mayor":
            for page in (one, other):
                expect(page.locator(".turn").first).to_contain_text(
                    "Fine morning, everyone. We ask the mayor"
                )
    expect(one.locator(".typing blockquote")).to_contain_text("ask the theirs about")
    expect(one.locator("textarea")).to_have_value(re.compile("ask the mine about"))
    press(one, "Save mine instead")
    expect(word_on(other, "mine")).to_be_visible()


def test_what_is_typed_while_the_server_is_away_is_kept_and_saved_later(visit, editor):
    page = open_talk(visit, editor)
    retype(page, "Zitrone.", "Orange.")
    page.get_by_label("Translation", exact=True).last.fill("The password is orange.")
    page.context.set_offline(True)
    keys(page, "Enter")
    expect(page.locator(".typing")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(word_on(page, "Orange.")).to_be_visible()
    expect(page.locator(".translation").first).to_contain_text("is orange.")


def test_replacing_across_files_can_be_undone_and_a_file_can_be_checked(visit, editor, tmp_path):
    page = visit(editor.page)
    press(page, "Search and replace")
    page.get_by_label("Find").fill("budget")
    page.get_by_label("Replace with").fill(r"$& \1")
    page.get_by_label("Whole words").check()
    press(page, "Search")
    expect(page.locator("dialog")).to_contain_text("4 matches in 2 transcripts")
    check_accessible(page)
    page.locator(".hits input").last.uncheck()
    press(page, "Replace the ticked")
    expect(page.locator("dialog")).to_contain_text("Replaced 3 matches")
    eventually(lambda: (tmp_path / "talk.txt").read_text().count(r"$& \1") == 2)
    assert r"The $& \1 grew. Budgets do." in command("convert", tmp_path / "later/next.json").stdout
    press(page, "Undo that")
    expect(page.locator(".hits li")).to_have_count(4)
    page.locator(".hits a").nth(2).click()
    expect(page.locator(".cursor")).to_have_text("Thank")
    page.get_by_label("Checked").click()
    expect(page.get_by_label("Checked")).to_be_checked()
    page.get_by_role("link", name="All meetings").click()
    expect(page.locator(".meetings li", has_text="talk")).to_contain_text("Checked")


def test_a_selection_is_erased_from_text_and_audio(visit, editor, tmp_path):
    page = open_talk(visit, editor)
    word_on(page, "ist").click()
    word_on(page, "Zitrone.").click(modifiers=["Shift"])
    keys(page, "Delete")
    expect(page.locator("dialog blockquote")).to_have_text("ist Zitrone.")
    check_accessible(page)
    press(page, "Erase")
    expect(page.locator(".gap")).to_contain_text("Erased")
    expect(page.locator(".turns")).not_to_contain_text(re.compile("Zitrone|lemon"))
    first, last = TALK.segments[1].words[2:4]
    audio = read_samples(tmp_path / "talk.flac")
    assert not audio[first.start_sample : last.end_sample].any()
    assert audio[last.end_sample + 1600 :][:8000].any()


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_any_text_stays_text_and_runs_its_own_way(visit, tmp_path, screen):
    hostile = made_of((HOSTILE[:60], "de", HOSTILE + " " + "x" * 200, HOSTILE))
    saved(tmp_path, replace(hostile, name="<i>&amp;"))
    saved(tmp_path)
    with Editing(tmp_path) as editor:
        page = open_talk(visit, editor, "<i>&amp;", **screen)
        expect(page.locator(".translation")).to_contain_text(HOSTILE)
        expect(page.locator(".speaker")).to_have_text(HOSTILE[:60])
        assert (page.locator("main img, h1 i").count(), page.evaluate("window.ran")) == (0, None)
        check_accessible(page)
        page = open_talk(visit, editor, **screen)
        expect(page.locator(".said [lang=zh]")).to_have_text(TALK.segments[3].text)
        first, second = (word_on(page, own.text) for own in TALK.segments[4].words[:2])
        first.click()
        assert first.bounding_box()["x"] > second.bounding_box()["x"]
        keys(page, "ArrowLeft", "Enter")
        expect(page.locator(".cursor")).to_have_text(second.text_content())
        check_accessible(page)


def test_an_edit_to_three_hours_draws_one_turn_again(visit, tmp_path):
    saved(tmp_path, transcript := lasting(3))
    with Editing(tmp_path) as editor:
        page = open_talk(visit, editor)
        assert page.locator(".turn").count() == len(transcript.segments)
        page.evaluate("document.querySelectorAll('.turn').forEach((node) => (node.old = true))")
        page.locator(".turn").last.locator(".said span").first.dblclick()
        page.keyboard.type("Finally\n")
        expect(page.locator(".cursor")).to_have_text("Finally")
        expect(page.locator(".cursor")).to_be_in_viewport()
        assert (
            page.evaluate(
                "[...document.querySelectorAll('.turn')].filter((own) => !own.old).length"
            )
            == 1
        )


SLOW = """() => {
    const fetch = window.fetch;
    const later = () => new Promise((resolve) => setTimeout(resolve, 400));
    window.fetch = async (...request) => (await later(), fetch(...request));
}"""


@pytest.mark.parametrize("slow", [False, True])
def test_quick_hands_hit_the_right_words_whatever_the_servers_pace(visit, editor, slow):
    page = open_talk(visit, editor)
    page.evaluate(SLOW if slow else "0")
    retype(page, "maier", "mayor")
    word_on(page, "Passwort").dblclick(delay=60)
    page.keyboard.type("job")
    expect(page.locator("textarea").first).to_have_value(re.compile("^Das job ist"))
    keys(page, "Enter", "ArrowRight", "b", "p")
    page.get_by_label("Name").fill("Guest")
    keys(page, "Enter")
    expect(page.locator(".speaker")).to_have_text(["S1", "S2", "Guest", "S1", "S3", "S2"])
    retype(page, "settled", "fixed")
    page.get_by_label("Checked").click()
    eventually(lambda: any(own["checked"] for own in editor.call("GET", "meetings")))
    expect(page.locator(".turns")).to_contain_text(re.compile("the mayor about.*Das job.*is fixed"))


def test_text_that_is_refused_after_leaving_comes_back_in_a_notice(visit, editor):
    one, other = open_talk(visit, editor), open_talk(visit, editor)
    retype(one, "maier", "mine")
    retype(other, "maier", "theirs")
    press(other, "Save")
    expect(word_on(other, "theirs")).to_be_visible()
    one.evaluate(SLOW)
    one.get_by_role("link", name="All meetings").click()
    expect(one.locator("#notices")).to_contain_text("We ask the mine about")
    retype(other, "theirs", "given up")
    press(other, "Cancel")
    expect(word_on(other, "theirs")).to_be_visible()


def test_the_cursor_follows_the_sound_and_a_drag_into_the_margin(visit, editor):
    page = open_talk(visit, editor)
    word_on(page, "budget.").click()
    expect(page.locator(".turn").nth(1).locator(".cursor")).to_be_visible()
    keys(page, "Space")
    box = word_on(page, "ask").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(1275, box["y"] + 10, steps=4)
    page.mouse.up()
    keys(page, "Delete")
    expect(page.locator("dialog blockquote")).to_have_text("ask the maier about the budget.")


def test_seats_show_where_each_speaker_sits(visit, tmp_path):
    azimuths = {"S1": 0, "S2": 90, "S3": 200}
    segments = tuple(replace(own, azimuth=azimuths[own.speaker]) for own in TALK.segments)
    saved(tmp_path, replace(TALK, segments=segments))
    with Editing(tmp_path) as editor:
        page = open_talk(visit, editor)
        right, above, left = (
            page.get_by_label(f"{own}, at {azimuths[own]}°").bounding_box() for own in azimuths
        )
        assert left["x"] < above["x"] < right["x"] and above["y"] < right["y"] < left["y"]
        check_accessible(page)
