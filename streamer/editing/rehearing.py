"""The edits for which a model listens to part of the recording again."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import ConflictError, UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import UNTRANSLATED, Segment, Span, Translation, Word
from switchscribe.decoding import Decoding
from switchscribe.editing.playback import Playback
from switchscribe.editing.sheet import Sheet, Turn
from switchscribe.events import Final
from switchscribe.models.engine import Engine
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.pipeline import transcribe_stream
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.speakers.enrolment import enrol
from switchscribe.speakers.labelling import Labelling
from switchscribe.speakers.voiceprints import Voiceprints, checked_name
from switchscribe.transcript import Transcript, joined
from switchscribe.waiting import in_thread

RUN_UP = to_samples(2)  # for the voice detector
MARGIN = to_samples(0.1)
ENOUGH_VOICE = to_samples(90)


async def decode_again(
    turn: Turn,
    languages: Languages,
    rest: Transcript,
    playback: Playback,
    engine: Engine,
    decoding: Decoding,
) -> tuple[list[Word], list[Translation]]:
    """With translations if the transcript has any."""
    if target := next((own.language for own in rest.translations), None):
        with suppress(UsageError):
            await in_thread(engine.translator, target)
            languages = languages.into(target)
    whole = turn.whole
    origin = max(whole.start_sample - RUN_UP, 0)
    edges = max(whole.start_sample - MARGIN, 0), whole.end_sample + MARGIN
    cutter = OracleSegmenter([Segment(*edges, languages.codes[0]).moved(-origin)])
    blocks = playback.blocks([Span(origin, whole.end_sample + RUN_UP)])
    embedded = (own for own in rest.languages if own in engine.recogniser.languages)
    allowed = replace(languages, codes=tuple(dict.fromkeys([*languages.codes, *embedded])))
    heard = transcribe_stream(blocks, engine, cutter, allowed, None, decoding)
    events = [event async for event in heard]
    finals = [event.segment for event in events if isinstance(event, Final)]

    def within(word: Word) -> Word:
        times = word.start_sample + origin, word.end_sample + origin
        start, end = (min(max(at, whole.start_sample), whole.end_sample) for at in times)
        return replace(word, start_sample=start, end_sample=end)

    words = list(map(within, joined(finals).words)) if finals else []
    if target and not languages.translate and target.partition("-")[0] not in languages.codes:
        return words, [Translation(whole.start_sample, whole.end_sample, target, UNTRANSLATED)]
    return words, [event.moved(origin) for event in events if isinstance(event, Translation)]


async def remember_voice(
    speaker: str, sheet: Sheet, playback: Playback, engine: VoiceEngine, data: Path
) -> None:
    """From the speaker's longest turns."""
    name, spans = checked_name(speaker), list[Span]()
    turns = (turn.whole for turn in sheet.turns if turn.whole.speaker == name)
    for turn in sorted(turns, key=lambda turn: -turn.length):
        if sum(span.length for span in spans) < ENOUGH_VOICE:
            spans.append(turn)
    if not spans:
        raise ConflictError(f"nobody is called {name} any more")
    await in_thread(Labelling(data=data, needed=True).start, engine)
    voiceprint = await enrol(name, playback.blocks(spans), f"what {name} says here", engine)
    await in_thread(Voiceprints(data).add, voiceprint)
