"""What the pipeline gives out."""

from dataclasses import dataclass

from switchscribe.core.segments import Gap, Segment, Translation


@dataclass(frozen=True)
class Final:
    """Words that will not change."""

    segment: Segment


@dataclass(frozen=True)
class Partial:
    """All the words that may still change, if any. It replaces the partial before it."""

    segment: Segment


@dataclass(frozen=True)
class Settled:
    """Every final of the audio before this has been given. One follows each group of finals."""

    sample: int


@dataclass(frozen=True)
class Progress:
    """The work done is about that of the stream up to here."""

    sample: int


@dataclass(frozen=True)
class Done:
    """The last event."""

    end_sample: int


Event = Final | Partial | Translation | Gap | Settled | Progress | Done
