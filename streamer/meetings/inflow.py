"""How a sender's audio is arriving just now."""

import math
import time
from collections import deque

from switchscribe.core.pcm import Chunk, PcmFormat

RECENT_S = 2.5
FLOOD = 2.5  # times the pace of speech


class Inflow:
    def __init__(self, format: PcmFormat) -> None:
        self._format, self._heard_at = format, -math.inf
        self._arrivals: deque[tuple[float, int]] = deque()  # the time, and the frames so far

    def add(self, chunk: Chunk) -> None:
        self._heard_at = time.monotonic()
        if isinstance(chunk, bytes):
            before = self._arrivals[-1][1] if self._recent() else 0
            self._arrivals.append((time.monotonic(), before + self._format.count(chunk)))

    @property
    def alive(self) -> bool:
        """A socket can stay open long after its link has gone."""
        return time.monotonic() - self._heard_at < RECENT_S

    @property
    def flowing(self) -> bool:
        return bool(self._recent())

    @property
    def catching_up(self) -> bool:
        recent = self._recent()
        frames = recent[-1][1] - recent[0][1] if recent else 0
        return frames > FLOOD * RECENT_S * self._format.sample_rate

    def _recent(self) -> deque[tuple[float, int]]:
        while self._arrivals and self._arrivals[0][0] < time.monotonic() - RECENT_S:
            self._arrivals.popleft()
        return self._arrivals
