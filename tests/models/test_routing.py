"""Each language to its own recogniser, and what becomes of those that fail or lack something."""

import json
import os
import socket

import pytest

import standins
import switchscribe
from serving import Process, Server, said
from support import SAID, SAMPLE, command, error_rate, turn_audio, write_audio
from switchscribe import Client, bench
from switchscribe.core.errors import InputError, ModelError, UsageError
from switchscribe.core.segments import MISSING
from switchscribe.devices.opening import read_samples
from switchscribe.models import endpoint
from switchscribe.models.catalogue import Routing
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Request

WAV2VEC2 = "facebook/wav2vec2-base-960h"
QUICK = "--speakers", "off", "--language-model", "tiny"

pytest.importorskip("transformers")


def test_routes_are_read_in_any_form_and_only_those_needed_are_kept():
    routing = Routing.parse(["Chinese = SenseVoice", "turbo", "de=m@http://host/v1"])
    assert routing.name == "zh=sensevoice + de=m@http://host/v1 + large-v3-turbo"
    assert Routing.parse(routing.name) == routing
    assert Routing.parse({"zh": "sensevoice", "de": "m@http://host/v1", "*": "turbo"}) == routing
    assert Routing.parse("zh=sensevoice").within(["zh"]).models == {"sensevoice": ["zh"]}
    assert Routing.parse("zh=sensevoice").within(["en"]).name == "large-v3-turbo"
    assert Routing.parse(["small", "tiny"]).name == "tiny"
    muscat = Routing.parse("muscat-wav2vec2")
    assert (muscat.name, muscat.rest, len(muscat.within(["en", "de"]).models)) == (
        "muscat-wav2vec2",
        None,
        2,
    )
    assert Routing.parse(muscat.within(["en", "fr"]).spelled).rest is None
    with pytest.raises(UsageError, match="no model is given for fr"):
        muscat.within(["fr"])
    for given, cause in [
        ("m@http://me:secret@host/v1", "^a model's URL may hold no password"),
        (["zh=small", "zh=tiny"], "keep one"),
        ("zz=small", "language"),
        ("zh=sensevoise", "did you mean sensevoice"),
    ]:
        with pytest.raises((UsageError, ModelError), match=cause):
            Routing.parse(given)


def test_english_goes_to_wav2vec2_and_the_rest_to_whisper():
    models = "-m", f"en={WAV2VEC2}", "-m", "small"
    run = command("transcribe", SAMPLE, "-l", "en,de", *models, "--speakers", "off", "-f", "json")
    transcript = json.loads(run.stdout)
    assert transcript["model"] == f"en={WAV2VEC2} + small"
    assert error_rate(SAID, " ".join(own["text"] for own in transcript["segments"])) < 0.2
    assert {(own["language"], own["text"].islower()) for own in transcript["segments"]} == {
        ("en", True),
        ("de", False),
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": WAV2VEC2, "languages": "en,de"}, "does not know the language de"),
        ({"model": [f"de={WAV2VEC2}", "tiny"]}, "it has only en"),
        ({"model": [f"en={WAV2VEC2}", "tiny"], "terms": ["LoRA"]}, "cannot take terms"),
        ({"model": WAV2VEC2, "beam": 2}, "no beam search"),
    ],
)
def test_what_a_recogniser_lacks_is_refused_at_the_start(options, cause):
    with pytest.raises(UsageError, match=cause):
        switchscribe.transcribe(SAMPLE, speakers="off", language_model="tiny", **options)


@pytest.mark.parametrize(
    ("model", "extra"), [("sensevoice", "sherpa"), ("mms", "ctc"), ("qwen2-audio", "audio-llm")]
)
def test_a_missing_extra_is_named_before_any_download(monkeypatch, model, extra):
    monkeypatch.setattr("switchscribe.core.extras.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=rf'pip install "\.\[{extra}\]"'):
        Engine(model)


def test_the_benchmark_has_dashes_for_what_a_model_lacks(tmp_path):
    options = {"segmenters": "language", "language_modes": "given", "decoding": "plain"}
    models = [WAV2VEC2, f"en={WAV2VEC2} + tiny"]
    for file in (SAMPLE, SAMPLE.with_suffix(".json")):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    report = bench.run(
        tmp_path, tmp_path / "out", models=models, speakers="off", language_model="tiny", **options
    )
    tables = {
        own.title: [[getattr(c, "text", c) for c in row] for row in own.rows]
        for own in report.tables
    }
    assert [row[2] == "–" for row in tables["Errors"]] == [True, True, False, False]
    alone, _, routed, _ = tables["MER by language"]
    assert (alone[2], routed[2] == "–", alone[3]) == ("–", False, routed[3])
    assert f"A dash stands where {WAV2VEC2} lacks de." in report.notes


def test_a_remote_failure_loses_nothing_else_and_names_its_stretch(tiny, tmp_path):
    def fault(count, fields):
        return (
            500 if 140_000 < len(fields["file"]) < 200_000 and fields["language"] == b"de" else None
        )

    environment = os.environ | {
        "SWITCHSCRIBE_KEY_127_0_0_1": "sk-secret",
        "OPENAI_API_KEY": "other",
    }
    with standins.remote(tiny.recogniser, fault) as server:
        models = "-m", f"de=m@{server.url}", "-m", "tiny"
        cuts = "--segments", SAMPLE.with_suffix(".json")
        run = command("transcribe", SAMPLE, "-l", "en,de", *models, *cuts, *QUICK, env=environment)
    assert run.returncode == 1
    assert f"de: {MISSING}" in run.stdout
    assert run.stdout.count("en: ") == 3
    assert "the server failed on 0:00:05" in run.stderr
    assert "answers 500" in run.stderr
    assert "sk-secret" not in run.stdout + run.stderr
    assert {(key, fields["language"]) for _, key, fields in server.requests} == {
        ("Bearer sk-secret", b"de")
    }
    assert len(server.requests) <= 1 + 3 * len(endpoint.WAITS_S)


def test_one_failing_request_does_not_cost_those_after_it(tiny, monkeypatch):
    monkeypatch.setattr(endpoint, "WAITS_S", (0, 0))
    with standins.remote(tiny.recogniser, lambda count, _: 500 * (count in (2, 3))) as server:
        recogniser = Engine(f"m@{server.url}").recogniser
        request = Request(read_samples(SAMPLE)[:80_000], "en")
        with pytest.raises(ModelError, match="answers 500"):
            recogniser.recognise([request])
        assert recogniser.recognise([request])[0]


def test_a_server_without_word_times_gives_estimated_ones_through_a_few_requests(tiny):
    def fault(count, fields):
        return 400 if fields["response_format"] != b"json" else 429 if count == 4 else None

    with standins.remote(tiny.recogniser, fault) as server:
        options = {"speakers": "off", "segments": SAMPLE.with_suffix(".json")}
        transcript = switchscribe.transcribe(SAMPLE, "en,de", model=f"m@{server.url}", **options)
    assert (len(transcript.segments), transcript.missing) == (6, None)
    assert 1 < server.most_at_once <= endpoint.AT_ONCE
    stored = json.loads(switchscribe.render(transcript, "json"))
    assert all(word["estimated"] for own in stored["segments"] for word in own["words"])


@pytest.mark.parametrize("status", [401, 302, 307])
def test_a_refusal_or_a_redirect_shows_at_the_start_and_is_not_followed(tiny, status):
    with standins.remote(tiny.recogniser, lambda *_: status) as server:
        with pytest.raises(ModelError, match=f"answers {status}.*SWITCHSCRIBE_KEY_127_0_0_1"):
            Engine(f"m@{server.url}")
        assert len(server.requests) == 1


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr("switchscribe.models.backends.remote.ANSWER_S", 0.2)
    monkeypatch.setattr(endpoint, "WAITS_S", (0, 0))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with pytest.raises(ModelError, match="timed out"):
            Engine(f"m@{url}")
        for unusable in (url, f"m@{url}?key=1", f"m@{url.replace('//', '//me:secret@')}"):
            with pytest.raises(UsageError) as refusal:
                Engine(unusable)
            assert "secret" not in str(refusal.value)


def test_listen_and_serve_route_and_a_failed_refinement_keeps_the_audio(tiny, sample, tmp_path):
    audio, down = write_audio(tmp_path / "a.wav", turn_audio(sample, 0)), []
    with standins.remote(tiny.recogniser, lambda *_: down and 400) as server:
        model = f"en=m@{server.url}"
        line = "listen", "--replay", audio, "-l", "en", "-m", model, "--data", tmp_path, "--events"
        with Process(*line, *QUICK) as listening:
            assert listening.wait() == 0
        assert "morning" in said(listening.events)
        asked = len(server.requests)
        assert (
            "say so with -m" in command("meetings", "refine", "latest", "--data", tmp_path).stderr
        )
        assert len(server.requests) == asked

        with Server(
            tmp_path / "served", "-m", model, "--no-keep-audio", "--speakers", "off"
        ) as served:
            client = Client(served.url)
            assert "morning" in client.wait(client.upload(audio, "en")).text
            down.append(True)
            assert client.wait(job := client.upload(audio, "en")).missing
            assert client.status(job)["audio"]
            with served.socket() as sender:
                meeting = served.start(sender)["meeting"]
                sender.send(audio.read_bytes()[78:])
                sender.send(json.dumps({"type": "stop"}))
                with pytest.raises(InputError, match="the server failed on 0:00:00"):
                    client.wait(meeting)
            assert client.status(meeting)["audio"]
