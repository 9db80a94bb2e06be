import os

import pytest

from serving import Server


@pytest.fixture(scope="module")
def hosted(own_cache, speaker_model, tmp_path_factory):
    """A server that labels speakers. Whatever it writes lands under `home`."""
    home = tmp_path_factory.mktemp("hosted")
    (home / "tmp").mkdir()
    options = "--speaker-model", speaker_model, "--max-meetings", 3
    with Server(home / "data", *options, env=os.environ | {"TMPDIR": str(home / "tmp")}) as running:
        running.home, before = home, files_under(home)
        yield running
        assert "Traceback" not in running.messages
        assert files_under(home) == before


def files_under(folder):
    return {path for path in folder.rglob("*") if path.is_file()}
