"""Networks that transformers runs."""

from pathlib import Path
from typing import Any

import transformers

from switchscribe.core.errors import ModelError
from switchscribe.models.whisper.kernels import Kernels


def quieten() -> None:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def network(kind: Any, folder: Path, kernels: Kernels) -> Any:
    """Left to itself, the library fills in missing weights at random."""
    model, report = kind.from_pretrained(
        folder, dtype=kernels.dtype, output_loading_info=True, trust_remote_code=False
    )
    if lacking := [key for key in report["missing_keys"] if "masked_spec_embed" not in key]:
        raise ModelError(f"the checkpoint in {folder} is incomplete: it lacks {min(lacking)}")
    return model.to(kernels.device).eval()


def setup_of(kernels: Kernels) -> str:
    return f"transformers, {kernels.device.type}, {str(kernels.dtype).removeprefix('torch.')}"
