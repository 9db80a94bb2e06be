"""Holds a segmenter that is not ours to the protocol, so that its faults are named."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from traceback import extract_tb
from typing import Self

from switchscribe.core.audio import WINDOW, Block
from switchscribe.core.errors import SwitchscribeError, UsageError, first_line
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.protocol import Cuts, Segmenter

HERE = str(Path(__file__).parent)


@dataclass(frozen=True)
class Outside(Segmenter):
    name: str
    inner: Segmenter

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        with blaming(self.name):
            async for cuts in self.inner(blocks, engine, languages):
                if not (isinstance(cuts, Cuts) and isinstance(cuts.settled_sample, Integral)):
                    raise UsageError(f"{self.name} gave {cuts!r:.80}; expected Cuts(list, sample)")
                closed, growing = ([*map(self._checked, own)] for own in (cuts.segments, cuts.open))
                yield Cuts(closed, int(cuts.settled_sample), growing)

    def prepare(self, engine: Engine) -> None:
        with blaming(self.name):
            self.inner.prepare(engine)

    def live(self) -> Segmenter:
        with blaming(self.name):
            return replace(self, inner=self.inner.live())

    def starting_at(self, sample: int) -> Self:
        return replace(self, inner=self.inner.starting_at(sample))

    def _checked(self, segment: object) -> Segment:
        if not isinstance(segment, Segment):
            raise UsageError(f"{self.name} gave {segment!r:.80}; expected a Segment")
        start, end = segment.start_sample, segment.end_sample
        whole = isinstance(start, Integral) and isinstance(end, Integral)
        if not (whole and 0 <= start <= end <= start + WINDOW):
            raise UsageError(
                f"{self.name} gave a segment from {start} to {end}; "
                f"expected whole samples, at most {WINDOW} apart"
            )
        return replace(segment, start_sample=int(start), end_sample=int(end))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except SwitchscribeError:
        raise
    except Exception as error:
        raise UsageError(f"{name} failed: {describe_fault(error)}") from error


def describe_fault(error: Exception) -> str:
    """A fault in a user's code, with its line."""
    frames = extract_tb(error.__traceback__)
    theirs = [own for own in frames if own.filename[0] != "<" and not own.filename.startswith(HERE)]
    place = f" ({theirs[0].filename}, line {theirs[0].lineno})" if theirs else ""
    return f"{type(error).__name__}: {first_line(error)}{place}"
