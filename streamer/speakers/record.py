"""The speakers of a whole transcript, once all of it has been heard."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from switchscribe.core.segments import NO_WORDS, Segment, SpeakerTurn
from switchscribe.core.speakers import LABEL, label_of
from switchscribe.speakers.floor import Floor, joined_turns
from switchscribe.transcript import Transcript
from switchscribe.turns import Turns


def with_speakers(transcript: Transcript, turns: Sequence[SpeakerTurn]) -> Transcript:
    """Its words go to these turns, and labels are numbered in the order of their first words."""
    floor = Floor(turns)
    segments = [part for segment in transcript.segments for part in floor.split(segment)]
    numbers = map(label_of, count())
    labels = {
        label: next(numbers) if LABEL.fullmatch(label) else label
        for label in dict.fromkeys(str(segment.speaker) for segment in segments)
    }
    return completed(
        transcript,
        [replace(segment, speaker=labels[str(segment.speaker)]) for segment in segments],
        # A voice that has no word is laughter, a cough or music.
        [replace(turn, speaker=labels[turn.speaker]) for turn in turns if turn.speaker in labels],
    )


def completed(
    transcript: Transcript, segments: Sequence[Segment], turns: Sequence[SpeakerTurn]
) -> Transcript:
    """With the segments numbered afresh, and a turn for each word that lies in nobody's."""
    numbering, floor = Turns(), Floor(turns)
    ordered = sorted(segments, key=lambda segment: segment.start_sample)
    spoken = (
        SpeakerTurn(word.start_sample, word.end_sample, segment.speaker)
        for segment in segments
        for word in segment.words
        if segment.speaker and word.length and word.text not in NO_WORDS and not floor.covers(word)
    )
    return replace(
        transcript,
        segments=tuple(map(numbering.number, ordered)),
        turns=joined_turns([*turns, *spoken]),
    )
