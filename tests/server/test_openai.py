"""The official SDK against a running server."""

import base64
import os
import socket
from collections import Counter

import numpy as np
import pysubs2
import pytest
from pydantic import TypeAdapter

import switchscribe
from serving import Server, eventually
from support import SAID, SAMPLE, TURNS, error_rate, write_audio
from switchscribe.prompting import prompt_in
from voices import clips_of, conversation, speaker_at, taking_turns, turn

openai = pytest.importorskip("openai", reason="it comes with the test extra")
types = pytest.importorskip("openai.types.audio")


def client_of(server, key="sk-whatever-the-program-has"):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{server.http}/v1", api_key=key, max_retries=0, http_client=http)


@pytest.fixture
def client(hosted):
    with client_of(hosted) as client:
        yield client


def ask(client, kind=None, file=SAMPLE, model="whisper-1", **options):
    """The SDK takes whatever comes, so the reply is put through its type as well."""
    if "language" not in options:
        options.setdefault("languages", ["en", "de"])
    reply = client.audio.transcriptions.create(file=file, model=model, **options)
    if options.get("stream"):
        return [valid(types.TranscriptionStreamEvent, event) for event in reply]
    return valid(kind, reply) if kind else reply


def valid(kind, reply):
    return TypeAdapter(kind).validate_python(reply.to_dict(warnings=False), strict=True)


def data_url(path):
    return f"data:audio/wav;base64,{base64.b64encode(path.read_bytes()).decode()}"


@pytest.fixture(scope="module")
def direct(own_cache):
    options = {"model": "tiny", "language_model": "tiny", "device": "cpu", "speakers": "off"}
    return switchscribe.transcribe(SAMPLE, "en,de", **options)


def test_json_and_text_have_the_words_of_the_python_call(client, direct):
    reply = ask(client, types.Transcription, model="gpt-4o-transcribe", include=["logprobs"])
    assert reply.text == direct.text.replace("\n", " ")
    assert error_rate(SAID, reply.text) < 0.4
    assert {own.code for own in reply.languages} == {"en", "de"}
    assert reply.usage.seconds == direct.duration
    assert "".join(own.token for own in reply.logprobs).strip() == reply.text
    assert all(-20 < own.logprob <= 0 for own in reply.logprobs)
    assert ask(client, response_format="text", chunking_strategy="auto") == reply.text + "\n"


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles(client, direct, format):
    cues = pysubs2.SSAFile.from_string(ask(client, response_format=format), format)
    assert " ".join(cue.plaintext for cue in cues).split() == direct.text.split()


def test_verbose_json_has_times_and_languages(client, direct):
    options = {"response_format": "verbose_json", "chunking_strategy": {"type": "server_vad"}}
    both = ask(
        client, types.TranscriptionVerbose, timestamp_granularities=["word", "segment"], **options
    )
    words = [word for segment in direct.segments for word in segment.words]
    assert [(w.start, w.end, w.language) for w in both.words] == [
        (w.start, w.end, w.language) for w in words
    ]
    assert [own.word for own in both.words[:2]] == ["Good", "morning"]
    assert "".join(own.text for own in both.segments).strip() == both.text
    assert both.language in ("english", "german")
    usual = ask(client, types.TranscriptionVerbose, **options)
    assert (usual.words, usual.segments) == (None, both.segments)


def test_the_deltas_of_a_stream_add_up(client, direct):
    *deltas, done = ask(
        client, stream=True, model="gpt-4o-mini-transcribe-2025-12-15", include=["logprobs"]
    )
    assert len(deltas) >= len(TURNS)
    assert "".join(own.delta for own in deltas) == done.text == direct.text.replace("\n", " ")
    assert sum(len(own.logprobs) for own in deltas) == len(done.logprobs)


def test_known_speakers_get_their_names_and_others_letters(client, recordings, tmp_path):
    audio, truth = conversation(taking_turns(recordings, ["kerstin", "libri-2609", "thorsten"], 3))
    names = {"kerstin": "S1", "libri-2609": "A"}  # as our own labels, and as the first letter
    clips = [write_audio(tmp_path / f"{own}.wav", clips_of(recordings, own)[5]) for own in names]
    options = {
        "file": write_audio(tmp_path / "talk.wav", audio),
        "model": "gpt-4o-transcribe-diarize",
        "response_format": "diarized_json",
        "known_speaker_names": list(names.values()),
        "known_speaker_references": list(map(data_url, clips)),
    }
    whole, events = (
        ask(client, types.TranscriptionDiarized, **options),
        ask(client, stream=True, **options),
    )
    streamed = [own for own in events if own.type == "transcript.text.segment"]
    assert {own.segment_id for own in events[:-1:2]} == {own.id for own in streamed}
    for segments in (whole.segments, streamed):
        seconds = {person: Counter() for person in ("kerstin", "libri-2609", "thorsten")}
        for own in segments:
            seconds[speaker_at(truth, turn(own.start, own.end, ""))][own.speaker] += (
                own.end - own.start
            )
        for person, called in seconds.items():
            assert set(called) <= {names.get(person), "B", "C"}
            assert called[names.get(person) or max(called, key=called.get)] > 0.85 * called.total()


def test_keywords_prompt_language_and_temperature_bear_on_the_words(client, direct):
    assert "Good Morning" in ask(client, keywords=["Good Morning"]).text
    prompted = ask(client, prompt="WE TALK ABOUT THE PLAN. IT IS GOOD, AND WE ALL LIKE IT.").text
    assert prompted != direct.text.replace("\n", " ")
    assert error_rate(SAID, prompted) < 0.4  # the German has not become English
    assert [own.code for own in ask(client, language="en").languages] == ["en"]
    assert len({ask(client, temperature=1).text for _ in range(2)}) == 2


def test_of_prose_in_another_language_only_the_rare_words_are_a_prompt():
    prose, names = "This is a talk about Kubernetes and the Zyntrix plan.", "Zyntrix, Digique"
    assert prompt_in(prose, "en", ("de",)) == prose
    assert prompt_in(prose, "de", ("de",)) == prompt_in(prose, "zh", ()) == "Kubernetes, Zyntrix"
    assert prompt_in(names, "de", ("de", "en")) == names
    assert prompt_in("我们今天讨论一下 Zyntrix 的计划。", "en", ("zh", "en")) == "Zyntrix"


@pytest.mark.parametrize("format", ["json", "verbose_json", "diarized_json", "text", "srt"])
def test_silence_is_an_empty_transcript(client, tmp_path, format):
    silence = write_audio(tmp_path / "a.wav", np.zeros(16_000, np.float32))
    reply = ask(client, file=silence, response_format=format)
    assert not getattr(reply, "text", reply).strip()


def test_models(client):
    listed = [valid(openai.types.Model, own).id for own in client.models.list()]
    assert {"tiny", "whisper-1"} < set(listed)
    assert client.models.retrieve("whisper-1").id == "whisper-1"
    for name in ("small", "openai/whisper-base", str(SAMPLE.parent), "http://localhost/v1"):
        with pytest.raises(openai.NotFoundError) as refusal:
            ask(client, model=name)
        assert (refusal.value.code, refusal.value.param) == ("model_not_found", "model")


DIARIZED = {"response_format": "diarized_json", "known_speaker_names": ["Ann"]}


@pytest.mark.parametrize(
    ("parameter", "options"),
    [
        ("language", {"language": "klingon"}),
        ("languages", {"language": "en", "languages": ["de"]}),
        ("temperature", {"temperature": 2}),
        ("response_format", {"response_format": "docx"}),
        ("stream", {"response_format": "srt", "stream": True}),
        ("timestamp_granularities", {"timestamp_granularities": ["word"]}),
        ("keywords", {"keywords": ["a" * 200]}),
        ("redact", {"extra_body": {"redact": "pci"}}),
        (
            "chunking_strategy[threshold]",
            {"chunking_strategy": {"type": "server_vad", "threshold": 0.9}},
        ),
        ("known_speaker_references", DIARIZED),
        ("known_speaker_references", DIARIZED | {"known_speaker_references": [str(SAMPLE)]}),
        (
            "known_speaker_references",
            DIARIZED | {"known_speaker_references": ["data:;base64,AAAA"]},
        ),
        (None, {"file": ("notes.wav", b"no audio")}),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(client, parameter, options):
    with pytest.raises(openai.BadRequestError) as refusal:
        ask(client, **options)
    assert valid(openai.types.ErrorObject, openai.types.ErrorObject(**refusal.value.body)).message
    assert (refusal.value.type, refusal.value.param) == ("invalid_request_error", parameter)


def test_no_address_in_a_request_is_visited(client):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/a.wav"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        for options in (
            DIARIZED | {"known_speaker_references": [url]},
            {"file": ("a.m3u8", playlist.encode())},
        ):
            with pytest.raises(openai.BadRequestError):
                ask(client, **options)
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


def test_a_part_of_a_damaged_file_does_not_pass_for_the_whole(client, sample, tmp_path):
    cut = "cut.wav", write_audio(tmp_path / "a.wav", sample).read_bytes()[:170_000]
    with pytest.raises(openai.BadRequestError, match=r"cut\.wav is damaged.*0:00:05"):
        ask(client, file=cut)
    events = client.audio.transcriptions.create(file=cut, model="whisper-1", stream=True)
    assert "morning" in next(events).delta
    with pytest.raises(openai.APIError, match="damaged"):
        list(events)


def test_work_stops_and_the_upload_goes_when_the_client_leaves(hosted, client, sample, tmp_path):
    def spooled():
        folder = f"/proc/{hosted.process.pid}/fd"
        return [
            own for own in os.scandir(folder) if str(hosted.home / "tmp") in os.path.realpath(own)
        ]

    long = write_audio(tmp_path / "long.wav", np.tile(sample, 70))
    with client.audio.transcriptions.create(file=long, model="whisper-1", stream=True):
        assert spooled()
        assert not list((hosted.home / "tmp").glob("tmp*"))
    eventually(lambda: not spooled())


def test_a_server_with_a_token_wants_it_as_the_key(tmp_path):
    with Server(tmp_path, "--token", "a-long-enough-token", "--speakers", "off") as server:
        with pytest.raises(openai.AuthenticationError) as refusal:
            client_of(server).models.list()
        assert refusal.value.code == "invalid_api_key"
        with pytest.raises(openai.BadRequestError, match="labels no speakers"):
            ask(client_of(server, "a-long-enough-token"), response_format="diarized_json")
