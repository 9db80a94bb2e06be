"""The last few seconds of final words in a language, with their audio.

Live decoding hears them before each new stretch of that language, even after another's turn. With
them Whisper knows the voice and the subject, and makes far fewer errors on a short stretch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from switchscribe.core.audio import Block, to_samples
from switchscribe.core.segments import Word

LONGEST, SHORTEST = to_samples(6), to_samples(2.5)  # of its audio
MARK_WORTH = to_samples(0.2)  # as a place to begin, punctuation is as good as so long a pause
RUN_UP = to_samples(0.1)  # kept before the first word


@dataclass(frozen=True)
class Context:
    blocks: Sequence[Block] = ()  # in order, with time between them
    words: Sequence[Word] = ()

    @property
    def end_sample(self) -> int:
        return self.blocks[-1].end_sample if self.blocks else 0

    def then(self, block: Block, words: Sequence[Word] = ()) -> "Context":
        blocks = list(self.blocks)
        if blocks and block.start_sample == self.end_sample:
            last = blocks.pop()
            block = Block(last.start_sample, np.concatenate([last.samples, block.samples]))
        return Context([*blocks, block], [*self.words, *words])

    def shortened(self) -> "Context":
        """If it has grown too long, it begins anew between two words."""
        if self._length_from(0) <= LONGEST:
            return self
        words = self.words

        def start(index: int) -> int:
            return max(words[index - 1].end_sample, words[index].start_sample - RUN_UP)

        def merit(index: int) -> tuple[bool, int]:
            pause = words[index].start_sample - words[index - 1].end_sample
            marked = not words[index - 1].text[-1].isalnum()
            return self._length_from(start(index)) >= SHORTEST, pause + marked * MARK_WORTH

        fitting = [i for i in range(1, len(words)) if self._length_from(start(i)) < 0.8 * LONGEST]
        if not fitting:
            return Context()
        begin = start(first := max(fitting, key=merit))
        blocks = [
            Block(max(b.start_sample, begin), b.samples[max(begin - b.start_sample, 0) :])
            for b in self.blocks
            if b.end_sample > begin
        ]
        return Context(blocks, words[first:])

    def _length_from(self, sample: int) -> int:
        return sum(max(b.end_sample - max(b.start_sample, sample), 0) for b in self.blocks)
