"""What every recogniser must do."""

import pytest

from support import TURNS, error_rate, turn_audio
from switchscribe.core.segments import join_words
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Request


@pytest.mark.parametrize("backend", ["torch", "faster-whisper"])
def test_each_row_has_its_own_language_and_prompt_and_gets_timed_words(sample, backend):
    if backend == "faster-whisper":
        pytest.importorskip("faster_whisper")
    recogniser = Engine("small", backend=backend, device="cpu").recogniser
    requests = [
        Request(turn_audio(sample, index), TURNS[index]["language"], prompt)
        for index, prompt in [(0, ""), (1, ""), (2, "A meeting.")]
    ]
    assert recogniser.setup.startswith(backend)
    for request, turn, words in zip(requests, TURNS, recogniser.recognise(requests), strict=False):
        assert error_rate(turn["words"], join_words(words)) < 0.25
        assert {word.language for word in words} == {request.language}
        assert all(0 < word.probability <= 1 for word in words)
        times = [time for word in words for time in (word.start_sample, word.end_sample)]
        assert times == sorted(times)
        assert words[0].start < 0.4
        assert -0.6 < words[-1].end - len(request.samples) / 16_000 <= 0
    choosing = [
        Request(requests[1].samples, "en", among=own, plain=True, beam=2)
        for own in (["en", "de"], ["fr"])
    ]
    assert [words[0].language for words in recogniser.recognise(choosing)] == ["de", "fr"]
