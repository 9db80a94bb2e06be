"""What a segmenter is."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Self

from switchscribe.core.audio import SAMPLE_RATE, WINDOW, Block
from switchscribe.core.errors import UsageError
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine

LONGEST_S = WINDOW / SAMPLE_RATE


@dataclass(frozen=True)
class Cuts:
    """Segments of at most 30 s, in order of their starts, to be recognised together."""

    segments: Sequence[Segment]
    settled_sample: int  # no later segment starts before this, so earlier audio can be let go
    # Live only: the speech after those, as it looks now. It may begin before `settled_sample`,
    # which then says up to where it is sure to stay as it is.
    open: Sequence[Segment] = ()


class Segmenter(ABC):
    """Its settings are the arguments that it is made with. One may serve many streams at once."""

    @abstractmethod
    def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        """Cut a stream whose blocks follow each other from sample 0 and carry `speech`.

        `languages` are the ones allowed; empty means any. A segment that is left without a
        language gets the one that it sounds like as a whole. A `speaker` says only that the
        segment is one person's, and whether its neighbours are the same person's.
        """

    def prepare(self, engine: Engine) -> None:  # noqa: B027
        """Load what it needs, so that a fault shows before the work starts."""

    def live(self) -> "Segmenter":
        """Its form for one live meeting, which gives cuts after each block."""
        return self

    def expecting(self, languages: Sequence[str]) -> "Segmenter":
        """Its form for audio in which any language is allowed, and these are likely."""
        return self

    def starting_at(self, sample: int) -> Self:
        """Its form for a stream that is only a part of the recording, and begins there."""
        return self


def check_range(setting: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(
            f"the segmenter's {setting} must be from {least:g} to {most:g}, not {value:g}"
        )
