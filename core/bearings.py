"""Where sound comes from. A place is an azimuth in degrees, or one of three that have none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

WEARER, OTHERS, REMOTE = -1.0, -2.0, -3.0  # others than a wearer, or than the far end of a call
SAME_DEGREES = 12  # what one talker's bearings scatter by


class Bearing(NamedTuple):
    sample: int
    place: float
    weight: float


def apart(one: ArrayLike, other: ArrayLike) -> NDArray[np.float64]:
    """In degrees. A place without an azimuth lies opposite every other."""
    turn = np.abs((np.subtract(one, other) + 180) % 360 - 180)
    return np.asarray(np.where(np.minimum(one, other) < 0, 180.0 * np.not_equal(one, other), turn))


def main_place(places: ArrayLike, weights: ArrayLike) -> float:
    """The middle of the heaviest cluster, since echoes come from anywhere."""
    places, weights = np.asarray(places, float), np.asarray(weights, float) + 1e-9
    candidates = np.unique(places.round())
    nearness = np.exp(-np.square(apart(candidates[:, None], places) / SAME_DEGREES)) * weights
    best = nearness.sum(1).argmax()
    if candidates[best] < 0:
        return float(candidates[best])
    mean = (nearness[best] * np.exp(1j * np.radians(places))).sum()
    return float(np.degrees(np.angle(mean)) % 360)


def place_of(bearings: Sequence[Bearing]) -> float | None:
    return (
        main_place([b.place for b in bearings], [b.weight for b in bearings]) if bearings else None
    )
