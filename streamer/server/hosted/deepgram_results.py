"""One channel's events as Deepgram's messages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from switchscribe.core.audio import to_samples, to_seconds
from switchscribe.core.segments import (
    CLAUSE_ENDS,
    SENTENCE_ENDS,
    UNCLEAR,
    Segment,
    Word,
    join_words,
    most_spoken,
    space_between,
    unpunctuated,
)
from switchscribe.events import Final, Partial, Settled
from switchscribe.relay import Flushed, Relayed
from switchscribe.server.hosted.deepgram_query import Query

Json = dict[str, Any]
Said = tuple[Word, str | None]  # and by whom

SHORTEST_PAUSE = to_samples(0.3)  # the gaps between the words of fluent speech reach nearly this
LONG, LONGEST = to_samples(3), to_samples(5)  # past these, a result ends at a mark, and anywhere


class Results:
    """Our finals are a word or two each. They are held until it shows whether a pause follows, so
    that the result that says so has words in it."""

    def __init__(self, query: Query, channel: list[int], metadata: Json) -> None:
        """`channel` is its number, and how many there are."""
        self._query, self._channel, self._metadata = query, channel, metadata
        self._hints, self._speakers = list(query.hints), dict[str | None, int]()
        self._pause, self._long_pause = (
            None if ms is None else max(to_samples(ms / 1000), SHORTEST_PAUSE)
            for ms in (query.endpointing, query.utterance_end_ms)
        )
        self._start = self._settled = 0  # the first is of the next final result
        self._held: list[Said] = []
        self._interim: list[Said] = []
        self._last: Word | None = None
        self._speaking = self._endpoint_due = self._end_due = False

    def of(self, event: Relayed) -> Iterator[Json]:
        match event:
            case Final(segment):
                for word in _clear(segment):
                    yield from self._silent_until(word.start_sample)
                    if self._is_full():
                        yield self._final(word.start_sample)
                    yield from self._begun(word)
                    self._held.append((word, segment.speaker))
                    self._last, self._endpoint_due, self._end_due = word, True, True
            case Settled(sample):
                self._settled = sample
                yield from self._silent_until(sample)
                if sample - self._start >= LONGEST * (2 if self._held else 1):
                    yield self._final(sample)
            case Partial(segment):
                yield from self._partial(segment)
            case Flushed(sample, asked) if asked or self._endpoint_due:
                yield self._final(sample, self._endpoint_due) | {"from_finalize": asked}

    def rest(self) -> Iterator[Json]:
        if self._endpoint_due or self._settled > self._start:
            yield self._final(self._settled, self._endpoint_due)

    def _partial(self, segment: Segment) -> Iterator[Json]:
        for word in _clear(segment)[:1]:
            yield from self._begun(word)
        said = self._held + [(word, segment.speaker) for word in _clear(segment)]
        if self._query.interim_results and said != self._interim:
            self._interim = said
            yield self._result(said, max(segment.end_sample, self._settled))

    def _begun(self, word: Word) -> Iterator[Json]:
        if self._query.vad_events and not self._speaking:
            yield {"type": "SpeechStarted", "channel": self._channel, "timestamp": word.start}
        self._speaking = True

    def _silent_until(self, sample: int) -> Iterator[Json]:
        if self._last is None:
            return
        pause = sample - self._last.end_sample
        over = self._end_due and self._long_pause is not None and pause >= self._long_pause
        ended = self._endpoint_due and self._pause is not None and pause >= self._pause
        if ended or (over and self._held):
            yield self._final(sample, ended)
            self._speaking = False
        if over:
            yield {
                "type": "UtteranceEnd",
                "channel": self._channel,
                "last_word_end": self._last.end,
            }
            self._end_due = False

    def _is_full(self) -> bool:
        if not self._held:
            return False
        first, last = self._held[0][0], self._held[-1][0]
        marked = last.text.endswith(SENTENCE_ENDS + CLAUSE_ENDS)
        return last.end_sample - first.start_sample >= (LONG if marked else LONGEST)

    def _final(self, end: int, ended: bool = False) -> Json:
        end = max(end, self._start, *(word.end_sample for word, _ in self._held))
        result = self._result(self._held, end) | {"is_final": True, "speech_final": ended}
        self._speaking &= bool(self._held) and not ended
        self._endpoint_due &= not ended
        self._start, self._held, self._interim = end, [], []
        return result

    def _result(self, said: Sequence[Said], end: int) -> Json:
        punctuated = self._query.punctuate or self._query.smart_format
        words, shown, listed = [word for word, _ in said], list[Word](), []
        for word, speaker in said:
            bare = unpunctuated(word.text).lower()
            text = word.text if punctuated else bare
            spaced = bool(shown) and space_between(shown[-1].text, text, word.language)
            shown.append(replace(word, text=text, spaced=spaced))
            fields = {"word": bare, "start": word.start, "end": word.end}
            fields |= {"confidence": round(word.probability, 4), "language": word.language}
            if punctuated:
                fields["punctuated_word"] = word.text
            if self._query.diarized:
                fields["speaker"] = self._speakers.setdefault(speaker, len(self._speakers))
            listed.append(fields)
        alternative = {
            "transcript": join_words(shown),
            "confidence": round(fmean(word.probability for word in words), 4) if words else 0.0,
            "languages": most_spoken(words),
            "words": listed,
        }
        return {
            "type": "Results",
            "channel_index": self._channel,
            "start": to_seconds(self._start),
            "duration": to_seconds(max(end - self._start, 0)),
            "is_final": False,
            "speech_final": False,
            "from_finalize": False,
            "channel": {
                "alternatives": [
                    alternative | ({"languages_hinted": self._hints} if self._hints else {})
                ]
            },
            "metadata": self._metadata,
        }


def _clear(segment: Segment) -> list[Word]:
    """A voice agent would answer the mark for unclear speech as if it had been said."""
    return [word for word in segment.words if word.text != UNCLEAR]
