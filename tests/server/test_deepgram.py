"""The official SDK against a running server."""

import hashlib
import json
import threading
import time
from contextlib import ExitStack
from itertools import pairwise

import av
import numpy as np
import psutil
import pytest
import soxr
from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from serving import eventually
from support import SAID, SAMPLE, TURNS, error_rate, turn_audio, word, write_audio
from switchscribe.core.pcm import to_pcm
from switchscribe.core.segments import Segment
from switchscribe.events import Final, Settled
from switchscribe.server.hosted.deepgram_query import Query
from switchscribe.server.hosted.deepgram_results import Results
from voices import conversation, speaker_at, taking_turns, turn

deepgram = pytest.importorskip("deepgram", reason="it comes with the test extra")
PCM = {"encoding": "linear16", "sample_rate": 16_000}
BOTH = {"language": "multi", "language_hint": ["en", "de"]}


@pytest.fixture
def connect(hosted, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    places = {
        "base": hosted.http,
        "agent_rest": hosted.http,
        "production": hosted.url,
        "agent": hosted.url,
    }
    environment = deepgram.DeepgramClientEnvironment(**places)
    client = deepgram.DeepgramClient(api_key="whatever-the-program-has", environment=environment)
    return lambda model="nova-3", **options: client.listen.v1.connect(model=model, **options)


def valid(message):
    """The SDK takes whatever comes, so each message is put through its type as well."""
    assert type(message).__name__ == f"ListenV1{message.type}"
    return TypeAdapter(type(message)).validate_python(
        message.model_dump(exclude_unset=True, warnings=False), strict=True
    )


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def talk(connection, frames, pause_s=0):
    """Each message, with how many frames had been sent when it came."""
    sent = 0

    def send():
        nonlocal sent
        for frame in frames:
            connection.send_media(frame)
            sent += 1
            time.sleep(pause_s)
        connection.send_close_stream()

    (sender := threading.Thread(target=send)).start()
    heard = [(valid(message), sent) for message in connection]
    sender.join()
    return heard


def transcribed(connect, frames, **options):
    with connect(**options) as connection:
        return [message for message, _ in talk(connection, frames)]


def finals(messages, channel=0):
    results = (own for own in messages if own.type == "Results" and own.is_final)
    return [own for own in results if own.channel_index[0] == channel]


def words_of(results):
    return [word for own in results for word in own.channel.alternatives[0].words]


def text_of(results):
    return " ".join(own.channel.alternatives[0].transcript for own in results)


def assert_bilingual(results, most_errors=0.45):
    assert error_rate(SAID, text_of(results)) < most_errors
    truth = [turn(own["start_time"], own["end_time"], own["language"]) for own in TURNS]
    right = [speaker_at(truth, turn(w.start, w.end, "")) == w.language for w in words_of(results)]
    assert np.mean(right) > 0.85
    assert all(
        a.start + a.duration == pytest.approx(b.start, abs=0.002) for a, b in pairwise(results)
    )


def test_a_live_talk(connect, sample):
    frames = pieces(to_pcm(np.pad(sample, (0, 48_000))), 3200)
    options = {
        "interim_results": True,
        "vad_events": True,
        "utterance_end_ms": 1500,
        "smart_format": True,
    }
    with connect(**PCM, **BOTH, **options, endpointing=300) as connection:
        heard = talk(connection, frames, 0.1)
    messages = [message for message, _ in heard]
    assert_bilingual(results := finals(messages), 0.6)
    assert words_of(finals(own for own, sent in heard if sent < len(frames)))
    assert any(own.type == "Results" and not own.is_final and words_of([own]) for own in messages)
    assert (words_of(results)[0].word, words_of(results)[0].punctuated_word) == ("good", "Good")
    assert results[0].channel.alternatives[0].languages_hinted == ["en", "de"]
    ends = [words_of([own])[-1].end for own in results if own.speech_final]
    assert sum(any(abs(own["end_time"] - end) < 0.6 for end in ends) for own in TURNS) >= 4
    assert messages[0].type == "SpeechStarted" and messages[0].timestamp < 1
    last = [own.last_word_end for own in messages if own.type == "UtteranceEnd"][-1]
    assert last == words_of(results)[-1].end
    assert messages[-1].sha256 == hashlib.sha256(b"".join(frames)).hexdigest()
    assert messages[-1].duration == pytest.approx(len(sample) / 16_000 + 3, abs=0.001)


def companded(sample, tmp_path, codec):
    with av.open(write_audio(tmp_path / "a.wav", sample, codec, 8000)) as file:
        return b"".join(map(bytes, file.demux()))


@pytest.mark.parametrize("encoding", ["linear16", "linear32", "mulaw", "alaw", "opus"])
def test_bare_audio_in_pieces_of_any_size(connect, sample, tmp_path, encoding):
    if encoding == "opus":
        with av.open(SAMPLE) as file:
            frames, options = [bytes(own) for own in file.demux() if own.size], {}
    elif encoding.endswith("law"):
        frames = pieces(companded(sample, tmp_path, f"pcm_{encoding}"), 160)
        options = {"sample_rate": 8000}
    else:
        stereo = soxr.resample(sample, 16_000, 44_100).repeat(2)
        frames = pieces(to_pcm(stereo) if encoding == "linear16" else stereo.tobytes(), 4099)
        options = {"sample_rate": 44_100, "channels": 2}
    results = finals(transcribed(connect, frames, encoding=encoding, **options, **BOTH))
    assert_bilingual(results, 0.6 if encoding.endswith("law") else 0.45)
    assert text_of(results).startswith("good morning everyone")  # no marks unless they are wanted


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ogg", {"encoding": "ogg-opus"}), ("a.ogg", {"encoding": "opus"}), ("a.webm", {})],
)
def test_opus_in_a_container(connect, sample, tmp_path, name, options):
    data = write_audio(tmp_path / name, sample, "libopus", 48_000).read_bytes()
    assert_bilingual(finals(transcribed(connect, pieces(data, 1000), **options, **BOTH)))


def until_finalized(connection):
    connection.send_finalize()
    messages = [valid(connection.recv())]
    while not getattr(messages[-1], "from_finalize", False):
        messages.append(valid(connection.recv()))
    return finals(messages)


def test_finalize_gives_all_so_far_and_the_stream_goes_on(connect, sample, tmp_path):
    data = write_audio(
        tmp_path / "a.webm", sample, "libopus", 48_000, options={"live": "1"}
    ).read_bytes()
    with connect(**BOTH) as connection:
        assert not words_of(until_finalized(connection))
        connection.send_media(data[: len(data) // 5])
        first = until_finalized(connection)
        assert "next year" in text_of(first)
        assert not words_of(until_finalized(connection))
        rest = finals(own for own, _ in talk(connection, [data[len(data) // 5 :]]))
    assert_bilingual(first + rest, 0.6)


def test_keyterms_at_the_start_and_midway(connect, sample):
    greeting = to_pcm(turn_audio(sample, 0))
    with connect(**PCM, language="en-US", punctuate=True, keyterm=["Good Morning"]) as connection:
        connection.send_media(greeting)
        assert "Good Morning" in text_of(until_finalized(connection))
        configure = deepgram.listen.v1.ListenV1Configure
        connection.send_configure(configure(features={"numerals": True}))
        assert valid(connection.recv()).type == "ConfigureFailure"
        connection.send_configure(configure(keyterms=["Next Year"]))
        assert valid(connection.recv()).type == "ConfigureSuccess"
        connection.send_media(greeting)
        assert "Next Year" in text_of(until_finalized(connection))


def test_speakers_count_from_zero(connect, recordings):
    people = ["kerstin", "libri-2609"]
    audio, truth = conversation(taking_turns(recordings, people, 3))
    frames = pieces(to_pcm(audio), 32_000)
    words = words_of(finals(transcribed(connect, frames, **PCM, **BOTH, diarize=True)))
    right = [people[w.speaker] == speaker_at(truth, turn(w.start, w.end, "")) for w in words]
    assert np.mean(right) > 0.9


def test_each_channel_of_a_call_has_its_own_results(connect, sample):
    call = np.stack([turn_audio(sample, own)[:70_000] for own in (0, 1)], 1)
    messages = transcribed(
        connect, [to_pcm(call)], **PCM, **BOTH, channels=2, multichannel=True, endpointing=False
    )
    assert "morning" in text_of(finals(messages, 0)) and "zahlen" in text_of(finals(messages, 1))
    assert messages[-1].channels == 2


def test_keep_alive_holds_a_silent_socket_open(connect, sample):
    with connect(**PCM, language="en") as kept, connect(**PCM, language="en") as left:
        for own in (kept, left):
            own.send_media(to_pcm(turn_audio(sample, 0)))
        for _ in range(4):
            time.sleep(3)
            kept.send_keep_alive()
        assert valid(kept.recv()).speech_final  # the words have not waited for more audio
        assert talk(kept, [])[-1][0].type == "Metadata"
        messages = []
        with pytest.raises(ConnectionClosedError, match=r"1011.*NET-0001"):
            messages.extend(left)
        assert "next year" in text_of(finals(messages))


@pytest.mark.parametrize(
    "query",
    [
        *(
            "redact=pci",
            "callback=http://localhost/",
            "replace=a:b",
            "numerals=true",
            "model=small",
        ),
        *("language=klingon", "language_hint=klingon", "encoding=speex", "keywords=word:-2"),
        *(
            "endpointing=soon",
            "utterance_end_ms=" + "9" * 400,
            "sample_rate=&encoding=mulaw",
            "made_up=1",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(hosted, query):
    with pytest.raises(InvalidStatus) as refusal:
        hosted.socket(f"/v1/listen?{query}")
    response = refusal.value.response
    assert response.status_code == 400
    assert json.loads(response.body)["err_msg"].startswith(query.partition("=")[0])
    assert response.headers["dg-error"]


def test_the_sdk_sees_a_refusal_and_none_for_what_is_turned_off(connect):
    with pytest.raises(InvalidStatus, match="400"), connect(redact="pci"):
        pass
    harmless = {"numerals": False, "profanity_filter": False, "tag": "a", "mip_opt_out": True}
    assert [own.type for own in transcribed(connect, [], **harmless)] == ["Metadata"]


def test_bad_messages_and_bad_audio_are_explained(hosted):
    with hosted.socket("/v1/listen") as socket:
        for text in ("hello", ""):
            socket.send(text)
            assert json.loads(socket.recv(60))["variant"] == "SchemaError"
        socket.send(bytes(200_000))
        assert "encoding" in json.loads(socket.recv(60))["description"]
        with pytest.raises(ConnectionClosedError, match=r"1008.*DATA-0000"):
            list(socket)


def test_another_sites_page_needs_the_token(hosted):
    site = {"origin": "https://example.org"}
    with pytest.raises(InvalidStatus, match="403"):
        hosted.socket("/v1/listen", subprotocols=["token", "wrong"], **site)
    with hosted.socket("/v1/listen", subprotocols=["token", hosted.address.token], **site) as own:
        assert own.subprotocol == "token"


def test_streams_take_seats_and_give_them_back(hosted):
    def refused():
        try:
            with hosted.socket("/v1/listen"):
                return None
        except InvalidStatus as refusal:
            return refusal.response.status_code

    eventually(lambda: not refused())
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(hosted.socket("/v1/listen")).send(SAMPLE.read_bytes()[:20_000])
        assert refused() == 503
    eventually(lambda: not refused())


def test_a_long_endpointing_is_told_after_the_utterances_end_and_nothing_unclear_is():
    results = Results(Query.of({"endpointing": "2000", "utterance_end_ms": "1000"}), [0, 1], {})
    said = Segment(0, 0).with_words([word(0, 0.5, "yes"), word(0.5, 1, "[unclear]")])
    events = [Final(said), *(Settled(16_000 * own) for own in (1, 2, 3, 4))]
    first, end, second = (message for event in events for message in results.of(event))
    assert first["channel"]["alternatives"][0]["transcript"] == "yes"
    assert (first["speech_final"], end["type"], second["speech_final"]) == (
        False,
        "UtteranceEnd",
        True,
    )


def test_streams_leave_no_threads_behind(hosted, connect):
    threads = psutil.Process(hosted.process.pid).num_threads
    before = threads()
    for _ in range(20):
        transcribed(connect, [SAMPLE.read_bytes()[:6000]], language="en")
    assert threads() < before + 15
