"""SHAS's two searches for cuts, over a probability for each frame (Tsiamas et al., 2022)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import Floats

Stretch = tuple[int, int]


@dataclass(frozen=True)
class Search:
    """Lengths are in frames."""

    longest: int
    shortest: int
    threshold: float

    def divide(self, probabilities: Floats) -> list[Stretch]:
        """pDAC: split at the least likely frame that leaves two parts, until all are short."""
        inside = np.flatnonzero(probabilities >= self.threshold)
        found, waiting = [], [inside] if len(inside) else []
        while waiting:
            own = waiting.pop()  # the frames of a stretch that reach the threshold
            start, end = int(own[0]), int(own[-1]) + 1
            if end - start < self.longest:
                found.append((start, end))
                continue
            frames = np.arange(start + 1, end - 1)
            before, after = np.searchsorted(own, frames), np.searchsorted(own, frames, "right")
            usable = np.minimum(own[before - 1] + 1 - start, end - own[after]) > self.shortest
            # If no split leaves two parts, a scrap lies far from the rest. It is kept too.
            cut = _lowest(probabilities, frames[usable] if usable.any() else frames)
            waiting += [own[own > cut], own[own < cut]]
        return found

    def stream(self, probabilities: Floats) -> list[Stretch]:
        """pSTRM: fill a buffer, give out its first part, and carry the rest."""
        inside = np.flatnonzero(probabilities >= self.threshold)
        found, start = [], 0
        while (next_inside := np.searchsorted(inside, start)) < len(inside):
            start = int(inside[next_inside])
            buffer = probabilities[start : start + self.longest]
            own, used = self.step(buffer, goes_on=start + self.longest < len(probabilities))
            found += [(start + first, start + last) for first, last in own]
            start += used
        return found

    def step(self, buffer: Floats, goes_on: bool) -> tuple[list[Stretch], int]:
        """The segment that a buffer gives, if any, and how many of its frames are used up."""
        inside = np.flatnonzero(buffer >= self.threshold)
        if not len(inside):
            return [], len(buffer)
        start, used = int(inside[0]), len(buffer)
        frames = np.arange(start + self.shortest + 1, len(buffer))
        if goes_on and len(frames) and buffer[cut := _lowest(buffer, frames)] < self.threshold:
            used = cut + 1
        return [(start, int(inside[inside < used][-1]) + 1)], used


def _lowest(probabilities: Floats, frames: NDArray[np.int64]) -> int:
    """Of several that are equally low, the middle one."""
    lowest = frames[probabilities[frames] == probabilities[frames].min()]
    return int(lowest[len(lowest) // 2])
