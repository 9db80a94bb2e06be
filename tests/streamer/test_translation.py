import asyncio
import json
import threading
from contextlib import contextmanager
from copy import copy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import switchscribe
from support import SAMPLE, collect, command, in_blocks, stream, word
from switchscribe.cli.captions import Captions
from switchscribe.core.errors import ModelError, UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.pcm import PcmFormat
from switchscribe.core.segments import UNCLEAR, UNTRANSLATED, Segment, Translation
from switchscribe.devices.levels import Levels
from switchscribe.events import Final
from switchscribe.models import chat
from switchscribe.models.recogniser import Request
from switchscribe.pipeline import transcribe_live, transcribe_stream
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.sentences import Sentences

INTO_ENGLISH = Languages(("en", "de")).into("English")


def test_sentences_end_at_full_stops_pauses_and_turns_but_not_at_titles():
    texts = [
        "Dr.",
        "Weber",
        "kommt",
        "am",
        "3.",
        "Mai.",
        "Und",
        UNCLEAR,
        "dann?“",
        "Ja",
        None,
        None,
        *["sehr"] * 4,
        "gut",
        "so",
    ]
    sentences, found = Sentences(), []
    for index, text in enumerate(texts):
        words = (word(0.6 * index, 0.6 * index + 0.5, text),) * bool(text)
        found += sentences.add(Segment(0, 0, "de", words=words, turn=(index > 0) + (text == "so")))
    assert [own.text for own in found] == [
        "Dr. Weber kommt am 3. Mai.",
        "Und",
        "dann?“",
        "Ja",
        "sehr sehr sehr sehr gut",
    ]
    end = sentences.open.end_sample
    assert (sentences.settle(end + 8000), sentences.settle(end + 16_000)[0].text) == ([], "so")


@pytest.mark.parametrize("live", [False, True])
def test_each_german_sentence_gets_english_and_keeps_its_own_words(small, sample, live):
    run, cutter = (
        (transcribe_live, LanguageSegmenter().live())
        if live
        else (transcribe_stream, LanguageSegmenter())
    )
    events = collect(run(stream(in_blocks(sample[:200_000], 15_360)), small, cutter, INTO_ENGLISH))
    translations = [event for event in events if isinstance(event, Translation)]
    words = [own for event in events if isinstance(event, Final) for own in event.segment.words]
    assert "Frage" in " ".join(own.text for own in words)
    assert "question" in " ".join(own.text for own in translations)
    for own in words:
        assert sum(translation.holds(own) for translation in translations) == (own.language == "de")
    assert not live or events.index(translations[0]) < max(
        n for n, e in enumerate(events) if isinstance(e, Final)
    )


def test_what_cannot_be_understood_gets_no_invented_translation(small, sample):
    backwards = Request(sample[88_000:150_000][::-1].copy(), "tr", brief=True)
    assert asyncio.run(small.translate(backwards, "", "en")) == ""


def test_a_recogniser_that_cannot_translate_leaves_it_to_the_language_model(tiny):
    engine = copy(tiny)
    engine.recogniser = copy(tiny.recogniser)
    assert engine.translator("en").name == "tiny"
    engine.recogniser.translates = False
    assert engine.translator("en").name == "small"
    with pytest.raises(UsageError, match="--translate-url"):
        engine.translator("fr")


@contextmanager
def endpoint(status=lambda count: 200):
    """Answers with the sentence in capitals."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            content = f"<think>hm</think>\n{body['messages'][-1]['content'].upper()}\n"
            self.send_response(status(len(requests)))
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1/", requests
        finally:
            server.shutdown()


def through(url, model):
    options = {"translate_url": url, "translate_model": model, "speakers": "off"}
    return switchscribe.transcribe(SAMPLE, "en", model="tiny", translate="French", **options)


def test_another_target_goes_through_the_users_endpoint_with_retries(monkeypatch):
    monkeypatch.setenv(chat.KEY_VARIABLE, "sk-test")
    with endpoint(lambda count: 429 if count == 2 else 200) as (url, requests):
        transcript = through(url, "named")
    assert transcript.translations[0].text.startswith("GOOD MORNING")
    assert {own.language for own in transcript.translations} == {"fr"}
    path, key, body = requests[-1]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer sk-test", "named")
    assert "from English into French" in body["messages"][0]["content"]


def test_an_endpoint_that_fails_midway_costs_only_translations(monkeypatch):
    monkeypatch.setattr("switchscribe.models.endpoint.WAITS_S", (0, 0))
    with endpoint(lambda count: 200 if count == 1 else 500) as (url, requests):
        transcript = through(url, "failing")
    assert {own.text for own in transcript.translations} == {UNTRANSLATED}
    assert ("morning" in transcript.text, UNTRANSLATED in str(transcript.doubts)) == (True, True)
    assert len(requests) <= 1 + 2 * len(transcript.translations)


def test_a_wrong_key_shows_before_the_work_and_is_not_quoted(monkeypatch):
    monkeypatch.setenv(chat.KEY_VARIABLE, "sk-test")
    with endpoint(lambda count: 401) as (url, requests), pytest.raises(ModelError) as refusal:
        through(url, "refusing")
    assert (len(requests), "401" in str(refusal.value), "sk-test" in str(refusal.value)) == (
        1,
        True,
        False,
    )
    done = command("transcribe", SAMPLE, "--translate", "en,fr")
    assert (done.returncode, "only one" in done.stderr) == (2, True)


def test_a_terminal_gets_a_translation_under_its_sentence(capfd):
    def final(start, text, turn):
        fields = {"start": start, "end": start + 1, "text": text, "turn": turn}
        return {"type": "final", "segment": {"speaker": None, "language": "de", **fields}}

    def translation(end, text):
        return {"type": "translation", "end": end, "language": "en", "text": text}

    events = [
        final(0, "Eins.", 0),
        translation(1, "One."),
        final(2, "Zwei.", 1),
        final(3, "Drei", 1),
    ]
    with Captions(Levels(PcmFormat(), print)) as captions:
        for event in [
            *events,
            translation(3, "Two."),
            final(4, "vier.", 1),
            translation(5, "Three four."),
        ]:
            captions.show(event)
    assert capfd.readouterr().out.splitlines() == [
        "[0:00:00.0] de: Eins.",
        "    → en: One.",
        "[0:00:02.0] de: Zwei.",
        "    → en: Two.",
        "    Drei vier.",
        "    → en: Three four.",
    ]
