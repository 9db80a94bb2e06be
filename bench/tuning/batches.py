"""Examples as the decoder will meet them: several to a window, with timestamps or without.

Trained on single utterances without timestamps, as is usual, a Whisper unlearns both.
"""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from switchscribe.bench.tuning.examples import Example
from switchscribe.bench.tuning.reel import Reel
from switchscribe.core.audio import FRAME, WINDOW
from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Segment
from switchscribe.models.prompts import prompt_for
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.features import Features
from switchscribe.models.whisper.vocabulary import Vocabulary
from switchscribe.packing import Window, pack

IGNORED = -100  # a label that the loss leaves out
TIMED, PROMPTED = 0.5, 0.7  # shares of the windows


class Batches:
    def __init__(self, reel: Reel, checkpoint: Checkpoint) -> None:
        self._reel, self._vocabulary = reel, Vocabulary(checkpoint.folder)
        self._features = Features(checkpoint.mel_bins, torch.device("cpu"))
        self._most = checkpoint.max_tokens

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """It depends on nothing but the examples, so that a resumed run gets the same."""
        chance = random.Random(hash(tuple(own.start_sample for own in examples)))
        windows = pack(
            [Segment(own.start_sample, own.end_sample, own.language) for own in examples]
        )
        inputs, labels = [], []
        for window in windows:
            before = prompt_for(window.language) * (chance.random() < PROMPTED)
            timed = chance.random() < TIMED
            prompt = self._vocabulary.prompt(window.language, before, timed)
            tokens = [*prompt, *self._tokens(window, examples, timed)][: self._most + 1]
            start = prompt.index(self._vocabulary.start)
            inputs.append(torch.tensor(tokens[:-1]))
            labels.append(torch.tensor([IGNORED] * start + tokens[start + 1 :]))
        audio = [window.samples(self._reel.samples) for window in windows]
        return {
            "input_features": self._features(audio, WINDOW),
            "decoder_input_ids": pad_sequence(inputs, True, self._vocabulary.end),
            "labels": pad_sequence(labels, True, IGNORED),
        }

    def _tokens(self, window: Window, examples: Sequence[Example], timed: bool) -> list[int]:
        vocabulary, tokens = self._vocabulary, []
        for piece in window.pieces:
            text = examples[piece.index].text
            said = vocabulary.encode(
                " " * (window.language not in UNSPACED or text[0].isascii()) + text
            )
            start, end = (
                vocabulary.first_timestamp + own // FRAME
                for own in (piece.start_sample, piece.end_sample)
            )
            tokens += [start, *said, end] if timed else said
        return [*tokens, vocabulary.end]
