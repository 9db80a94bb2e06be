"""Which token may come next. Free of branches on data, so that a CUDA graph can hold it."""

import torch
from torch import Tensor

from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.vocabulary import Vocabulary

TIMESTAMPS = 1501  # every 20 ms from 0 to 30 s
LATEST_FIRST_TIMESTAMP = 50
NEVER = -torch.inf


class Rules:
    def __init__(self, checkpoint: Checkpoint, vocabulary: Vocabulary, device: torch.device):
        self._end, self._zero = vocabulary.end, vocabulary.first_timestamp
        self._times = torch.arange(TIMESTAMPS, device=device)
        self._penalty = torch.zeros(2, self._end + 1, device=device)  # later, and at the start
        self._penalty[:, [t for t in checkpoint.suppressed if t < self._end]] = NEVER
        self._penalty[1, [t for t in checkpoint.suppressed_at_start if t <= self._end]] = NEVER

    def choose(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, timed: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The best allowed token of each row, and its log-probability.

        `count` tokens are decoded so far, the last two being `recent`; `latest` is the last
        timestamp among them, or -1. Rows that are `timed` follow Whisper's grammar: timestamps
        enclose each phrase and never run backwards.
        """
        scores, times, untexted, unended = self._masked(logits, count, recent, latest, timed)
        text, text_token = scores[:, : self._end].max(-1)
        text = text.masked_fill(untexted, NEVER)
        end = scores[:, self._end].masked_fill(unended, NEVER)
        token = text_token.masked_fill(end > text, self._end)
        any_time = times.logsumexp(-1)
        token = torch.where(any_time > text.maximum(end), times.argmax(-1) + self._zero, token)
        chosen = logits.gather(1, token[:, None])[:, 0]
        return token, chosen - scores.logsumexp(-1).logaddexp(any_time)

    def allowed(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, timed: Tensor
    ) -> Tensor:
        """The log-probability of every token, among those that `choose` chooses from."""
        scores, times, untexted, unended = self._masked(logits, count, recent, latest, timed)
        scores[untexted, : self._end] = scores[unended, self._end] = NEVER
        scores[times.logsumexp(-1) > scores.amax(-1)] = NEVER
        special = scores.new_full((len(scores), self._zero - self._end - 1), NEVER)
        return torch.cat([scores, special, times], 1).log_softmax(-1)

    def _masked(
        self, logits: Tensor, count: Tensor, recent: Tensor, latest: Tensor, timed: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Scores of text and the end, and of times; then the rows that bar text, and the end."""
        first = count == 0
        after_time = recent[:, 1] >= self._zero
        opened = after_time & ((recent[:, 0] >= self._zero) | (count < 2))
        closed = after_time & ~opened

        earliest = torch.where(closed, latest, latest + 1)
        barred = (self._times < earliest[:, None]) | (opened | ~timed)[:, None]
        barred |= first[:, None] & (self._times > LATEST_FIRST_TIMESTAMP)
        times = logits[:, self._zero : self._zero + TIMESTAMPS].masked_fill(barred, NEVER)

        scores = logits[:, : self._end + 1] + self._penalty[first.long()]
        return scores, times, closed | (first & timed), first & timed
