"""The one pipeline, from blocks to events. It does no I/O."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, closing
from dataclasses import replace

from switchscribe.core.audio import WINDOW, Block, to_samples
from switchscribe.core.bearings import REMOTE, place_of
from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Gap, Segment
from switchscribe.core.tape import Tape
from switchscribe.decoding import FULL, Decoding
from switchscribe.events import Done, Event, Final, Partial, Progress, Settled
from switchscribe.hearing import BLOCK, hear
from switchscribe.live_recognition import LiveRecognition
from switchscribe.models.engine import Engine
from switchscribe.plain_recognition import PlainRecognition
from switchscribe.recognition import Recognition
from switchscribe.segmenters.horizons import HORIZON
from switchscribe.segmenters.protocol import Cuts, Segmenter
from switchscribe.speakers.diariser import Diariser
from switchscribe.transcript import joined
from switchscribe.translating import Translating
from switchscribe.turns import Turns
from switchscribe.waiting import ahead

LOOKBACK = to_samples(1.5)  # the guards look a little before a word
AHEAD = HORIZON // BLOCK + 1  # the next horizon is read and heard while this one is recognised
GPU_SPAN = 64 * WINDOW


def check_languages(languages: Languages, engine: Engine) -> None:
    recogniser = engine.recogniser
    if lacking := [code for code in languages.codes if code not in recogniser.languages]:
        raise UsageError(
            f"{recogniser.name} does not know the language {', '.join(lacking)}; "
            f"give it a model that does, as in -m {lacking[0]}=large-v3-turbo"
        )


async def transcribe_stream(
    blocks: AsyncIterator[Block],
    engine: Engine,
    segmenter: Segmenter,
    languages: Languages,
    diariser: Diariser | None = None,
    decoding: Decoding = FULL,
) -> AsyncGenerator[Event]:
    """For audio that is all there: it looks minutes ahead, and fills whole batches.

    A final's speaker is the best guess so far. The last word on speakers is the diariser's cast's.
    """
    check_languages(languages, engine)
    tape, turns = Tape(), Turns()
    gaps: list[Gap] = []
    done_sample, kind = 0, PlainRecognition if decoding.plain else Recognition
    recognition = kind(tape, engine, languages, decoding)
    async with AsyncExitStack() as stack:
        heard = await stack.enter_async_context(ahead(hear(blocks, engine, gaps.append), AHEAD))
        heard = _onto(tape, diariser.listen(heard) if diariser else heard)
        translating = stack.enter_context(closing(Translating(tape, engine, languages.translate)))
        enough = GPU_SPAN if engine.device == "cuda" else 0
        async for cuts in _gathered(segmenter(heard, engine, languages.codes), enough):
            async for share in recognition.run(cuts.segments):
                yield Progress(done_sample + round(share * (cuts.settled_sample - done_sample)))
            while gaps and gaps[0].start_sample < cuts.settled_sample:
                yield gaps.pop(0)
            in_order = sorted(recognition.segments, key=lambda segment: segment.start_sample)
            finals = list(map(turns.number, _by_speaker(in_order, diariser, tape)))
            translating.add(finals, cuts.settled_sample)
            for segment in finals:
                yield Final(segment)
            for translation in await translating.rest():
                yield translation
            yield Settled(done_sample := cuts.settled_sample)
            tape.forget(done_sample - LOOKBACK)
            yield Progress(done_sample)
    for gap in gaps:
        yield gap
    yield Done(tape.end_sample)


async def transcribe_live(
    blocks: AsyncIterator[Block],
    engine: Engine,
    segmenter: Segmenter,
    languages: Languages,
    diariser: Diariser | None = None,
    decoding: Decoding = FULL,
) -> AsyncGenerator[Event]:
    """For audio that is arriving. Each block should hold all that has come since the last: then a
    slow machine takes longer steps, with fewer partials, and does not fall behind."""
    check_languages(languages, engine)
    tape, turns = Tape(), Turns()
    gaps: list[Gap] = []
    recognition = LiveRecognition(tape, engine, languages, decoding)
    heard = hear(blocks, engine, gaps.append, live=True)
    heard = _onto(tape, diariser.listen_live(heard) if diariser else heard)
    with closing(Translating(tape, engine, languages.translate)) as translating:
        async for cuts in segmenter(heard, engine, languages.codes):
            finals, partials = await recognition.step(cuts)
            while gaps:
                yield gaps.pop(0)
            finals = list(map(turns.number, _by_speaker(finals, diariser, tape)))
            translating.add(finals, settled := recognition.settled_sample)
            for segment in finals:
                yield Final(segment)
            yield Settled(settled)
            nothing = Segment(tape.end_sample, tape.end_sample)
            partial = _unlabelled(joined(partials)) if partials else nothing
            yield Partial(turns.preview(diariser.whole(partial) if diariser else partial))
            tape.forget(min(settled - 2 * LOOKBACK, translating.needs_from))
            for translation in await translating.ready():
                yield translation
                yield Settled(settled)
            yield Progress(tape.end_sample)
        for translation in await translating.rest():
            yield translation
    yield Done(tape.end_sample)


async def _gathered(found: AsyncIterator[Cuts], enough: int) -> AsyncIterator[Cuts]:
    """Cuts joined until they cover so many samples: a GPU's batch holds several horizons."""
    held: Cuts | None = None
    start = 0
    async for cuts in found:
        held = Cuts([*(held.segments if held else ()), *cuts.segments], cuts.settled_sample)
        if held.settled_sample - start >= enough:
            yield held
            held, start = None, cuts.settled_sample
    if held:
        yield held


def _by_speaker(
    segments: Iterable[Segment], diariser: Diariser | None, tape: Tape
) -> Iterator[Segment]:
    for segment in map(_unlabelled, segments):
        for part in diariser.split(segment) if diariser else [segment]:
            yield _located(part, tape)


def _located(segment: Segment, tape: Tape) -> Segment:
    place = place_of(tape.bearings(segment.start_sample, segment.end_sample))
    if place == REMOTE:
        return replace(segment, track="remote")
    return segment if place is None or place < 0 else replace(segment, azimuth=round(place) % 360)


def _unlabelled(segment: Segment) -> Segment:
    """A segmenter's speakers, even a reference's, only tell one voice from the next."""
    return replace(segment, speaker=None, voice=segment.speaker)


async def _onto(tape: Tape, blocks: AsyncIterator[Block]) -> AsyncIterator[Block]:
    async for block in blocks:
        tape.append(block)
        yield block
