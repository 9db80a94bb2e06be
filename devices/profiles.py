"""What a device's channels are."""

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from switchscribe.core.errors import InputError, UsageError, first_line

MOST_MICS = 16
WIDEST_M = 2.0  # of an array; more suggests millimetres
OTHER_NAMES = {"mic_channels": "mics", "mic_xy_m": "positions"}


@dataclass(frozen=True)
class Layout:
    """Channels count from 0. With neither `processed` nor `mics`, all are mixed."""

    channels: int = 0  # 0 is any number that holds those named
    processed: int | None = None  # the device's own result, which is then what is recognised
    mics: Sequence[int] = ()
    positions: Sequence[Sequence[float]] = ()  # of those, in metres
    playback: int | None = None  # the far end of a call
    azimuth: int | None = None  # holds the device's own opinion, read over USB
    mouth: Sequence[float] = ()  # of whoever wears it

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """From a file or a sender. A ValueError says what is wrong."""
        named = {OTHER_NAMES.get(key, key): value for key, value in fields.items()}
        for key in named.keys() - cls.__annotations__.keys():
            raise ValueError(f"it has the key '{key}'; expected {', '.join(cls.__annotations__)}")
        try:
            layout = cls(**named)
            layout = replace(layout, mics=list(layout.mics or range(len(layout.positions))))
            positions, mouth = np.array(layout.positions, float), np.array(layout.mouth, float)
        except (TypeError, ValueError, OverflowError):
            raise ValueError("mics, positions and mouth must be lists of numbers") from None
        used = layout._used
        if not all(type(own) is int and 0 <= own <= 64 for own in (*used, layout.channels)):
            raise ValueError("channels are whole numbers, counted from 0")
        if len(set(used)) < len(used) or len(layout.mics) == 1 or len(layout.mics) > MOST_MICS:
            raise ValueError(f"no channel may have two roles, and mics are from 2 to {MOST_MICS}")
        if positions.size and positions.shape not in ((len(layout.mics), 2), (len(layout.mics), 3)):
            raise ValueError(
                f"positions must be [x, y] or [x, y, z] for each of {len(layout.mics)} mics"
            )
        if positions.size and not 0 < np.ptp(positions, axis=0).max() < WIDEST_M:
            raise ValueError(f"positions are in metres, and must differ by less than {WIDEST_M:g}")
        if mouth.shape != (0,) and not (
            mouth.shape == (3,) and np.isfinite(mouth).all() and positions.size
        ):
            raise ValueError("mouth must be [x, y, z], beside the positions")
        if used and not (layout.mics or layout.processed is not None):
            raise ValueError("it names neither mics nor a processed channel")
        return replace(layout, positions=positions.tolist(), mouth=mouth.tolist())

    @property
    def fields(self) -> dict[str, Any]:
        """What `parse` reads back as the same."""
        return {key: own for key, own in asdict(self).items() if own not in (None, (), [])}

    @property
    def mixes(self) -> bool:
        return not self._used

    @property
    def directed(self) -> bool:
        """Whether it tells where speech comes from."""
        return bool(self.positions) or (self.playback, self.azimuth) != (None, None)

    @property
    def for_people(self) -> Self:
        """Quick to decode, for playing back."""
        kept = {"processed": self.processed, "playback": self.playback}
        return type(self)(**kept) if self.processed is not None else type(self)()  # type: ignore[arg-type]

    def fits(self, channels: int) -> bool:
        return self.channels in (0, channels) and max(self._used, default=0) < channels

    @property
    def least_channels(self) -> int:
        return self.channels or max(self._used, default=0) + 1

    @property
    def _used(self) -> list[int]:
        singles = self.processed, self.playback, self.azimuth
        return [*self.mics, *(own for own in singles if own is not None)]


@dataclass(frozen=True)
class Profile:
    name: str
    title: str
    layouts: Sequence[Layout]  # one for each firmware, those with more channels first
    inputs: Sequence[str] = ()

    def layout(self, channels: int, source: str) -> Layout:
        for own in self.layouts:
            if own.fits(channels):
                return own
        counts = " or ".join(str(own.least_channels) for own in self.layouts)
        raise UsageError(
            f"{source} has {channels} channel(s), and the profile {self.name} needs {counts}"
        )


def layout_in(profile: Profile | None, channels: int, source: str) -> Layout | None:
    return profile.layout(channels, source) if profile else None


def profile_for(layout: Layout) -> Profile:
    return Profile("that was given", "", [layout])


MIX = profile_for(Layout())


@cache
def built_in() -> dict[str, Profile]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: Profile(
            name,
            own["title"],
            [
                Layout.parse(fields | ({"positions": own["positions"]} if "mics" in fields else {}))
                for fields in own["layouts"]
            ],
            own.get("inputs", ()),
        )
        for name, own in listed.items()
    }


def profile_named(name: str) -> Profile:
    """Never a file, so a sender's word is safe here."""
    if found := built_in().get(name.strip().lower()):
        return found
    close = get_close_matches(name.lower(), built_in(), 1)
    cure = f"did you mean {close[0]}?" if close else f"choose from {', '.join(built_in())}"
    raise UsageError(f"unknown profile '{name}'; {cure}")


def profile_of(given: str | os.PathLike[str] | None) -> Profile | None:
    """By its name, or from a geometry file in TOML or JSON."""
    if not given:
        return None
    if (suffix := (path := Path(given)).suffix.lower()) not in (".toml", ".json"):
        return profile_named(os.fspath(given))
    try:
        stored = path.read_bytes()
        fields = (
            json.loads(stored) if suffix == ".json" else tomllib.loads(stored.decode("utf-8-sig"))
        )
        return Profile(path.name, path.name, [Layout.parse(dict(fields))])
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"cannot read the profile {path}: {first_line(error)}") from error


def recognised(input_name: str) -> Profile | None:
    name = input_name.casefold()
    return next((own for own in built_in().values() if any(p in name for p in own.inputs)), None)
