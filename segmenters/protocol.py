"""What a segmenter is."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from switchscribe.core.audio import Block
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine


@dataclass(frozen=True)
class Cuts:
    """Segments of at most 30 s, in order of their starts, to be recognised together."""

    segments: Sequence[Segment]
    settled_sample: int  # no later segment starts before this, so earlier audio can be let go
    # Live only: the speech after those, as it looks now. It may begin before `settled_sample`,
    # which then says up to where it is sure to stay as it is.
    open: Sequence[Segment] = ()


class Segmenter(Protocol):
    def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        """Cut a stream whose blocks follow each other from sample 0 and carry `speech`.

        `languages` are the ones allowed; empty means any. A segment that is left without a
        language gets the one that it sounds like as a whole.
        """
        ...
