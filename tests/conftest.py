import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from serving import Server
from support import SAMPLE, read_audio
from switchscribe.models.engine import Engine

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
        yield


@pytest.fixture(scope="session")
def recordings():
    folder = Path(os.environ.get("SWITCHSCRIBE_TEST_DATA", ""))
    if not (folder / "meetings").is_dir():
        pytest.skip("SWITCHSCRIBE_TEST_DATA does not name the folder of shared recordings")
    return folder


@pytest.fixture(scope="session")
def sample():
    return read_audio(SAMPLE)


@pytest.fixture(scope="session")
def tiny(own_cache):
    return Engine("tiny", device="cpu")


@pytest.fixture(scope="session")
def small(own_cache):
    return Engine("small", device="cpu")


@pytest.fixture(scope="session")
def server(own_cache, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), "--max-meetings", 100) as running:
        yield running
        assert "Traceback" not in running.messages
