"""How loud an input is, and whether something is wrong with it."""

import math
from collections.abc import Callable

import numpy as np

from switchscribe.core.pcm import PcmFormat

FLOOR_DB = -90.0
SILENT_DB = -70.0  # even a quiet room is above this
# Conference microphones mute their pauses, so one that has been heard gets more time.
SILENT_AT_START_S, SILENT_LATER_S = 3.0, 30.0
CLIPPED, CLIPPED_SHARE = 0.99, 0.005
BETWEEN_WARNINGS_S = 30.0
FALL_DB_A_SECOND = 30.0


class Levels:
    def __init__(self, format: PcmFormat, on_notice: Callable[[str], object]) -> None:
        self._format, self._on_notice = format, on_notice
        self.peak_db = FLOOR_DB  # falls slowly, as a meter's needle does
        self._time_s = self._clipped_share = self._next_clip_warning_s = 0.0
        self._silent_warning_s = SILENT_AT_START_S

    def add(self, pcm: bytes) -> None:
        if not len(frames := self._format.floats(pcm)):
            return
        seconds = len(frames) / self._format.sample_rate
        self._time_s += seconds
        swing = float(np.ptp(frames, axis=0).max()) / 2  # which an offset does not change
        peak_db = 20 * math.log10(swing + 1e-9)
        self.peak_db = max(peak_db, self.peak_db - FALL_DB_A_SECOND * seconds, FLOOR_DB)
        if peak_db > SILENT_DB:
            self._silent_warning_s = self._time_s + SILENT_LATER_S
        elif self._time_s >= self._silent_warning_s:
            self._silent_warning_s = math.inf
            self._on_notice("the input is silent; is it muted, or the wrong one?")

        share = float((np.abs(frames) > CLIPPED).mean())
        self._clipped_share += min(seconds, 1) * (share - self._clipped_share)
        if self._clipped_share > CLIPPED_SHARE and self._time_s >= self._next_clip_warning_s:
            self._next_clip_warning_s = self._time_s + BETWEEN_WARNINGS_S
            self._on_notice("the input is clipping; turn its gain down")
