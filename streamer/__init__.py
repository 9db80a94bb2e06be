"""Transcribes long meetings in several languages, each word in the language it was spoken in."""

import os
from typing import TYPE_CHECKING

from switchscribe.core.lazy import importing

if TYPE_CHECKING:
    from switchscribe.api import transcribe
    from switchscribe.client.client import Client
    from switchscribe.core.errors import SwitchscribeError
    from switchscribe.core.segments import Segment, Word
    from switchscribe.formats import render
    from switchscribe.segmenters.protocol import Cuts, Segmenter
    from switchscribe.transcript import Transcript

# Before they are imported, since these libraries would otherwise report to their makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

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
__getattr__ = importing(__name__, _HOMES)
