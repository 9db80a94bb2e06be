"""What the tests of the page share."""

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="it comes with the test extra").expect

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def word_on(page, text):
    return page.locator(".said span").get_by_text(text, exact=True).first


def retype(page, word, text):
    """Leaves the field open."""
    word_on(page, word).dblclick()
    expect(page.locator("textarea").first).to_be_focused()
    page.keyboard.insert_text(text)


def check_accessible(page):
    """In light and dark, and with nothing wider than the screen."""
    from axe_playwright_python.sync_playwright import Axe

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        violations = Axe().run(page).response["violations"]
        serious = [own for own in violations if own["impact"] in ("serious", "critical")]
        assert not serious, [(own["id"], own["nodes"][0]) for own in serious]
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
