import shutil

import pytest

from support import write_audio

FLAGS = [
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    "--autoplay-policy=no-user-gesture-required",
    "--disable-background-networking",
    "--disable-gpu",
]


@pytest.fixture(scope="module")  # while it lives, this thread can run no other event loop
def browser(sample, tmp_path_factory):
    """Its microphone plays the sample's first three turns, round and round."""
    playwright = pytest.importorskip("playwright.sync_api", reason="it comes with the test extra")
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the path")
    speech = write_audio(tmp_path_factory.mktemp("browser") / "microphone.wav", sample[:203_000])
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        flags = [*FLAGS, f"--use-file-for-fake-audio-capture={speech}"]
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Opens an address as a new person. No page may meet a fault, or leave the server."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(context := browser.new_context(ignore_https_errors=True, **options))
        origin = "/".join(url.split("/")[:3])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on(
            "request",
            lambda own: origin in own.url or own.url[:5] == "blob:" or faults.append(own.url),
        )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
