"""What the pipeline gives out."""

from dataclasses import dataclass

from switchscribe.core.segments import Gap, Segment


@dataclass(frozen=True)
class Final:
    """Words that will not change."""

    segment: Segment


@dataclass(frozen=True)
class Progress:
    """The work done is about that of the stream up to here."""

    sample: int


@dataclass(frozen=True)
class Done:
    """The last event."""

    end_sample: int


Event = Final | Gap | Progress | Done
