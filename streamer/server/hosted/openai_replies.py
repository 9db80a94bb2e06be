"""Transcripts in OpenAI's forms."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from switchscribe.core.languages import language_name
from switchscribe.core.segments import (
    Segment,
    Word,
    certainty,
    join_words,
    most_spoken,
    unpunctuated,
)
from switchscribe.formats import render
from switchscribe.formats.subtitles import phrases
from switchscribe.server.hosted.openai_form import Form
from switchscribe.transcript import Transcript, joined

Json = dict[str, Any]


class Reply:
    """To one request."""

    def __init__(self, form: Form) -> None:
        self._form, self._speakers = form, form.aliases
        letters = ("".join(own) for n in count(1) for own in product(ascii_uppercase, repeat=n))
        self._letters = (own for own in letters if own not in form.known_speaker_names)
        self._streamed: list[Segment] = []

    def whole(self, transcript: Transcript) -> Json | str:
        form, words = self._form, _words(transcript.segments)
        text, usage = join_words(words), {"type": "duration", "seconds": transcript.duration}
        timed = {"task": "transcribe", "duration": transcript.duration, "text": text}
        match form.response_format:
            case "json":
                return {"text": text, **self._details(words), "usage": usage}
            case "text":
                return text + "\n"
            case "diarized_json":
                segments = [self._diarized(*own) for own in enumerate(transcript.segments)]
                return timed | {"segments": segments, "usage": usage}
            case "verbose_json":
                return timed | self._verbose(transcript, words) | {"usage": usage}
        return str(render(transcript, form.response_format))

    def events(self, final: Segment) -> Iterator[Json]:
        """Of a stream. Its deltas add up to the text."""
        before, number = self._streamed[-1:], len(self._streamed)
        self._streamed.append(final)
        words = _words([*before, final])[-len(final.words) :]
        text = " " * bool(before and words[0].spaced) + final.text
        delta = {"type": "transcript.text.delta", "delta": text} | self._logprobs(words)
        if self._form.diarized:
            segment = self._diarized(number, final)
            yield from (delta | {"segment_id": segment["id"]}, segment)
        else:
            yield delta

    def done(self) -> Json:
        words = _words(self._streamed)
        return {"type": "transcript.text.done", "text": join_words(words), **self._details(words)}

    def _details(self, words: Sequence[Word]) -> Json:
        return {"languages": [{"code": own} for own in most_spoken(words)]} | self._logprobs(words)

    def _logprobs(self, words: Sequence[Word]) -> Json:
        if not self._form.include:
            return {}
        texts = [" " * own.spaced + own.text for own in words]
        return {
            "logprobs": [
                {"token": text, "logprob": _logprob([own]), "bytes": list(text.encode())}
                for own, text in zip(words, texts, strict=True)
            ]
        }

    def _diarized(self, number: int, segment: Segment) -> Json:
        if (label := str(segment.speaker)) not in self._speakers:
            self._speakers[label] = next(self._letters)
        return {
            "type": "transcript.text.segment",
            "id": f"seg_{number}",
            "start": segment.start,
            "end": segment.end,
            "text": segment.text,
            "speaker": self._speakers[label],
            "language": segment.language,
        }

    def _verbose(self, transcript: Transcript, words: Sequence[Word]) -> Json:
        wanted = self._form.timestamp_granularities or ("segment",)
        main = [*most_spoken(words), *transcript.asked_languages, "en"][0]
        reply: Json = {"language": language_name(main).lower()}
        if "segment" in wanted:
            turns = transcript.by_turn()
            parts = (turn.with_words(own) for turn in turns for own in phrases(turn.words))
            reply["segments"] = [self._segment(*own) for own in enumerate(parts)]
        if "word" in wanted:
            reply["words"] = [
                {
                    "word": unpunctuated(w.text),
                    "start": w.start,
                    "end": w.end,
                    "language": w.language,
                }
                for w in words
            ]
        return reply

    def _segment(self, number: int, segment: Segment) -> Json:
        encoded = segment.text.encode()
        return {
            "id": number,
            "seek": int(100 * segment.start),
            "start": segment.start,
            "end": segment.end,
            "text": " " * segment.words[0].spaced + segment.text,
            "tokens": [],
            "temperature": self._form.temperature,
            "avg_logprob": _logprob(segment.words),
            "compression_ratio": round(len(encoded) / len(zlib.compress(encoded)), 3),
            "no_speech_prob": 0.0,  # what is no speech has been left out
            "language": segment.language,
        }


def _words(segments: Iterable[Segment]) -> Sequence[Word]:
    return joined(own).words if (own := list(segments)) else ()


def _logprob(words: Sequence[Word]) -> float:
    return round(min(math.log(certainty(words)), 0), 4)
