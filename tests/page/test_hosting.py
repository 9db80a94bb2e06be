"""Meetings from start to end, in Chromium."""

import json
import re

import pytest

from browsing import PHONE, check_accessible, expect, press, word_on
from serving import Process, Server, eventually, free_port, send_audio
from support import SAMPLE, turn_audio
from transcripts import HOSTILE

LONG = {"timeout": 90_000}


def start_with_microphone(page, title, *languages):
    page.get_by_role("button", name="Start a meeting").click()
    page.get_by_role("textbox", name="Title").fill(title)
    for language in languages:
        page.get_by_label("Add a language").select_option(label=language)
    expect(page.get_by_role("combobox", name="Microphone").locator("option").first).to_be_attached()
    check_accessible(page)
    press(page, "Start recording")
    expect(page.locator(".state .pill").first).to_have_text("Recording")
    return re.search("meeting=(.*)", page.url)[1]


def shared_link(page, button="Share"):
    press(page, button)
    link = page.get_by_label("Viewer link").input_value()
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    press(page, "Close")
    return link


def test_the_microphone_shows_in_both_languages_for_host_and_viewer(visit, tmp_path):
    with Server(
        tmp_path,
        "-m",
        "small",
        "--language-model",
        "small",
        "--translate",
        "en",
        "--host",
        "0.0.0.0",
    ) as server:
        host = visit(f"{server.http}/")
        host.get_by_label("Token").fill(server.address.token)
        host.keyboard.press("Enter")
        id = start_with_microphone(host, HOSTILE, "English", "German")
        viewer = visit(f"{server.http}/#" + shared_link(host).partition("#")[2], **PHONE)
        for page in (host, viewer):
            expect(page.locator(".said [lang=en]", has_text="next year").first).to_be_visible(
                **LONG
            )
            expect(page.locator(".translated[lang=de]", has_text="Frage").first).to_be_visible(
                **LONG
            )
            expect(page.locator(".translation", has_text="question").first).to_be_visible(**LONG)
            expect(page.locator(".provisional").first).to_have_css("font-style", "italic")
            expect(page.locator("h1")).to_have_text(HOSTILE)
            expect(page.locator(".timing")).to_contain_text("s behind")

        press(host, "Pause")
        expect(viewer.locator(".state .pill").first).to_have_text("Paused")
        for shown, original, translation in [
            ("Translation", 0, 1),
            ("Original", 1, 0),
            ("Both", 1, 1),
        ]:
            viewer.get_by_role("radio", name=shown).check()
            expect(viewer.locator(".translated").first).to_be_visible(visible=original == 1)
            expect(viewer.locator(".translation").first).to_be_visible(visible=translation == 1)
            expect(host.locator(".translated").first).to_be_visible()
        assert viewer.get_by_role("button").all_inner_texts() == ["Large"]
        check_accessible(host)
        press(viewer, "Large captions")
        check_accessible(viewer)
        press(host, "Resume")
        expect(viewer.locator(".gap")).to_contain_text("Paused")
        press(host, "End")
        press(host, "End meeting")
        press(viewer, "Open the record")
        expect(viewer.get_by_role("button", name="Export")).to_be_visible()
        word_on(viewer, "Frage.").dblclick()
        assert viewer.get_by_role("button").all_inner_texts() == ["Export"]
        assert viewer.locator("textarea, audio").count() == 0

        attempts = [
            ["POST", f"meetings/{id}/edits"],
            ["PATCH", f"meetings/{id}"],
            ["DELETE", f"meetings/{id}"],
            ["POST", f"meetings/{id}/link"],
            ["POST", "rooms"],
            ["POST", "search"],
        ]
        script = """async (attempts) => {
            const { call } = await import("./page/api.js");
            return Promise.all(attempts.map((own) => call(...own, {}).catch(({ code }) => code)));
        }"""
        assert set(viewer.evaluate(script, attempts)) == {"forbidden"}
        assert viewer.evaluate("window.ran") is host.evaluate("window.ran") is None


def test_the_browser_records_on_through_a_crashed_server_and_a_reload(visit, tmp_path):
    options = {"port": free_port()}
    with Server(tmp_path, "--speakers", "off", **options) as server:
        host = visit(f"{server.http}/")
        id = start_with_microphone(host, "Plan", "English")
        expect(host.locator(".turn").first).to_be_visible()
    expect(host.locator(".state .pill").first).to_have_text("Recording here, not yet sent")
    with Server(tmp_path, "--speakers", "off", **options) as server:
        expect(host.locator(".state .pill").first).to_have_text("Recording")
        host.wait_for_timeout(1000)
        assert server.call("GET", f"meetings/{id}/transcript")["gaps"] == []
        host.on("dialog", lambda dialog: dialog.accept())
        host.reload()
        expect(host.locator(".state .pill").first).to_have_text("Microphone offline")
        press(host, "Use this microphone again")
        expect(host.locator(".gap")).to_contain_text("reloaded")
        press(host, "Languages")
        host.get_by_label("Add a language").select_option(label="French")
        press(host, "Save")
        expect(host.locator(".titles")).to_contain_text("English, French")
        server.call("PATCH", f"meetings/{id}", state="stopped")
        expect(host.locator(".state .pill").first).to_have_text("Ended")
        assert (
            host.evaluate("import('./page/capture.js').then(({ capture }) => capture.active)")
            is False
        )
        assert len(server.call("GET", "meetings")) == 1


def test_a_cancelled_start_leaves_no_microphone_open(visit, server):
    page = visit(f"{server.http}/")
    page.evaluate("""() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        const keep = (stream) => (window.streams.push(stream), stream);
        window.streams = [];
        navigator.mediaDevices.getUserMedia = (wish) => open(wish).then(keep);
        Worklet.prototype.addModule = () => new Promise((_, fail) => setTimeout(fail, 500));
    }""")
    page.get_by_role("button", name="Start a meeting").click()
    eventually(lambda: page.evaluate("streams.length"))
    press(page, "Cancel")
    page.wait_for_timeout(1000)
    assert page.evaluate("streams.map((stream) => stream.active)") == [False]


def test_a_rooms_screen_shows_each_meeting_until_its_link_is_revoked(visit, server, tmp_path):
    with Process(
        "listen",
        "--server",
        server.url,
        "--replay",
        SAMPLE,
        "--room",
        HOSTILE,
        "-l",
        "en",
        "--data",
        tmp_path,
    ):
        host = visit(f"{server.http}/", **PHONE)
        card = host.locator(".rooms li", has_text=HOSTILE)
        expect(card.locator(".pill")).to_have_text("Ready")
        check_accessible(host)
        card.get_by_role("button", name="Viewer link").click()
        wall = visit(host.get_by_label("Viewer link").input_value())
        check_accessible(host)
        press(host, "Close")
        expect(wall.locator("main")).to_contain_text("Nothing is being recorded")
        card.get_by_role("button", name="Start").click()
        press(host, "Start recording")
        expect(wall.locator(".turns")).to_contain_text("morning")
        check_accessible(host)
        press(host, "Share")
        press(host, "Revoke…")
        press(host, "Revoke")
        expect(wall.locator("h1")).to_have_text("This link no longer works")
    press(host, "Close")
    expect(host.locator(".state .pill").first).to_have_text("Microphone offline")
    press(host, "End")
    press(host, "End meeting")
    expect(host.locator(".state .pill").first).to_have_text("Ended")


def test_scrolling_follows_unless_the_reader_goes_up_and_a_sleeper_catches_up(
    visit, server, sample
):
    with server.socket() as socket:
        ready = server.start(socket, speakers="off")
        token = ready["viewer"].partition("token=")[2]
        page = visit(f"{server.http}/", viewport={"width": 320, "height": 260})
        routes, asleep = [], False

        def relay(route):
            routes.append(far := route.connect_to_server())
            far.on_message(lambda message: (asleep and far is routes[0]) or route.send(message))

        page.route_web_socket(re.compile("events"), relay)
        page.goto(f"{server.http}/#meeting={ready['meeting']}&viewer={token}")
        page.reload()

        def say(times):
            for _ in range(times):
                send_audio(socket, turn_audio(sample, 0))
                socket.send(json.dumps({"type": "gap", "samples": 32_000}))
            socket.send(json.dumps({"type": "flush"}))

        years = page.locator(".said span:not(.provisional)", has_text="year")
        say(2)
        expect(years).to_have_count(2)
        expect(years.last).to_be_in_viewport()
        page.mouse.wheel(0, -2000)
        expect(page.get_by_role("button", name="Back to live")).to_be_visible()
        asleep = True  # the socket stays open, and is dead
        say(2)
        expect(years).to_have_count(4)
        assert (len(routes), page.evaluate("scrollY")) == (2, 0)
        page.get_by_role("button", name="Back to live").click()
        expect(years.last).to_be_in_viewport()
        socket.send(json.dumps({"type": "stop"}))


@pytest.mark.parametrize("readable", [True, False])
def test_a_dropped_file_is_transcribed_or_refused_with_its_reason(visit, server, readable):
    page = visit(f"{server.http}/")
    expect(page.get_by_role("button", name="Transcribe a file")).to_be_visible()
    script = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "面试 <1>.opus"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, list(SAMPLE.read_bytes() if readable else b"no audio"))
    page.get_by_label("Add a language").select_option(label="English")
    press(page, "Transcribe")
    if not readable:
        expect(page.locator("dialog")).to_contain_text("is no audio or video file")
        return
    word_on(page, "next").click(**LONG)
    expect(page.locator("h1")).to_have_text("面试 <1>.opus")
    eventually(lambda: page.evaluate("document.querySelector('audio').currentTime") > 4)


def test_terms_are_added_in_a_meeting_and_embedded_words_are_marked(visit, server, tmp_path):
    (paper := tmp_path / "paper.md").write_text("We have trained all of the models with LoRA.")
    host = visit(f"{server.http}/")
    id = start_with_microphone(host, "Terms", "English")
    press(host, "Terms")
    host.get_by_role("textbox", name="Terms").fill(f"Next YEAR\n{HOSTILE[:20]}\n")
    host.locator("dialog input[type=file]").set_input_files(paper)
    expect(host.get_by_text("1 from paper.md")).to_be_visible()
    check_accessible(host)
    press(host, "Save")
    expect(host.locator(".said", has_text=re.compile("Next YEAR")).first).to_be_visible(**LONG)
    assert server.call("GET", f"meetings/{id}/terms")["terms"] == [
        "Next YEAR",
        HOSTILE[:20],
        "LoRA",
    ]
    server.call("PATCH", f"meetings/{id}", state="stopped")

    words = [
        {"start": n, "end": n + 1, "text": text, "language": language, "probability": 1}
        for n, (text, language) in enumerate([("Learning", "en"), ("ist", "de"), ("gut", "de")])
    ]
    segment = {"id": 0, "turn": 0, "language": "de", "text": "Learning ist gut", "words": words}
    script = """async (segment) => {
        const [{ Captions }, { TurnList }] = await Promise.all(
            ["captions", "turns"].map((name) => import(`./page/${name}.js`)));
        const [captions, list] = [new Captions(), new TurnList()];
        captions.take({ type: "final", seq: 1, segment: { start: 0, end: 3, ...segment } });
        list.show(captions.turns, [], []);
        document.body.replaceChildren(list.element);
    }"""
    host.evaluate(script, segment)
    expect(host.locator(".said p[lang=de]")).to_have_text(["Learning ist gut"])
    expect(host.locator(".said span[lang=en]")).to_have_attribute("title", "English")
    expect(host.locator(".said span[lang=en]")).not_to_have_css(
        "background-color", "rgba(0, 0, 0, 0)"
    )
