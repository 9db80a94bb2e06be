"""The recognisers besides our own Whisper, and which of them a model's files are for."""

from pathlib import Path

from switchscribe.core.errors import ModelError, first_line
from switchscribe.core.extras import require
from switchscribe.models.cache import read_json
from switchscribe.models.catalogue import EXTRAS, REMOTE, Kind, entry_of
from switchscribe.models.hub import model_folder

AUDIO_LLMS = "qwen2_audio", "phi4_multimodal", "phi4mm"


def checked_kind(name: str) -> Kind:
    """Its extra is installed. Of a model that is known by name, that shows before any download."""
    entry = entry_of(name)
    kind = (
        "remote"
        if REMOTE.fullmatch(name)
        else entry.kind
        if entry
        else _kind_in(model_folder(name))
    )
    require(*EXTRAS.get(kind, ()), extra=kind)
    return kind


def _kind_in(folder: Path) -> Kind:
    try:
        config = read_json(folder / "config.json")
        family, classes = config.get("model_type"), str(config.get("architectures"))
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"cannot read {folder / 'config.json'}: {first_line(error)}") from error
    if (folder / "tokens.txt").exists() and any(folder.glob("*.onnx")):
        return "sherpa"
    if family not in (None, "whisper", *AUDIO_LLMS) and "ForCTC" not in classes:
        raise ModelError(
            f"{folder} holds a {family} model without a CTC head, which is no recogniser that runs "
            "here; see switchscribe models list"
        )
    return "audio-llm" if family in AUDIO_LLMS else "ctc" if "ForCTC" in classes else "whisper"
