"""Where a published data set's files are, and the recordings that are made of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from switchscribe.core.audio import SAMPLE_RATE, Samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.disk import replacing


def from_hub(repository: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    """Without a network, what was downloaded before."""
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                repository, repo_type="dataset", revision=revision, allow_patterns=list(patterns)
            )
        )
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise InputError(
            f"could not download {repository} ({first_line(error).partition('. ')[0]}); check the "
            "network and that HF_TOKEN has accepted its terms, or give a folder that holds it"
        ) from error


def mix_into(path: Path, parts: Sequence[tuple[int, Samples]]) -> None:
    """Each part from its sample on, over silence."""
    mixed = np.zeros(max(start + len(samples) for start, samples in parts), np.float32)
    for start, samples in parts:
        mixed[start : start + len(samples)] += samples
    mixed /= max(float(np.abs(mixed).max(initial=0)), 1)
    with replacing(path) as file:
        soundfile.write(file, mixed, SAMPLE_RATE, "PCM_16", format="FLAC")
