"""The runtime, with real `tiny` weights."""

import asyncio
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from support import TURNS, error_rate, turn_audio
from switchscribe.core.errors import ModelError
from switchscribe.core.segments import join_words
from switchscribe.models.hub import model_folder
from switchscribe.models.recogniser import Request, Slices
from switchscribe.models.scheduler import Priority
from switchscribe.models.whisper import onednn
from switchscribe.models.whisper.loading import choose_kernels, load_whisper
from switchscribe.models.whisper.search import Opening


def load(precision="float32", device="cpu", folder=None, static=None):
    folder = folder or model_folder("tiny")
    return load_whisper("tiny", folder, choose_kernels(device, precision), static)


@pytest.fixture(scope="module")
def exact():
    return load()


@pytest.fixture(scope="module")
def requests(sample):
    turns = [Request(turn_audio(sample, i), turn["language"]) for i, turn in enumerate(TURNS[:4])]
    return [*turns, Request(sample[:400_000], "en", "Welcome to our meeting.")]


@pytest.mark.parametrize("timestamps", [True, False])
def test_float32_gives_the_greedy_tokens_of_transformers(exact, requests, timestamps):
    transformers = pytest.importorskip("transformers")
    folder = model_folder("tiny")
    reference = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
    prompts = [exact.vocabulary.prompt(r.language, timestamps=timestamps) for r in requests]
    decodes = exact.decode(requests, lambda row, *_: Opening(prompts[row]))
    for request, prompt, decoded in zip(requests, prompts, decodes, strict=True):
        features = extractor(request.samples, sampling_rate=16_000, return_tensors="pt")
        (expected,) = reference.generate(
            features.input_features,
            language=request.language,
            task="transcribe",
            return_timestamps=timestamps,
            force_unique_generate_call=True,
        )
        assert prompt + decoded.tokens == expected.tolist()


def test_a_beam_finds_what_transformers_finds_with_one(exact, requests):
    transformers = pytest.importorskip("transformers")
    reference = transformers.WhisperForConditionalGeneration.from_pretrained(model_folder("tiny"))
    processor = transformers.WhisperProcessor.from_pretrained(model_folder("tiny"))
    plain = [replace(own, plain=True) for own in requests[1:4:2]]
    found = list(map(join_words, exact.recognise([replace(own, beam=5) for own in plain])))
    for request, text in zip(plain, found, strict=True):
        features = processor(request.samples, sampling_rate=16_000, return_tensors="pt")
        (tokens,) = reference.generate(**features, language="de", num_beams=5, early_stopping=True)
        assert text == processor.decode(tokens, skip_special_tokens=True).strip()
    assert found != list(map(join_words, exact.recognise(plain)))


def test_a_beam_keeps_to_the_grammar_of_timestamps_and_times_its_words(exact, requests):
    (greedy,), (beamed,) = (exact.recognise([replace(requests[0], beam=n)]) for n in (1, 3))
    assert error_rate(join_words(greedy), join_words(beamed)) == 0
    assert [own.start for own in beamed] == pytest.approx([own.start for own in greedy], abs=0.1)
    assert min(own.probability for own in beamed) < max(own.probability for own in beamed) < 1


def test_the_static_step_that_graphs_capture_gives_the_same_words(exact, requests):
    static = load(static=True)
    for batch in (requests, requests[:2]):  # the second meets what the first left in the buffers
        for ours, expected in zip(static.recognise(batch), exact.recognise(batch), strict=True):
            assert [(w.text, w.start) for w in ours] == [(w.text, w.start) for w in expected]


def test_the_static_step_never_reads_a_value_back_from_the_device(requests):
    """A CUDA graph cannot hold an operator that waits for the device."""
    static = load(static=True)
    static.recognise(requests[:2])
    with torch.inference_mode(), torch.profiler.profile() as profile:
        static.searches[0]._step(static.searches[0]._rows, 0)
    operators = {event.key for event in profile.key_averages()}
    assert "aten::bmm" in operators
    assert not operators & {"aten::item", "aten::nonzero", "aten::masked_select"}


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_cuda_gives_the_words_of_the_cpu(exact, requests, precision):
    cuda = load(precision, "cuda")
    found = [join_words(words) for words in cuda.recognise(requests[:4])]
    expected = [join_words(words) for words in exact.recognise(requests[:4])]
    assert cuda.searches[0].graphs
    assert error_rate(" ".join(expected), " ".join(found)) <= 0.1 * (precision != "float32")
    slices = [Slices(requests[1].samples, [(0, 80), (50, 130)])]
    assert np.allclose(*(m.identify(slices)[0].probabilities for m in (cuda, exact)), atol=0.1)


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_a_row_does_not_depend_on_its_batch_mates(requests, precision):
    model = load(precision)
    together = model.recognise(requests)
    for request, words in zip(requests, together, strict=True):
        (alone,) = model.recognise([request])
        assert [(w.text, w.start, w.end) for w in alone] == [
            (w.text, w.start, w.end) for w in words
        ]


def test_int8_stays_close_to_float32(exact, requests):
    english = requests[::2][:2]
    ours, expected = (m.recognise(english) for m in (load("auto"), exact))
    assert error_rate(*(" ".join(map(join_words, rows)) for rows in (expected, ours))) == 0
    probabilities = [[w.probability for words in rows for w in words] for rows in (ours, expected)]
    assert np.median(np.abs(np.subtract(*probabilities))) < 0.02


def test_quantised_weights_are_cached_and_a_broken_cache_is_rebuilt(
    tmp_path, monkeypatch, requests
):
    if onednn.int8_kernels() is None:
        pytest.skip("this processor has no int8 path")
    monkeypatch.setenv("SWITCHSCRIBE_CACHE", str(tmp_path))
    expected = load("int8").recognise(requests[:1])
    (cached,) = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(onednn.Int8Kernels, "quantise")
        assert load("int8").recognise(requests[:1]) == expected
    cached.write_bytes(b"rubbish")
    assert load("int8").recognise(requests[:1]) == expected
    assert cached.stat().st_size > 1e6


def test_a_checkpoint_as_a_training_run_saves_it(tmp_path, exact, requests):
    """Pickled shards, no tokenizer.json and no generation settings."""
    source = model_folder("tiny")
    for name in ("config.json", "vocab.json", "merges.txt", "added_tokens.json"):
        shutil.copy(source / name, tmp_path)
    weights = load_file(source / "model.safetensors")
    places = {name: f"part{index % 2}.bin" for index, name in enumerate(weights)}
    for part in set(places.values()):
        torch.save({n: w for n, w in weights.items() if places[n] == part}, tmp_path / part)
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": places}))
    (ours,), (expected,) = (m.recognise(requests[:1]) for m in (load(folder=tmp_path), exact))
    assert join_words(ours) == join_words(expected)
    assert np.median([abs(a.start - b.start) for a, b in zip(ours, expected, strict=True)]) < 0.15


@pytest.mark.parametrize("broken", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_broken_checkpoint_is_one_clear_error(tmp_path, broken):
    for file in model_folder("tiny").iterdir():
        if file.name != broken:
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / broken).write_bytes(b"{rubbish")
    with pytest.raises(ModelError, match="cannot load"):
        load(folder=tmp_path)


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        (
            "en",
            ' Well, it\'s 3.5 "state-of-the-art" - no?',
            ["Well,", "it's", "3.5", '"state-of-the-art"', "- no?"],
        ),
        ("fr", " Ça va ? « Oui » !", ["Ça", "va ?", "« Oui » !"]),
        ("es", " ¿Qué tal? ¡Bien!", ["¿Qué", "tal?", "¡Bien!"]),
        ("en", " It costs $5", ["It", "costs", "$5"]),
        ("zh", "在,2020,3.5", ["在,", "2020,3.5"]),
        ("vi", " Tiếng Việt", ["Tiếng", "Việt"]),
        ("zh", "我们用transformers，翾。", ["我们", "用", "transformers，", "翾。"]),
    ],
)
def test_tokens_become_words(exact, language, text, words):
    spellings = exact.vocabulary.words(exact.vocabulary.encode(text), language)
    assert [spelling.text for spelling in spellings] == words


def test_a_brief_window_gives_the_words_of_a_whole_one(exact, requests):
    for request in requests[0], requests[2]:
        brief = replace(request, brief=True)
        (ours,), (whole,) = exact.recognise([brief]), exact.recognise([request])
        assert error_rate(join_words(whole), join_words(ours)) == 0
        assert [w.start for w in ours[1:]] == pytest.approx([w.start for w in whole[1:]], abs=0.3)


@pytest.mark.parametrize("static", [False, True])
def test_a_draft_changes_nothing_and_settled_words_are_not_given_again(requests, static):
    model, request = load(static=static), replace(requests[0], brief=True)
    (words,) = model.recognise([request])
    wrong = replace(words[4], text="banana")
    variants = [
        replace(request, settled=words[:settled], draft=draft)
        for settled, draft in [
            (0, words),
            (0, [*words[:4], wrong, *words[5:]]),
            (3, words[3:6]),
            (3, [*words[3:], wrong]),
            (len(words), []),
        ]
    ]
    *results, _ = model.recognise([*variants, requests[1]])
    for variant, result in zip(variants, results, strict=True):
        expected = words[len(variant.settled) :]
        assert [(w.text, w.start) for w in result] == [(w.text, w.start) for w in expected]
        assert [w.probability for w in result] == pytest.approx(
            [w.probability for w in expected], abs=0.01
        )


def test_live_work_interrupts_a_batch_and_changes_neither_result(tiny, requests):
    brief, order = replace(requests[0], brief=True), []

    async def main():
        batch = tiny.recognise(requests)
        batch[0].add_done_callback(lambda _: order.append("file"))
        while not order:
            await asyncio.sleep(0.005)
        urgent = await tiny.at(Priority.LIVE).recognise([brief])[0]
        order.append("live")
        return urgent, await asyncio.gather(*batch)

    tiny.watch_batches(lambda *_: order or order.append("begun"))
    urgent, results = asyncio.run(main())
    assert order == ["begun", "live", "file"]

    async def apart():
        return await tiny.recognise([brief])[0], await asyncio.gather(*tiny.recognise(requests))

    assert asyncio.run(apart()) == (urgent, results)


def test_rounding_to_float8_keeps_the_words(exact, requests):
    (rounded,), (plain,) = (own.recognise(requests[:1]) for own in (load("float8"), exact))
    assert error_rate(join_words(plain), join_words(rounded)) < 0.1
    assert [own.probability for own in rounded] != [own.probability for own in plain]


@pytest.mark.parametrize("static", [False, True])
def test_a_rough_look_tells_languages_too_whatever_shares_its_batch(sample, static):
    model = load(static=static)
    clips = [turn_audio(sample, 0), turn_audio(sample, 3), sample[:400_000]]
    batch = [Slices.whole(clip, rough) for clip in clips for rough in (True, False)]
    together = model.identify(batch)
    likeliest = [model.languages[own.probabilities.argmax()] for own in together]
    assert likeliest[0] == "en" and likeliest[:4:2] == likeliest[1:4:2]
    for request, found in zip(batch, together, strict=True):
        (alone,) = model.identify([request])
        assert len(found.features) >= len(request.samples) // 1600
        assert found.probabilities == pytest.approx(alone.probabilities, abs=1e-3)
