"""Finds the files of a model, downloading them the first time."""

import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from switchscribe.core.errors import ModelError, first_line

DEFAULT_MODEL = "large-v3-turbo"
DEFAULT_LANGUAGE_MODEL = "small"  # large-v3-turbo is poor at short slices, and so is base in a room
SIZES = (
    *(size + suffix for size in ("tiny", "base", "small", "medium") for suffix in ("", ".en")),
    "large-v2",
    "large-v3",
    "large-v3-turbo",
)
ALIASES = {"auto": DEFAULT_MODEL, "turbo": "large-v3-turbo", "large": "large-v3"}
ANSWER_S = 5
# In order of preference; a repository often holds the same weights in several formats.
WEIGHTS = ("model.safetensors", "model-*.safetensors", "model.bin", "pytorch_model.bin")


def model_name(typed: str) -> str:
    """The full name of a size, a repository or a folder. A size wins over a folder like it."""
    name = ALIASES.get(typed.lower(), typed.lower())
    if name in SIZES:
        return name
    is_repository = typed.count("/") == 1 and not typed.startswith((".", "/", "~"))
    if is_repository or Path(typed).expanduser().is_dir():
        return typed
    close = get_close_matches(name, [*SIZES, *ALIASES], 1)
    cure = f"did you mean {close[0]}?" if close else "give a size such as small, or owner/name"
    raise ModelError(f"unknown model '{typed}': it is no Whisper size and no folder; {cure}")


def model_folder(name: str) -> Path:
    """Once a model is cached, this does not touch the network."""
    if name not in SIZES and Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError

    repository = f"openai/whisper-{name}" if name in SIZES else name

    def fetch(weights: str, offline: bool) -> Path | None:
        files = ["*.json", "*.txt", weights]
        folder = Path(snapshot_download(repository, allow_patterns=files, local_files_only=offline))
        vocabulary = any((folder / file).exists() for file in ("tokenizer.json", "vocab.json"))
        return folder if vocabulary and any(folder.glob(weights)) else None

    for weights in WEIGHTS:
        with suppress(OSError, ValueError):
            if folder := fetch(weights, offline=True):
                return folder
    try:
        for weights in WEIGHTS:
            if folder := fetch(weights, offline=False):
                return folder
    except RepositoryNotFoundError as error:
        message = f"unknown model '{name}': no such folder, and no such public model on the hub"
        raise ModelError(message) from error
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cure = "check the name and the network, or give a folder that holds the model"
        raise ModelError(f"{_failure(repository, error)}; {cure}") from error
    raise ModelError(f"{repository} holds no Whisper weights with a tokenizer")


def hub_file(repository: str, name: str) -> Path:
    """Once the file is cached, this does not touch the network."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    with suppress(OSError, ValueError):
        return Path(hf_hub_download(repository, name, local_files_only=True))
    try:
        # A download keeps trying for half a minute, which each run without a network would wait.
        get_hf_file_metadata(hf_hub_url(repository, name), timeout=ANSWER_S)
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # as above
        raise ModelError(_failure(repository, error.__cause__ or error)) from error


def _failure(repository: str, error: BaseException) -> str:
    return f"could not download {repository} ({re.split(r'[.] | for url', first_line(error))[0]})"
