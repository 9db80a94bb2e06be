"""Which token may come next. Free of branches on data, so that a CUDA graph can hold it."""

from typing import NamedTuple

import torch
from torch import Tensor

from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.vocabulary import Vocabulary

TIMESTAMPS = 1501  # every 20 ms from 0 to 30 s
LATEST_FIRST_TIMESTAMP = 50
NEVER = -torch.inf
# Whisper would rather translate an English word than leave another script for it. Once it has left,
# it needs no help to go on, and with any it translates the other way.
SWITCH_BONUS = 1.5
LATER, FIRST, MAY_SWITCH = range(3)


class Style(NamedTuple):
    """Of each row."""

    timed: Tensor  # timestamps enclose each phrase, and never run backwards
    mixed: Tensor  # English words may stand among those of another script
    temperature: Tensor | None = None  # at which text is drawn; times and the end never are


class Rules:
    def __init__(self, checkpoint: Checkpoint, vocabulary: Vocabulary, device: torch.device):
        self._end, self._zero = vocabulary.end, vocabulary.first_timestamp
        self._times = torch.arange(TIMESTAMPS, device=device)
        self._penalty = torch.zeros(3, self._end + 1, device=device)
        latin, other = vocabulary.scripts
        self._penalty[MAY_SWITCH, latin] = SWITCH_BONUS
        self._script = torch.zeros(self._zero + TIMESTAMPS, dtype=torch.int8, device=device)
        self._script[latin], self._script[other] = -1, 1
        self._penalty[:, [t for t in checkpoint.suppressed if t < self._end]] = NEVER
        self._penalty[FIRST, [t for t in checkpoint.suppressed_at_start if t <= self._end]] = NEVER

    def choose(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, style: Style
    ) -> tuple[Tensor, Tensor]:
        """The best allowed token of each row, and its log-probability.

        `count` tokens are decoded so far, the last two being `recent`; `latest` is the last
        timestamp among them, or -1.
        """
        scores, times, untexted, unended = self._masked(logits, count, recent, latest, style)
        text, text_token = scores[:, : self._end].max(-1)
        if style.temperature is not None:  # the best after Gumbel's noise is a fair draw
            noise = -torch.empty_like(scores).exponential_().clamp_(min=1e-20).log_()
            text_token = (scores + style.temperature[:, None] * noise)[:, : self._end].argmax(-1)
        text = text.masked_fill(untexted, NEVER)
        end = scores[:, self._end].masked_fill(unended, NEVER)
        token = text_token.masked_fill(end > text, self._end)
        any_time = times.logsumexp(-1)
        token = torch.where(any_time > text.maximum(end), times.argmax(-1) + self._zero, token)
        chosen = logits.gather(1, token[:, None])[:, 0]
        return token, chosen - scores.logsumexp(-1).logaddexp(any_time)

    def allowed(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, style: Style
    ) -> Tensor:
        """The log-probability of every token, among those that `choose` chooses from."""
        scores, times, untexted, unended = self._masked(logits, count, recent, latest, style)
        scores[untexted, : self._end] = scores[unended, self._end] = NEVER
        scores[times.logsumexp(-1) > scores.amax(-1)] = NEVER
        special = scores.new_full((len(scores), self._zero - self._end - 1), NEVER)
        return torch.cat([scores, special, times], 1).log_softmax(-1)

    def _masked(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, style: Style
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Scores of text and the end, and of times; then the rows that bar text, and the end."""
        first, timed = count == 0, style.timed
        after_time = recent[:, 1] >= self._zero
        opened = after_time & ((recent[:, 0] >= self._zero) | (count < 2))
        closed = after_time & ~opened

        earliest = torch.where(closed, latest, latest + 1)
        barred = (self._times < earliest[:, None]) | (opened | ~timed)[:, None]
        barred |= first[:, None] & (self._times > LATEST_FIRST_TIMESTAMP)
        times = logits[:, self._zero : self._zero + TIMESTAMPS].masked_fill(barred, NEVER)

        script = self._script[recent]  # a mark or a space has none, and leaves it to the one before
        switching = style.mixed & (script[:, 0] + 2 * script[:, 1] > 0)
        kind = torch.where(first, FIRST, torch.where(switching, MAY_SWITCH, LATER))
        scores = logits[:, : self._end + 1] + self._penalty[kind]
        return scores, times, closed | (first & timed), first & timed
