"""A researcher's plain function over a whole recording, as a segmenter."""

import asyncio
import inspect
import math
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from switchscribe.core.audio import WINDOW, Block, to_samples
from switchscribe.core.errors import UsageError, first_line
from switchscribe.core.languages import language_code
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.segmenters.outside import blaming
from switchscribe.segmenters.protocol import Cuts, Segmenter

OFFERED = ("speech", "languages")  # to a function that has parameters of these names
FAR_PAST = 50  # times the recording's length


@dataclass(frozen=True)
class FunctionSegmenter(Segmenter):
    """The function takes the samples, and gives (start, end) or (start, end, language)."""

    name: str
    function: Callable[..., Iterable[Any]]
    settings: Mapping[str, Any]

    def live(self) -> Segmenter:
        raise UsageError(
            f"{self.name} takes a whole recording, so it cannot cut live audio; "
            "for that, write it as a switchscribe.Segmenter"
        )

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        held = [block async for block in blocks]
        segments = await asyncio.to_thread(self._segments, held, languages) if held else []

        async def again() -> AsyncIterator[Block]:
            for block in held:
                yield block

        async for cuts in OracleSegmenter(segments)(again(), engine, languages):
            yield cuts

    def _segments(self, blocks: Sequence[Block], languages: Sequence[str]) -> list[Segment]:
        audio = np.concatenate([block.samples for block in blocks])
        offers = np.concatenate([block.speech for block in blocks]), list(languages)
        wanted = inspect.signature(self.function).parameters
        given = {name: offer for name, offer in zip(OFFERED, offers, strict=True) if name in wanted}
        with blaming(self.name):
            results = list(self.function(audio, **given, **self.settings))
        segments = [segment for segment in map(self._segment, results) if segment.length]
        if any(own.end_sample > FAR_PAST * max(len(audio), WINDOW) for own in segments):
            raise UsageError(
                f"{self.name} gave times far past the recording's end; check that they are in "
                "seconds, and not in samples"
            )
        return segments

    def _segment(self, result: Any) -> Segment:
        try:
            fields: Any = (*result, None) if len(result) == 2 else result
            start, end, language = fields
            if not (math.isfinite(end - start) and start <= end):
                raise ValueError("the times are out of order")
            code = None if language is None else language_code(str(language))
            return Segment(to_samples(max(float(start), 0)), to_samples(max(float(end), 0)), code)
        except (TypeError, ValueError, OverflowError) as error:
            raise UsageError(
                f"{self.name} gave {result!r:.80}; expected (start, end) in seconds, "
                f"or (start, end, language): {first_line(error)}"
            ) from error
