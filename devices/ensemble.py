"""Several recordings of one meeting, brought onto one clock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from switchscribe.core.audio import Block
from switchscribe.core.errors import InputError
from switchscribe.devices.alignment import Timing, timing_between
from switchscribe.devices.opening import Track, held, open_audio
from switchscribe.devices.profiles import Profile


def read_track(
    path: Path, name: str, profile: Profile | None = None, track: int | None = None
) -> Track:
    with open_audio(path, None, profile, track) as audio:
        samples = held(audio.blocks())
        return Track(
            audio.title or name if track else name,
            samples,
            audio.damage and f"{audio.damage} in {name}",
        )


def tracks_within(path: Path, name: str) -> list[Track]:
    """A file's audio tracks or, if it has only one, its channels. A mono file gets the name."""
    with open_audio(path) as audio:
        if (count := audio.audio_tracks) == 1:
            channels = held(audio.blocks(apart=True)).T
            names = (
                ["Left", "Right"]
                if len(channels) == 2
                else [f"Channel {n + 1}" for n in range(len(channels))]
            )
            names = [name] if len(channels) == 1 else names
            return [Track(*own, audio.damage) for own in zip(names, channels, strict=True)]
    tracks = [read_track(path, f"Track {number}", track=number) for number in range(1, count + 1)]
    alike = len({own.name for own in tracks}) < count
    return [replace(own, name=f"Track {n}") if alike else own for n, own in enumerate(tracks, 1)]


def timings_of(tracks: Sequence[Track], strict: bool) -> list[Timing]:
    """On the first one's clock, counted from the earliest start.

    Unless it is `strict`, one that shares no sound with the others began when the first did.
    """
    found, waiting = {0: Timing()}, [0]
    while waiting:  # one that does not meet the first may meet another that does
        anchor = waiting.pop()
        for index in range(len(tracks)):
            if index not in found and (
                own := timing_between(tracks[anchor].samples, tracks[index].samples)
            ):
                drift = (1 + own.drift) * (1 + found[anchor].drift) - 1
                found[index] = Timing(float(found[anchor].at(own.offset)), drift)
                waiting.append(index)
    if strict and (lone := [own.name for index, own in enumerate(tracks) if index not in found]):
        raise InputError(
            f"{lone[0]} shares no sound with {tracks[0].name}; they must be recordings of the same "
            "meeting, with ten seconds or more in common"
        )
    timings = [found.get(index, Timing()) for index in range(len(tracks))]
    earliest = min(own.offset for own in timings)
    return [replace(own, offset=own.offset - earliest) for own in timings]


def aligned(tracks: Sequence[Track], strict: bool) -> list[Track]:
    def blocks(track: Track, timing: Timing) -> Iterator[Block]:
        start = 0
        for part in timing.applied(track.samples):
            yield Block(start, part)
            start += len(part)

    pairs = zip(tracks, timings_of(tracks, strict), strict=True)
    return [
        own if timing == Timing() else replace(own, samples=held(blocks(own, timing)))
        for own, timing in pairs
    ]
