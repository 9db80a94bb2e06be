"""A model's small files, and where weights that are derived from it are kept."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path


def cache_path(sources: Iterable[Path], kind: str) -> Path:
    """A path that changes whenever one of the source files does."""
    identity = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in sources]
    folder = Path(os.environ.get("SWITCHSCRIBE_CACHE") or user_cache_path("switchscribe"))
    return folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}-{kind}"


@contextmanager
def building(path: Path) -> Iterator[Path]:
    """A place to make a file or folder that then appears at `path` whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        if not path.is_dir():  # another process may have been quicker
            draft.replace(path)


def read_json(path: Path) -> dict[str, Any]:
    """An absent file reads as empty."""
    return json.loads(path.read_bytes()) if path.exists() else {}
