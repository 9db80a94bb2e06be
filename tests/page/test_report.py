import json
import shutil

from browsing import PHONE, check_accessible, expect
from support import SAMPLE, TURNS
from switchscribe.bench import run

BREAKING_OUT = "</script><img src=x onerror=window.ran=1><!--"
WATCH_AUDIO = """
const play = Audio.prototype.play;
Audio.prototype.play = function () { window.heard = this; return play.call(this); };
"""


def test_a_click_on_the_timeline_plays_a_segment_and_shows_its_words(tmp_path, visit):
    shutil.copy(SAMPLE, tmp_path)
    (tmp_path / "meeting.json").write_text(
        json.dumps([own | {"speaker": BREAKING_OUT} for own in TURNS])
    )
    options = {"models": "tiny", "language_model": "tiny", "speakers": "off", "decoding": "plain"}
    run(tmp_path, tmp_path / "out", segmenters="fixed", language_modes="given", **options)
    page = visit((tmp_path / "out/report.html").as_uri())
    page.evaluate(WATCH_AUDIO + "0")
    expect(page.locator("#names")).to_contain_text(BREAKING_OUT)

    page.locator(".lane").nth(2).locator("button").nth(1).click()
    expect(page.locator("#words")).to_contain_text("zahlen")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#words")).to_contain_text("course")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert 0 <= page.evaluate("heard.currentTime") - TURNS[2]["end_time"] < 1

    page.locator(".lane").nth(3).locator("button").click()
    assert page.locator("#words .deleted, #words .substituted").count() > 20
    assert page.evaluate("window.ran") is None
    check_accessible(page)
    check_accessible(visit(page.url, **PHONE))
