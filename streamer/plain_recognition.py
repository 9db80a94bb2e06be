"""Recognition that adds nothing to the model, so that only the cuts decide the result."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from switchscribe import guards
from switchscribe.core.segments import Segment
from switchscribe.models.recogniser import Can, Request
from switchscribe.models.routed import Routed
from switchscribe.recognition import Recognition


class PlainRecognition(Recognition):
    """A segment that has no language gets the one that a lone Whisper itself takes it for."""

    async def run(self, segments: Sequence[Segment]) -> AsyncIterator[float]:
        allowed = self._languages.codes or self._engine.recogniser.languages
        self.segments = []
        segments = [segment for segment in segments if segment.length]
        recogniser = self._engine.recogniser
        if isinstance(recogniser, Routed) or Can.WINDOWS not in recogniser.can:
            segments = await self.with_languages(segments)
        requests = [
            Request(
                self._tape.samples(segment.start_sample, segment.end_sample),
                segment.language or allowed[0],
                among=() if segment.language or len(allowed) == 1 else allowed,
                plain=True,
                beam=self._decoding.beam,
            )
            for segment in segments
        ]
        async for index, words in self.results(requests):
            if words:
                segment = replace(segments[index], language=words[0].language)
                placed = [word.moved(segment.start_sample) for word in words]
                placed = guards.placed(segment, placed, self._tape)
                self.segments.append(self.finished(segment, placed))
            yield (index + 1) / len(segments)
