"""What a result depends on, besides its recording and its settings."""

import hashlib
import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from switchscribe.models.cache import cache_path
from switchscribe.segmenters.lookup import file_of

RECOGNISING = (
    "av",
    "ctranslate2",
    "faster-whisper",
    "numpy",
    "onnxruntime",
    "sherpa-onnx",
    "silero-vad",
    "torch",
    "transformers",
)
SCORING = "meeteval", "opencc", "pyannote.metrics", "rapidfuzz", "rjieba", "unicode-rbnf"


def versions(names: Iterable[str] = ("switchscribe", *RECOGNISING, *SCORING)) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in names:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


@cache
def hardware() -> dict[str, str]:
    import torch

    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return {
        "processor": f"{processor}, {torch.get_num_threads()} threads",
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        "system": f"{platform.system()} {platform.machine()}",
        **({"gpu": torch.cuda.get_device_name()} if torch.cuda.is_available() else {}),
    }


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@cache
def code_of(*packages: str) -> str:
    """A checkout changes while its version stays. Only the modules directly in each count."""
    folders = (Path(import_module(f"switchscribe{own}").__path__[0]) for own in packages)
    return digest_of(file for folder in folders for file in sorted(folder.glob("*.py")))


def weights_of(path: Path) -> str:
    """Too large to read for each run, so they go by place, size and time."""
    files = sorted(own for own in path.iterdir() if own.is_file()) if path.is_dir() else [path]
    return cache_path(files, "weights").name


def plug_in_of(spec: str) -> list[str]:
    """Its source, the modules beside that, and the files that its settings name."""
    file = file_of(spec)
    named = [Path(own) for own in re.findall(r"=\s*([^,]+)", spec) if os.path.exists(own)]
    return [digest_of(sorted(file.parent.glob("*.py")) if file else ()), *map(weights_of, named)]
