"""Speakers by where they sit, for want of a model that knows their voices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from switchscribe.core.bearings import apart, main_place
from switchscribe.segmenters.viterbi import Labels
from switchscribe.speakers.clustering import LEAST_SPEAKER_S
from switchscribe.speakers.pieces import Piece

SEAT_DEGREES = 22  # either side; people at a table sit further apart than this


@dataclass(frozen=True)
class Seats:
    places: Sequence[float] = (0.0,)

    @property
    def count(self) -> int:
        return len(self.places)

    def label(self, pieces: Sequence[Piece]) -> Labels:
        """One without a place stays with the one before it."""
        labels = [0]
        for piece in pieces:
            labels.append(
                labels[-1] if piece.place is None else int(apart(piece.place, self.places).argmin())
            )
        return np.array(labels[1:], np.int64)


def find_seats(pieces: Sequence[Piece], most: int | None = None) -> Seats:
    placed = [(own.place, own.seconds) for own in pieces if own.telling and own.place is not None]
    places, seconds = np.array(placed).reshape(-1, 2).T
    seats: list[float] = []
    while len(places) and len(seats) != most:
        near = apart(seat := main_place(places, seconds), places) <= SEAT_DEGREES
        if seats and seconds[near].sum() < LEAST_SPEAKER_S:
            break
        seats.append(seat)
        places, seconds = places[~near], seconds[~near]
    return Seats(seats) if seats else Seats()
