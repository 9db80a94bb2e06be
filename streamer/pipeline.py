"""The one pipeline, from blocks to events. It does no I/O."""

import itertools
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import replace

from switchscribe.core.audio import Block, to_samples
from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Gap, Segment
from switchscribe.core.tape import Tape
from switchscribe.events import Done, Event, Final, Progress
from switchscribe.hearing import hear
from switchscribe.models.engine import Engine
from switchscribe.recognition import Recognition
from switchscribe.segmenters.protocol import Segmenter

TURN_PAUSE = to_samples(1.5)
LONG_TURN = to_samples(45)  # past this, any cut starts a new turn, so that paragraphs stay short


def check_languages(languages: Languages, engine: Engine) -> None:
    recogniser = engine.recogniser
    if lacking := [code for code in languages.codes if code not in recogniser.languages]:
        raise UsageError(
            f"{recogniser.name} does not know the language {', '.join(lacking)}; "
            "choose a model that does, such as large-v3-turbo"
        )


async def transcribe_stream(
    blocks: AsyncIterator[Block], engine: Engine, segmenter: Segmenter, languages: Languages
) -> AsyncGenerator[Event]:
    check_languages(languages, engine)
    tape, turns = Tape(), _Turns()
    gaps: list[Gap] = []
    done_sample = 0

    async def recorded() -> AsyncIterator[Block]:
        async for block in hear(blocks, engine, gaps.append):
            tape.append(block)
            yield block

    async for cuts in segmenter(recorded(), engine, languages.codes):
        recognition = Recognition(tape, engine, languages)
        async for share in recognition.run(cuts.segments):
            yield Progress(done_sample + round(share * (cuts.settled_sample - done_sample)))
        while gaps:
            yield gaps.pop(0)
        for segment in sorted(recognition.segments, key=lambda segment: segment.start_sample):
            yield Final(turns.number(segment))
        done_sample = cuts.settled_sample
        tape.forget(done_sample - TURN_PAUSE)
        yield Progress(done_sample)
    yield Done(tape.end_sample)


class _Turns:
    """Numbers segments. A turn ends at a change of language or speaker, or at a long pause."""

    def __init__(self) -> None:
        self._ids = itertools.count()
        self._last: Segment | None = None
        self._turn, self._turn_start = -1, 0

    def number(self, segment: Segment) -> Segment:
        last, self._last = self._last, segment
        if (
            last is None
            or _voice(last) != _voice(segment)
            or segment.start_sample - last.end_sample >= TURN_PAUSE
            or segment.start_sample - self._turn_start >= LONG_TURN
        ):
            self._turn, self._turn_start = self._turn + 1, segment.start_sample
        # Speaker labels are off. A segmenter's speakers only tell where turns end.
        return replace(segment, id=next(self._ids), turn=self._turn, speaker=None)


def _voice(segment: Segment) -> tuple[str | None, ...]:
    return segment.language, segment.suspected_language, segment.speaker
