"""The contract: what every recogniser must do."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import standins
from support import TURNS, collect, error_rate, in_blocks, recognise, stream, text_of, turn_audio
from switchscribe.core.errors import ModelError, UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment, join_words, plain
from switchscribe.events import Final
from switchscribe.models.backends.simple import Mark, transcript_in, words_in
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Can, Request
from switchscribe.pipeline import transcribe_live
from switchscribe.segmenters.language import LanguageSegmenter

# Those with real weights must also get the words right.
REAL = {"torch": "tiny", "faster-whisper": "tiny", "wav2vec2": "facebook/wav2vec2-base-960h"}
SERVED = {"transcriptions": "", "chat": "/chat/completions"}
RANDOM = {
    "mms": standins.mms,
    "sensevoice": lambda folder: standins.sherpa(folder, "sense_voice_ctc"),
    "paraformer": lambda folder: standins.sherpa(folder, "paraformer"),
    "wenet": lambda folder: standins.sherpa(folder, "wenet_ctc"),
    "qwen2-audio": standins.qwen2_audio,
    "phi-4-multimodal": standins.phi4_multimodal,
}


@pytest.fixture(scope="module", params=[*REAL, *SERVED, *RANDOM])
def backend(request, tmp_path_factory, tiny):
    for module in ("faster_whisper", "peft", "sherpa_onnx", "onnx"):
        pytest.importorskip(module, reason="it comes with the test extra")
    with ExitStack() as stack:
        if (name := request.param) in SERVED:
            model = f"m@{stack.enter_context(standins.remote(tiny.recogniser)).url}{SERVED[name]}"
        else:
            model = REAL.get(name) or RANDOM[name](tmp_path_factory.mktemp(name))
        runtime = name if name == "faster-whisper" else None
        engine = Engine(f"en={model}", ["en"], backend=runtime, device="cpu")
        yield SimpleNamespace(engine=engine, real=name not in RANDOM, can=engine.can("en"))


def heard(engine, *requests):
    async def ask():
        return await asyncio.gather(*engine.recognise(requests))

    return asyncio.run(ask())


def test_words_are_in_order_in_time_and_the_same_in_any_batch(backend, sample):
    requests = [Request(turn_audio(sample, index), "en", brief=True) for index in (2, 0)]
    together = heard(backend.engine, *requests)
    assert list(map(join_words, heard(backend.engine, requests[0]))) == [join_words(together[0])]
    for request, turn, words in zip(requests, TURNS[2::-2], together, strict=True):
        assert words
        assert {word.language for word in words} == {"en"}
        assert all(0 < word.probability <= 1 for word in words)
        assert all(plain(word.text) and word.text == word.text.strip() for word in words)
        times = [time for word in words for time in (word.start_sample, word.end_sample)]
        assert [0, *times, len(request.samples)] == sorted([0, *times, len(request.samples)])
        assert Can.TIMES not in backend.can or not any(word.estimated for word in words)
        if backend.real:
            assert error_rate(turn["words"], join_words(words)) < 0.4
            assert words[0].start < 0.4
            assert words[-1].end > len(request.samples) / 16_000 - 0.6


def test_a_scrap_of_silence_causes_no_fault(backend):
    (words,) = heard(backend.engine, Request(np.zeros(160, np.float32), "en", brief=True))
    assert all(word.end_sample <= 320 for word in words)


def test_it_serves_a_file_and_a_live_meeting(backend, sample):
    pause = np.zeros(24_000, np.float32)
    turns = (0, 2) if backend.real else (2,)
    audio = np.concatenate([x for index in turns for x in (turn_audio(sample, index), pause)])
    blocks, live = stream(in_blocks(audio, 12_800)), LanguageSegmenter().live()
    events = collect(transcribe_live(blocks, backend.engine, live, Languages(("en",))))
    finals = [event.segment for event in events if isinstance(event, Final)]
    for segments in (finals, recognise(audio, backend.engine, "en")):
        starts = [word.start_sample for segment in segments for word in segment.words]
        assert starts == sorted(starts) != []
        assert segments[-1].end_sample < len(audio) - len(pause) / 2
        said = " ".join(TURNS[index]["words"] for index in turns)
        assert not backend.real or error_rate(said, text_of(segments)) < 0.3


@pytest.mark.parametrize("runtime", ["torch", "faster-whisper"])
def test_a_whisper_takes_a_prompt_and_can_choose_the_language(sample, runtime):
    pytest.importorskip("faster_whisper")
    recogniser = Engine("small", backend=runtime, device="cpu").recogniser
    german = Request(turn_audio(sample, 1), "de", "Eine Besprechung.")
    choosing = [
        replace(german, language="en", prompt="", among=own, plain=True, beam=2)
        for own in (["en", "de"], ["fr"])
    ]
    words = recogniser.recognise([german, *choosing])
    assert recogniser.setup.startswith(runtime)
    assert error_rate(TURNS[1]["words"], join_words(words[0])) < 0.25
    assert [own[0].language for own in words] == ["de", "de", "fr"]


def test_mms_changes_its_adapter_with_the_language(sample, tmp_path):
    pytest.importorskip("transformers")
    engine = Engine(standins.mms(tmp_path), device="cpu")
    requests = [Request(turn_audio(sample, 2), code) for code in ("en", "de", "en")]
    first, german, again = map(join_words, heard(engine, *requests))
    assert (engine.recogniser.languages, first) == (("de", "en"), again)
    assert set() < set(german) - {" "} <= set("äöüß")
    assert set() < set(first) - {" "} <= set("abcdefgh")


def test_a_model_that_would_end_the_process_or_write_nonsense_is_refused(tmp_path):
    pytest.importorskip("sherpa_onnx")
    for name in ("other", "wenet", "mms"):
        (tmp_path / name).mkdir()
    with pytest.raises(ModelError, match="no SenseVoice, Paraformer or WeNet"):
        Engine(f"zh={standins.sherpa(tmp_path / 'other', 'zipformer')}", ["zh"])
    with pytest.raises(UsageError, match="say which language"):
        Engine(standins.sherpa(tmp_path / "wenet", "wenet_ctc"))
    config = standins.mms(tmp_path / "mms") / "config.json"
    config.write_text(
        config.read_text().replace('"num_hidden_layers": 1', '"num_hidden_layers": 2')
    )
    with pytest.raises(ModelError, match="incomplete"):
        Engine(tmp_path / "mms")


def test_text_becomes_words_and_takes_its_times_from_other_spellings():
    marks = [Mark(n * 10, n * 10 + 8, own) for n, own in enumerate(["我", "用", "▁lo", "ra", "好"])]
    words = words_in("我用LoRA，“好”。 Thanks - 3.5%", marks, "zh", 100)
    assert [own.text for own in words] == ["我", "用", "LoRA，", "“好”。", "Thanks -", "3.5%"]
    assert [(own.start_sample, own.end_sample) for own in words[2:4]] == [(20, 38), (40, 48)]
    assert [own.estimated for own in words] == [False] * 4 + [True] * 2


@given(
    st.text(max_size=30), st.lists(st.tuples(st.integers(0, 200), st.text(max_size=3)), max_size=6)
)
def test_any_text_keeps_its_letters_and_gets_times_in_order(text, marked):
    words = words_in(text, [Mark(at, at + 9, own) for at, own in marked], "en", 150)
    assert [c for c in join_words(words).casefold() if c.isalpha()] == [
        c for c in text.casefold() if c.isalpha()
    ]
    times = [0, *(time for own in words for time in (own.start_sample, own.end_sample)), 150]
    assert times == sorted(times)


def test_acronyms_keep_their_capitals():
    assert join_words(words_in("我们用 GPU 训练", [], "zh", 100)) == "我们用 GPU 训练"


def test_only_a_model_s_own_preamble_is_taken_off():
    assert transcript_in("The original content of this audio is: 'It's late.'") == "It's late."
    assert transcript_in(said := 'And then she told me: "go home"') == said


def test_a_long_speech_is_cut_for_a_recogniser_without_partials(sample, tiny):
    speech = np.concatenate([turn_audio(sample, index) for index in (0, 2, 4)] * 3)

    class Endless(LanguageSegmenter):
        async def __call__(self, blocks, engine, languages):
            async for block in blocks:
                now = block.end_sample
                whole, last = [Segment(0, now, "en")], now == len(speech)
                yield SimpleNamespace(
                    segments=whole * last, settled_sample=now, open=whole * (not last)
                )

    with standins.remote(tiny.recogniser) as server:
        engine = Engine(f"m@{server.url}")
        events = collect(
            transcribe_live(stream(in_blocks(speech)), engine, Endless(), Languages(("en",)))
        )
    text = text_of(event.segment for event in events if isinstance(event, Final))
    assert error_rate(" ".join(turn["words"] for turn in TURNS[::2] * 3), text) < 0.2
    assert 3 < len(server.requests) < 8
