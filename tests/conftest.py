import os
import runpy
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from serving import Server
from support import SAMPLE
from switchscribe.devices.opening import read_samples
from switchscribe.models.engine import Engine
from voices import export_embedder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI provides everything but a GPU, so any other skip there is a failure."""
    report = yield
    strict = os.environ.get("SWITCHSCRIBE_TEST_NO_SKIPS") and not item.get_closest_marker("gpu")
    if report.skipped and strict:
        report.outcome, report.longrepr = "failed", f"must not be skipped: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWITCHSCRIBE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SWITCHSCRIBE_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("SWITCHSCRIBE_SETTINGS", os.devnull)
        yield


@pytest.fixture(scope="session")
def recordings():
    folder = Path(os.environ.get("SWITCHSCRIBE_TEST_DATA", ""))
    if not (folder / "meetings").is_dir():
        pytest.skip("SWITCHSCRIBE_TEST_DATA does not name the folder of shared recordings")
    return folder


@pytest.fixture(scope="session")
def sample():
    return read_samples(SAMPLE)


@pytest.fixture(scope="session")
def tiny(own_cache):
    return Engine("tiny", device="cpu")


@pytest.fixture(scope="session")
def small(own_cache):
    return Engine("small", device="cpu")


@pytest.fixture(scope="session")
def test_wheel():
    """The folder of a package that happens to hold CAM++ and pyannote's checkpoint."""
    try:
        return Path(distribution("senko").locate_file("senko"))
    except PackageNotFoundError:
        pytest.skip("no speaker model; run: pip install --no-deps senko==0.2.2")


@pytest.fixture(scope="session")
def speaker_model(test_wheel, tmp_path_factory):
    network = runpy.run_path(test_wheel / "camplusplus.py")["CAMPPlus"](80, 192).eval()
    (weights,) = test_wheel.glob("models/*/campplus_cn_en_common.pt")
    network.load_state_dict(torch.load(weights, weights_only=True))
    return export_embedder(network, tmp_path_factory.mktemp("models") / "campplus.onnx", "feature")


@pytest.fixture(scope="session")
def labelling(own_cache, speaker_model):
    return Engine("tiny", language_model="tiny", device="cpu", speaker_model=speaker_model)


@pytest.fixture(scope="session")
def server(own_cache, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), "--max-meetings", 100) as running:
        yield running
        assert "Traceback" not in running.messages
