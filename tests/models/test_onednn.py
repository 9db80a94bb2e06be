import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from support import SAMPLE
from switchscribe.models.whisper.audio_cache import ByteCache
from switchscribe.models.whisper.onednn import int8_kernels
from switchscribe.models.whisper.prepacking import Prepacker


@pytest.fixture
def kernels():
    return int8_kernels() or pytest.skip("this processor has no int8 path")


def test_outliers_in_one_channel_or_one_row_do_not_ruin_the_rest(kernels):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(256, 384), torch.randn(256), torch.randn(50, 384)
    x[:, 7] *= 40
    weight[:, 7] /= 40
    x[3] *= 1000
    x[4] = 0
    named = [("product.a.weight", weight), ("product.a.bias", bias)]
    ours = kernels.linear(kernels.quantise(named), "product.a", torch.float32)(x)
    exact = x @ weight.T + bias
    assert ((ours - exact).norm(dim=1) / exact.norm(dim=1)).median() < 0.03
    assert torch.allclose(ours[4], bias, atol=1e-3)


@pytest.mark.parametrize("sharpness", [0.01, 1, 5, 50])
def test_attention_is_right_however_large_the_scores(kernels, sharpness):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 1, 2, 300, 64).to(kernels.dtype)
    query, key = query * sharpness, key - key.mean(2, True)
    exact = (query.float() @ key.float().mT).softmax(-1) @ value.float()
    assert (kernels.attend_window(query, key, value) - exact).norm() < 0.05 * exact.norm()


def test_a_processor_with_only_avx2_gets_reduced_range_and_the_right_words(kernels):
    script = (
        "import switchscribe, sys\n"
        "from switchscribe.models.whisper.onednn import int8_kernels\n"
        "transcript = switchscribe.transcribe(sys.argv[1], 'en', model='tiny')\n"
        "print(int8_kernels().levels, transcript.text)"
    )
    limits = {
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "CUDA_VISIBLE_DEVICES": "",
    }
    line = [sys.executable, "-P", "-c", script, SAMPLE]
    printed = subprocess.check_output(line, env=os.environ | limits, text=True).lower()
    assert printed.startswith("63 good morning")


def test_weights_of_a_known_shape_are_packed_without_onednn_to_the_same_effect(kernels):
    torch.manual_seed(0)
    x, shared = torch.randn(5, 128), replace(kernels, prepacked=Prepacker())
    for _ in range(3):
        named = [("product.a.weight", torch.randn(192, 128)), ("product.a.bias", torch.randn(192))]
        quick, usual = (
            own.linear(own.quantise(named), "product.a", torch.float32)
            for own in (shared, replace(kernels, prepacked=Prepacker()))
        )
        assert torch.equal(quick(x), usual(x))


@pytest.mark.parametrize("queries", [1, 5, 40])
def test_attention_over_bytes_is_right_whatever_the_other_rows_length(queries):
    torch.manual_seed(0)
    query, (key, value) = torch.randn(2, 3, queries, 64) / 4, torch.randn(2, 2, 3, 100, 64) + 3
    exact, cache = (query @ key.mT).softmax(-1) @ value, ByteCache()
    bias = torch.where(torch.arange(160) < 100, 0, -torch.inf).expand(2, 1, 1, -1)
    alone = cache.attend(query, *cache.stowed(key, value, 100), None)
    assert (alone - exact).norm() < 0.03 * (exact - 3).norm()
    assert torch.allclose(
        cache.attend(query, *cache.stowed(key, value, 160), bias), alone, atol=1e-4
    )
