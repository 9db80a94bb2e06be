"""The speakers of one meeting, whose labels stay while more of it is heard."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from switchscribe.core.bearings import OTHERS, REMOTE, WEARER
from switchscribe.core.segments import SpeakerTurn
from switchscribe.core.speakers import label_of
from switchscribe.speakers.clustering import Voices, find_voices
from switchscribe.speakers.floor import joined_turns
from switchscribe.speakers.naming import Likeness, names_for
from switchscribe.speakers.pieces import Piece
from switchscribe.speakers.seats import Seats, find_seats
from switchscribe.speakers.voiceprints import Voiceprint

# Voices are found among a bounded sample of the pieces, so the work is linear in the meeting:
RECENT = 120  # the newest, besides any that have no label yet,
EXAMPLES = 30  # so many older ones of each speaker,
THOROUGH = 1200  # and when a stream ends, so many more from all over.

FADING, FADED = 0.9, 0.1  # of the memory of a number, at each search
LEAST_CLAIM = 0.2
SPARE = 99


@dataclass(eq=False)
class _Entry:
    piece: Piece
    number: int | None = None  # of its speaker
    recalled: bool = False  # it stands for a speaker of an earlier process, and is in no turn
    held: dict[int, float] = field(default_factory=dict)  # how much it has had each number

    def remember(self) -> None:
        self.held = {number: FADING * own for number, own in self.held.items() if own > FADED}
        if self.number is not None:
            self.held[self.number] = self.held.get(self.number, 0) + 1


class Cast:
    """Its methods block, and may be called from any thread. Times are the meeting's."""

    def __init__(
        self, most: int | None = None, prints: Sequence[Voiceprint] = (), embeds: bool = True
    ) -> None:
        """Unless it `embeds`, people are told apart by their places alone."""
        self._most, self._prints, self.embeds = most, prints, embeds
        self._lock = threading.Lock()
        self._entries: list[_Entry] = []  # in order of arrival
        self._open: list[_Entry] = []  # the newest of a live stream, which may yet be cut otherwise
        self._voices: Voices | Seats = Voices()
        self._numbers = [0]  # the speaker of each voice
        self._labels: dict[int, str] = {}
        self._likeness: dict[int, Likeness] = {}  # of those who have a name
        self._earlier: dict[int, str] = {}  # the labels that an earlier process gave
        self._unsorted = 0  # pieces that have come since voices were last looked for
        self.turns: tuple[SpeakerTurn, ...] = ()  # all of them, as of the last `regroup`

    def recall(self, label: str, pieces: Iterable[Piece]) -> None:
        """Takes up a speaker whom an earlier process labelled, from some of their speech."""
        with self._lock:
            self._earlier[number := -1 - len(self._earlier)] = label
            self._entries += [_Entry(piece, number, recalled=True) for piece in pieces]
            self._labels[number] = label

    def add(self, pieces: Sequence[Piece], open: Sequence[Piece] | None = None) -> None:
        """`open` replaces the pieces that were open, if it is given."""
        with self._lock:
            self._entries += map(_Entry, pieces)
            self._unsorted += len(pieces)
            self._open = self._open if open is None else list(map(_Entry, open))

    def turns_of(self, pieces: Iterable[Piece]) -> tuple[SpeakerTurn, ...]:
        """Among the voices found so far. This is quick."""
        with self._lock:
            self._label(entries := list(map(_Entry, pieces)))
            return self._turns(entries)

    def regroup(self, thorough: bool = False) -> None:
        """Looks for the voices again, and renews `turns`."""
        with self._lock:
            everything = self._entries + self._open
            split = max(len(self._entries) - self._unsorted - RECENT, 0)
            older, recent = everything[:split], everything[split:]
            sample = {*recent, *_examples(older), *_spread(older, THOROUGH * thorough)}
            ordered = _in_order(sample)
            before, pieces = set(self._numbers), [entry.piece for entry in ordered]
            self._voices = (find_voices if self.embeds else find_seats)(pieces, self._most)
            self._numbers = self._numbered(ordered)
            self._label(everything if thorough or before != set(self._numbers) else recent)
            self._name(ordered)
            self._unsorted, self.turns = 0, self._turns(everything)

    def _numbered(self, entries: Sequence[_Entry]) -> list[int]:
        """Each voice gets the number that its speech has had most, lately. So one that was taken
        for another for a while gets its own back."""
        for entry in entries:
            entry.remember()
        voices = self._voices.label([entry.piece for entry in entries]).tolist()
        known = sorted({number for entry in entries for number in entry.held})
        shared = np.zeros((self._voices.count, len(known)))
        for entry, voice in zip(entries, voices, strict=True):
            for number, weight in entry.held.items():
                shared[voice, known.index(number)] += weight * entry.piece.length
        # A voice that has taken over only a few pieces from another has no claim to its number.
        shared *= shared >= LEAST_CLAIM * shared.sum(0)
        pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
        numbers = {int(voice): known[column] for voice, column in pairs if shared[voice, column]}
        free = (n for n in count() if n not in known and label_of(n) not in self._earlier.values())
        for voice in dict.fromkeys([*voices, *range(len(shared))]):  # as they first speak
            numbers[voice] = numbers[voice] if voice in numbers else next(free)
        return [numbers[voice] for voice in range(len(shared))]

    def _label(self, entries: Iterable[_Entry]) -> None:
        ordered = _in_order(entry for entry in entries if not entry.recalled)
        for entry, voice in zip(
            ordered, self._voices.label([e.piece for e in ordered]), strict=True
        ):
            entry.number = self._numbers[voice]

    def _name(self, entries: Iterable[_Entry]) -> None:
        speech = {n: [e.piece for e in own] for n, own in _by_speaker(entries).items()}
        roles = {WEARER: "Wearer"} | ({} if self.embeds else {REMOTE: "Remote", OTHERS: "Others"})
        by_place = {
            number: role
            for number, pieces in speech.items()
            for place, role in roles.items()
            if 2 * sum(own.place == place for own in pieces) > len(pieces)
        }
        self._labels = by_place | names_for(speech, self._prints) | self._earlier
        self._likeness = {
            number: Likeness.of(speech[number], prints)
            for number, name in self._labels.items()
            if number in speech and (prints := [own for own in self._prints if own.name == name])
        }

    def _turns(self, entries: Iterable[_Entry]) -> tuple[SpeakerTurn, ...]:
        speech, turns = defaultdict(list), []
        for entry in _in_order(entries):
            if entry.number is not None and not entry.recalled:
                speech[entry.number].append(entry.piece)
        for number, pieces in speech.items():
            likeness = self._likeness.get(number)
            strangers = likeness.strangers(pieces) if likeness else set()
            for piece in pieces:
                name = None if piece in strangers else self._labels.get(number)
                label = name or self._plain_label(number)
                turns.append(SpeakerTurn(piece.start_sample, piece.end_sample, label))
        return joined_turns(turns)

    def _plain_label(self, number: int) -> str:
        """One that was recalled by name has no number that could be shown."""
        return label_of(number if number >= 0 else SPARE - number)


def _in_order(entries: Iterable[_Entry]) -> list[_Entry]:
    return sorted(entries, key=lambda entry: (entry.piece.start_sample, entry.piece.track))


def _by_speaker(entries: Iterable[_Entry]) -> dict[int, list[_Entry]]:
    """Only the telling ones."""
    found = defaultdict(list)
    for entry in entries:
        if entry.number is not None and entry.piece.telling:
            found[entry.number].append(entry)
    return found


def _examples(entries: Iterable[_Entry]) -> list[_Entry]:
    return [entry for own in _by_speaker(entries).values() for entry in _spread(own, EXAMPLES)]


def _spread(entries: Sequence[_Entry], most: int) -> list[_Entry]:
    return [
        entries[index]
        for index in np.linspace(0, len(entries) - 1, min(most, len(entries)), dtype=int)
    ]
