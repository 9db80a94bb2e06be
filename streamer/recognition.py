"""From segments to their words."""

from collections.abc import AsyncIterator, Container, Sequence
from dataclasses import replace
from functools import cached_property

from switchscribe import guards
from switchscribe.chinese import in_script, polish_chinese
from switchscribe.core.audio import Samples, to_frames, to_samples
from switchscribe.core.errors import say_once
from switchscribe.core.languages import CHINESE, Languages
from switchscribe.core.scripts import LATIN, scripts_of
from switchscribe.core.segments import MISSING, UNCLEAR, Segment, Word
from switchscribe.core.tape import Tape
from switchscribe.decoding import FULL, Decoding
from switchscribe.embedded import with_spacing, with_word_languages
from switchscribe.models.endpoint import EndpointError
from switchscribe.models.engine import Engine
from switchscribe.models.prompts import prompt_for
from switchscribe.models.recogniser import Can, Request, Slices
from switchscribe.packing import pack
from switchscribe.prompting import prompt_in
from switchscribe.spellings import Spellings

# Missed speech gets a window to itself, which costs as much as 30 s do. The rest shares windows:
WORTH_A_WINDOW = to_frames(2)  # what is shorter than this, mostly "um" and laughter,
SPEECH_A_RETRY = to_samples(150)  # and what exceeds two stretches and one more for each of these


class Recognition:
    """The recognition of a stream's segments, a horizon at a time."""

    def __init__(
        self, tape: Tape, engine: Engine, languages: Languages, decoding: Decoding = FULL
    ) -> None:
        self._tape, self._engine = tape, engine
        self._languages, self._decoding = languages, decoding
        # Those that a word may have. English turns up anywhere, unless the languages are given.
        self._spoken = dict.fromkeys(languages.codes or ["en"])
        self.spellings = Spellings(decoding.terms)
        self.segments: list[Segment] = []

    async def run(self, segments: Sequence[Segment]) -> AsyncIterator[float]:
        """Yields the share that is done. Afterwards, `segments` holds those that have words."""
        spoken = [segment for segment in segments if guards.has_speech(segment, self._tape)]
        segments = await self.with_languages(spoken)
        self._spoken |= dict.fromkeys(str(segment.language) for segment in segments)
        words: list[list[Word]] = [[] for _ in segments]
        async for share in self._decode(segments, words):
            yield share
        await self.recover(segments, words)
        self.spellings.learn(word for own in words for word in own)
        self.segments = [self.finished(s, w) for s, w in zip(segments, words, strict=True) if w]

    async def with_languages(self, segments: list[Segment]) -> list[Segment]:
        allowed = self._languages.codes or self._engine.recogniser.languages
        unknown = [segment for segment in segments if segment.language is None]
        if not unknown or len(allowed) == 1:
            return [replace(s, language=s.language or allowed[0]) for s in segments]
        names = self._engine.identified_languages(self._languages.codes)
        columns = [column for column, name in enumerate(names) if name in allowed]
        requests = [Slices.whole(self._tape.samples(s.start_sample, s.end_sample)) for s in unknown]
        detected = (
            names[columns[found.probabilities[0, columns].argmax()]]
            for found in await self._engine.identify(requests)
        )
        chosen = dict(zip(unknown, detected, strict=True))
        return [replace(s, language=s.language or chosen[s]) for s in segments]

    def request(self, samples: Samples, language: str) -> Request:
        decoding = self._decoding
        asked = prompt_in(decoding.prompt, language, tuple(self._spoken))
        return Request(
            samples,
            language,
            f"{asked} {prompt_for(language, decoding.verbatim)}".strip(),
            beam=decoding.beam,
            temperature=decoding.temperature,
            mixed="en" in self._spoken and LATIN not in scripts_of(language),
            terms=self._simplified_terms if language == "zh" else decoding.terms,
        )

    @cached_property
    def _simplified_terms(self) -> tuple[str, ...]:
        """In the script of the prompt. The words get the script that was asked for afterwards."""
        return tuple(in_script(term, "simplified") for term in self._decoding.terms)

    async def _decode(
        self,
        segments: Sequence[Segment],
        words: list[list[Word]],
        alone: Container[Segment] = (),
        brief: bool = False,
    ) -> AsyncIterator[float]:
        """Fills `words`, a list for each segment."""
        can = {own: self._engine.can(str(own.language)) for own in segments}
        windows = pack(segments, {s for s in can if s in alone or Can.WINDOWS not in can[s]})
        requests = [self.request(w.samples(self._tape.samples), w.language) for w in windows]
        if brief:  # for speech that it cannot make out, it would write the prompt
            requests = [replace(r, prompt="", brief=True, temperature=0) for r in requests]
        async for number, heard in self.results(requests):
            for index, word in windows[number].unpack(heard):
                words[index].append(word)
            yield (number + 1) / len(windows)
        words[:] = map(self.believed, segments, words)

    def believed(self, segment: Segment, words: Sequence[Word]) -> list[Word]:
        if [word.text for word in words] == [MISSING]:
            return list(words)
        rated = Can.PROBABILITIES in self._engine.can(str(segment.language))
        return guards.believed(segment, words, self._tape, rated)

    async def results(self, requests: Sequence[Request]) -> AsyncIterator[tuple[int, list[Word]]]:
        """In order. Where a server fails, one mark stands for all the words."""
        results = self._engine.recognise(requests)
        try:
            for index, (request, result) in enumerate(zip(requests, results, strict=True)):
                try:
                    words = await result
                except EndpointError as error:
                    say_once(str(error))
                    words = [Word(0, len(request.samples), MISSING, request.language, 0.0)]
                yield index, words
        finally:
            for result in results:
                result.cancel()

    async def recover(self, segments: Sequence[Segment], words: list[list[Word]]) -> None:
        """Decodes again the speech that got no words: it was skipped, or lay beyond a loop."""
        missed = [
            (index, Segment(span.start_sample, span.end_sample, segment.language))
            for index, segment in enumerate(segments)
            for span in guards.missed_speech(segment, words[index], self._tape)
        ]
        spans = [span for _, span in missed]
        sizes = {span: guards.clear_frames(span, self._tape) for span in spans}
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)
        affordable = largest[: 2 + sum(segment.length for segment in segments) // SPEECH_A_RETRY]
        alone = {span for span in affordable if sizes[span] >= WORTH_A_WINDOW}
        found: list[list[Word]] = [[] for _ in missed]
        async for _ in self._decode(spans, found, alone, brief=True):
            pass
        for (index, span), second in zip(missed, found, strict=True):
            plausible = guards.credit(second) >= guards.PLAUSIBLE
            kept = [word for word in second if plausible or word.text == MISSING]
            unclear = [
                Word(left.start_sample, left.end_sample, UNCLEAR, str(span.language), 0.0)
                for left in guards.missed_speech(span, kept, self._tape)
            ]
            words[index] = sorted([*words[index], *kept, *unclear], key=lambda w: w.start_sample)

    def finished(
        self,
        segment: Segment,
        words: list[Word],
        before: Sequence[Word] = (),
        ahead: Sequence[Word] = (),
    ) -> Segment:
        """The words `before` and `ahead` bear on how these are written."""
        words = self.spellings.unified(words)
        host, script = str(segment.language), self._languages.script
        self._spoken[host] = None
        around = with_word_languages([*before, *words, *ahead], host, list(self._spoken))
        if host in CHINESE:
            around = polish_chinese(around, script)
        elif host == "ja":
            around = with_spacing(around)
        else:
            around = [
                replace(w, text=in_script(w.text, script)) if w.language in CHINESE else w
                for w in around
            ]
        return segment.with_words(around[len(before) :][: len(words)])
