"""Gathers final words into sentences, which are what gets translated."""

import re
from collections.abc import Iterator
from dataclasses import replace

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import CLAUSE_ENDS, NO_WORDS, SENTENCE_ENDS, Segment, Word

PAUSE = to_samples(1.0)
LONG, LONGEST = to_samples(10), to_samples(20)  # past these, it ends at a comma, and anywhere
LABEL_LAG, BREATH = to_samples(2), to_samples(0.4)
NO_END = re.compile(r"(\d+|\w|[A-Z][a-z])\.")  # an ordinal, an initial or a title


class Sentences:
    def __init__(self) -> None:
        self.open: Segment | None = None

    def add(self, final: Segment) -> Iterator[Segment]:
        """Those that it completes. Finals must come in order, with their turns numbered."""
        for word in final.words:
            if self.open and not _joins(self.open, word, final):
                yield from self.close()
            if word.text in NO_WORDS:
                continue
            begun = self.open or replace(final, start_sample=word.start_sample, words=())
            self.open = replace(
                begun, end_sample=word.end_sample, words=(*begun.words, word), turn=final.turn
            )
            marks = SENTENCE_ENDS + CLAUSE_ENDS * (self.open.length > LONG)
            if word.text.rstrip("\"'”“’»«」）)").endswith(marks) and not NO_END.fullmatch(
                word.text
            ):
                yield from self.close()

    def settle(self, sample: int) -> list[Segment]:
        """No more words will come from before this."""
        return self.close() if self.open and sample - self.open.end_sample >= PAUSE else []

    def close(self) -> list[Segment]:
        sentence, self.open = self.open, None
        return [sentence] if sentence else []


def _joins(sentence: Segment, word: Word, final: Segment) -> bool:
    if word.text in NO_WORDS or final.language != sentence.language:
        return False
    pause = -sentence.overlap(word)
    # Live, a turn's first words often have the last speaker's label.
    if final.turn != sentence.turn:
        return sentence.length < LABEL_LAG and pause < BREATH
    return pause < PAUSE and word.end_sample - sentence.start_sample <= LONGEST
