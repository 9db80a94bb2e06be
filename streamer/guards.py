"""Checks of recognised words against the audio. None of them looks at what the words say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from switchscribe.core.audio import FRAME, runs, to_frames, to_samples
from switchscribe.core.segments import Span, Word, certainty, spread
from switchscribe.core.tape import Tape
from switchscribe.models.vad import SPEECH_OFF, SPEECH_ON

SLACK = to_samples(0.3)  # a word needs speech this near it; its time is no surer
SQUEEZED = 2 * FRAME  # nobody says a word this fast,
SQUEEZED_RUN = 4  # let alone this many in a row
LEAST_SPEECH = to_frames(0.1)  # less is a click
CLEAR = 0.95  # a probability of speech that music and noise hardly ever hold
LEAST_CLEAR = to_frames(0.3)
LEAST_MISSED = to_frames(1.0)  # of clear speech between two words
SURE = 0.6
PLAUSIBLE = 0.3  # the least credit of words that came only at the second try


def has_speech(span: Span, tape: Tape) -> bool:
    return bool((tape.speech(span.start_sample, span.end_sample) > SPEECH_ON).sum() >= LEAST_SPEECH)


def clear_frames(span: Span, tape: Tape) -> int:
    return int((tape.speech(span.start_sample, span.end_sample) > CLEAR).sum())


def credit(words: Sequence[Word]) -> float:
    """Their certainty, with the first counting most: an invented phrase is unsure only there."""
    return certainty([*words[:1], *words[:1], *words])


def believed(segment: Span, words: Sequence[Word], tape: Tape, rated: bool = True) -> list[Word]:
    """Where the voice detector is in doubt too, words are taken to be invented unless they are
    `rated` with probabilities, and sure."""
    kept = supported(placed(segment, words, tape), tape)
    clear = clear_frames(segment, tape) >= LEAST_CLEAR
    return kept if clear or (rated and credit(kept) >= SURE) else []


def placed(segment: Span, words: Sequence[Word], tape: Tape) -> list[Word]:
    """Words that came without times are spread over the speech, and not its pauses."""
    if not all(word.estimated for word in words):
        return list(words)
    start, end = segment.start_sample, segment.end_sample
    spoken = runs(tape.speech(start, end) > SPEECH_OFF)
    stretches = [Span(start + a * FRAME, min(start + b * FRAME, end)) for a, b in spoken]
    return spread(words, [own for own in stretches if own.length > 0] or [segment])


def supported(words: Sequence[Word], tape: Tape) -> list[Word]:
    """Without the words over non-speech, and those that the audio has no time for."""
    keep = np.ones(len(words), bool)
    for first, last in runs(
        np.array([word.length <= SQUEEZED and not word.estimated for word in words], bool)
    ):
        keep[first:last] = last - first < SQUEEZED_RUN
    return [
        _trimmed(word, tape)
        for word, kept in zip(words, keep, strict=True)
        if kept
        and tape.speech(word.start_sample - SLACK, word.end_sample + SLACK).max() > SPEECH_OFF
    ]


def _trimmed(word: Word, tape: Tape) -> Word:
    """The aligner hands each pause to a word beside it. This takes it back."""
    spoken = runs(tape.speech(word.start_sample, word.end_sample) > SPEECH_OFF)
    if not spoken:
        return word
    first, last = max(spoken, key=lambda run: run[1] - run[0])
    return replace(
        word,
        start_sample=word.start_sample + max(first - 2, 0) * FRAME,
        end_sample=min(word.start_sample + last * FRAME, word.end_sample),
    )


def missed_speech(segment: Span, words: Sequence[Word], tape: Tape) -> list[Span]:
    """The stretches of a segment, from one word to the next, that hold speech and no words."""
    if words and all(word.estimated for word in words):
        return []
    starts = [segment.start_sample, *(word.end_sample for word in words)]
    ends = [*(word.start_sample for word in words), segment.end_sample]
    least = LEAST_MISSED if words else LEAST_CLEAR
    return [span for span in map(Span, starts, ends) if clear_frames(span, tape) >= least]
