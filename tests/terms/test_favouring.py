"""Terms in the decoder, with real weights."""

import json
from dataclasses import replace

import pytest
import torch

import switchscribe
from support import SAMPLE, command, error_rate, turn_audio
from switchscribe.core.errors import UsageError
from switchscribe.core.segments import join_words
from switchscribe.devices.opening import read_samples
from switchscribe.models.hub import model_folder
from switchscribe.models.recogniser import Request
from switchscribe.models.whisper.branches import Branches, Tip
from switchscribe.models.whisper.loading import choose_kernels, load_whisper
from switchscribe.models.whisper.search import Opening

OTHERS = tuple(f"{a}{b}{c}" for a in ("Mor", "Ev", "Plan", "Tod") for b in "aiu" for c in "lmnrs")


@pytest.fixture(scope="module", params=[False, True], ids=["eager", "static"])
def exact(request):
    kernels = choose_kernels("cpu", "float32")
    return load_whisper("tiny", model_folder("tiny"), kernels, request.param)


def test_a_branch_gets_the_likelihoods_of_a_decode_that_went_that_way(exact, sample):
    request, seen = Request(turn_audio(sample, 0), "en"), {}
    prompt, other = exact.vocabulary.prompt("en", timestamps=False), [502, 2010, 390]

    def branch(decoded, trail):
        branches = Branches(trail, exact._decoder, exact.kernels)
        branches.grow([Tip(1, 777), Tip(3, other[0])])
        branches.grow([Tip(3, other[1], (1,)), Tip(1, 999, (0,))])
        seen["branch"] = branches.grow([Tip(3, other[2], (1, 2))])[0]
        return decoded

    def trunk(decoded, trail):
        seen["trunk"] = Branches(trail, exact._decoder, exact.kernels).along_trunk()[6]
        return decoded

    (free,) = exact.decode([request], lambda *_: Opening(prompt, revise=branch))
    exact.decode([request], lambda *_: Opening(prompt, free.tokens[:3] + other, revise=trunk))
    assert torch.allclose(seen["branch"], seen["trunk"], atol=1e-3)


@pytest.mark.parametrize("way", [{}, {"beam": 3}, {"brief": True}], ids=str)
def test_a_term_is_written_as_listed_and_keeps_its_time(exact, sample, way):
    request = Request(turn_audio(sample, 0), "en", **way)
    free, listed, unrelated = exact.recognise(
        [request, *(replace(request, terms=own) for own in (("Next YEAR", *OTHERS), OTHERS))]
    )
    assert unrelated == free
    assert (
        join_words(listed) == join_words(free).replace("next year", "Next YEAR") != join_words(free)
    )
    assert [w.start for w in listed] == pytest.approx([w.start for w in free], abs=0.11)


def test_settled_words_stay_and_so_do_endings_and_the_case_of_common_words(exact, sample):
    request = Request(turn_audio(sample, 0), "en", brief=True)
    (free,) = exact.recognise([request])
    asked = replace(
        request, settled=free[:3], terms=("GOOD MORNING", "yea", "pla", "WE", "PLAN", "Next")
    )
    assert join_words(exact.recognise([asked])[0]) == join_words(free[3:])


def test_a_term_is_completed_after_its_first_word_is_settled(exact, sample):
    request = Request(turn_audio(sample, 0), "en", brief=True, terms=("Next YEAR",))
    (whole,) = exact.recognise([request])
    assert join_words(exact.recognise([replace(request, settled=whole[:-1])])[0]) == "YEAR."


def test_rare_names_are_found_among_others(small, recordings):
    rows = map(json.loads, (recordings / "speech/manifest.jsonl").read_text("utf-8").splitlines())
    names = "Narveson", "Rothbard", "Schwanberger", "博尔古纳县"
    clips = [row for row in rows if any(name in row["text"] for name in names)]
    requests = [
        Request(read_samples(recordings / "speech" / row["file"]), row["lang"], brief=True)
        for row in clips
    ]

    def heard(terms):
        asked = [replace(own, terms=terms) for own in requests]
        return " ".join(map(join_words, small.recogniser.recognise(asked)))

    said, free, listed = " ".join(row["text"] for row in clips), heard(()), heard(names + OTHERS)
    assert sum(name in listed for name in names) >= 3 > sum(name in free for name in names)
    assert error_rate(said, listed) < error_rate(said, free)


def test_the_command_and_the_call_take_terms(tmp_path):
    (tmp_path / "terms.txt").write_text("Next YEAR\n")
    options = "-m", "tiny", "-l", "en", "--speakers", "off", "--terms", tmp_path / "terms.txt"
    run = command("transcribe", SAMPLE, *options)
    assert "Next YEAR" in run.stdout
    assert "terms: 1 from" in run.stderr
    with pytest.raises(UsageError, match="plain decoding takes neither"):
        switchscribe.transcribe(SAMPLE, terms=["Next YEAR"], decoding="plain")


def test_a_backend_that_cannot_take_terms_is_refused():
    pytest.importorskip("faster_whisper")
    with pytest.raises(UsageError, match="cannot take terms"):
        switchscribe.transcribe(SAMPLE, "en", model="tiny", backend="faster-whisper", terms=["x"])


def test_a_row_that_is_stopped_at_the_edge_of_its_cache_leaves_nothing_unset_there(exact, sample):
    request, prompt = (
        Request(sample[:400_000], "en"),
        exact.vocabulary.prompt("en", timestamps=False),
    )
    grown = []

    def revise(decoded, trail):
        grown.append(Branches(trail, exact._decoder, exact.kernels).grow([Tip(1, 100)]))
        return decoded

    exact.searches.clear()
    exact.searches.append(search := exact._idle_search(1))
    with torch.inference_mode():
        for cache in search._buffers.text_cache:
            cache.fill_(torch.nan)
    exact.decode([request], lambda *_: Opening(prompt, most=33 - len(prompt), revise=revise))
    assert not grown[0].isnan().any()
