"""Recognition that adds nothing to the model, so that only the cuts decide the result."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from switchscribe.core.segments import Segment
from switchscribe.models.recogniser import Request
from switchscribe.recognition import Recognition


class PlainRecognition(Recognition):
    """A segment that has no language gets the one that the recogniser itself takes it for."""

    async def run(self, segments: Sequence[Segment]) -> AsyncIterator[float]:
        allowed = self._languages.codes or self._engine.recogniser.languages
        self.segments = []
        segments = [segment for segment in segments if segment.length]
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
        async for index, words in self._results(requests):
            if words:
                segment = replace(segments[index], language=words[0].language)
                placed = [word.moved(segment.start_sample) for word in words]
                self.segments.append(self.finished(segment, placed))
            yield (index + 1) / len(segments)
