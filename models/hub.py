"""Finds the files of a model, downloading them the first time."""

import re
from contextlib import suppress
from pathlib import Path

from switchscribe.core.errors import ModelError, first_line
from switchscribe.models.cache import read_json
from switchscribe.models.catalogue import entry_of, is_folder

ANSWER_S = 5
# In order of preference; a repository often holds the same weights in several formats.
WEIGHTS = (
    "model.safetensors",
    "model-*.safetensors",
    "model.bin",
    "pytorch_model.bin",
    "model.int8.onnx",
    "model.onnx",
)
VOCABULARIES = "tokenizer.json", "vocab.json", "tokens.txt"
SMALL_FILES = "*.json", "merges.txt", "tokens.txt", "vocab.txt", "speech-lora/*.safetensors"


def model_folder(name: str) -> Path:
    """Once a model is cached, this does not touch the network."""
    if folder := cached_folder(name):
        return folder
    from huggingface_hub.errors import RepositoryNotFoundError

    try:
        for weights in WEIGHTS:
            if folder := _snapshot(name, weights, offline=False):
                return folder
    except RepositoryNotFoundError as error:
        message = f"unknown model '{name}': no such folder, and no such public model on the hub"
        raise ModelError(message) from error
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cure = "check the name and the network, or give a folder that holds the model"
        raise ModelError(f"{_failure(repository_of(name), error)}; {cure}") from error
    raise ModelError(f"{repository_of(name)} holds no weights with a vocabulary")


def cached_folder(name: str) -> Path | None:
    if is_folder(name):
        return Path(name).expanduser()
    for weights in WEIGHTS:
        with suppress(OSError, ValueError):
            if folder := _snapshot(name, weights, offline=True):
                return folder
    return None


def repository_of(name: str) -> str:
    return entry.repository if (entry := entry_of(name)) else name


def _snapshot(name: str, weights: str, offline: bool) -> Path | None:
    from huggingface_hub import snapshot_download

    entry = entry_of(name)
    folder = Path(
        snapshot_download(
            repository_of(name),
            revision=entry.revision if entry else None,
            allow_patterns=[*SMALL_FILES, weights],
            local_files_only=offline,
        )
    )
    parts = read_json(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    whole = "*" not in weights or all((folder / part).exists() for part in set(parts))
    vocabulary = any((folder / file).exists() for file in VOCABULARIES)
    return folder if vocabulary and whole and any(folder.glob(weights)) else None


def hub_file(repository: str, name: str) -> Path:
    """Once the file is cached, this does not touch the network."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    if path := cached_file(repository, name):
        return path
    try:
        # A download keeps trying for half a minute, which each run without a network would wait.
        get_hf_file_metadata(hf_hub_url(repository, name), timeout=ANSWER_S)
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # as above
        raise ModelError(_failure(repository, error.__cause__ or error)) from error


def cached_file(repository: str, name: str) -> Path | None:
    """`hf_hub_download` asks the hub about its user agent even for local files only."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def _failure(repository: str, error: BaseException) -> str:
    return f"could not download {repository} ({re.split(r'[.] | for url', first_line(error))[0]})"
