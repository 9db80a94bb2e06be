"""What a live source of audio is."""

from collections.abc import AsyncIterator
from typing import Protocol

from switchscribe.core.pcm import Chunk, PcmFormat
from switchscribe.devices.profiles import Layout


class Source(Protocol):
    name: str
    format: PcmFormat
    layout: Layout | None

    def chunks(self) -> AsyncIterator[Chunk]:
        """Capture begins when the first is asked for."""
        ...

    def stop(self) -> None:
        """`chunks` ends after what has been captured."""
        ...
