"""Transcribes long meetings in several languages, each word in the language it was spoken in.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from switchscribe.api import transcribe
    from switchscribe.client.client import Client
    from switchscribe.core.errors import SwitchscribeError
    from switchscribe.core.segments import Segment, Word
    from switchscribe.formats import render
    from switchscribe.segmenters.protocol import Cuts, Segmenter
    from switchscribe.transcript import Transcript

__all__ = [
    "Client",
    "Cuts",
    "Segment",
    "Segmenter",
    "SwitchscribeError",
    "Transcript",
    "Word",
    "render",
    "transcribe",
]

_HOMES = {
    "Client": "client.client",
    "Cuts": "segmenters.protocol",
    "Segment": "core.segments",
    "Segmenter": "segmenters.protocol",
    "SwitchscribeError": "core.errors",
    "Transcript": "transcript",
    "Word": "core.segments",
    "render": "formats",
    "transcribe": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
