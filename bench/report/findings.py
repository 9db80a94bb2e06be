"""Each system's counts, and their comparison with the oracle's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from switchscribe.annotation import Utterance
from switchscribe.bench.ablation.systems import System
from switchscribe.bench.datasets.dataset import Recording
from switchscribe.bench.latency import Latencies
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.counts import ErrorCounts, ratio
from switchscribe.bench.metrics.tokens import UNKNOWN, Metric
from switchscribe.bench.scoring import Score
from switchscribe.core.audio import WINDOW

RESAMPLES = 2000
FEWEST_BLOCKS = 5
BREAKDOWNS = "language", "pair", "device", "topic", "phase", "glasses"
ALL = ("all", "")

Group = tuple[str, str]  # what the counts are split by, and its value
Block = tuple[str, int]  # a recording, and which of its stretches


@dataclass(frozen=True)
class Ratio:
    """With its 95% interval, if there is enough to resample."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass
class Findings:
    """Those of one system."""

    system: System
    scores: list[tuple[Recording, Score]] = field(default_factory=list)
    blocks: dict[Group, dict[Block, ErrorCounts]] = field(default_factory=lambda: defaultdict(dict))
    segments: int = 0
    seconds: float = 0
    latencies: Latencies | None = None
    oracle: "Findings | None" = None
    lacking: Sequence[str] = ()  # languages; then only the counts that are free of them are kept

    def add(
        self, recording: Recording, score: Score, comparison: Comparison, metric: Metric
    ) -> None:
        self.scores += [] if self.lacking else [(recording, score)]
        whole = not set(self.lacking) & set(recording.languages)
        for (index, language), counts in comparison.tally(metric).items():
            said = comparison.utterance(index)
            # Errors come in runs as long as a segment, so whole stretches are resampled.
            block = (
                recording.name,
                said.start_sample // WINDOW if comparison.reference.timed else index,
            )
            for group in _groups(recording, said, language):
                by_language = group[0].startswith(("language", "turn", "glasses"))
                free = group[1] not in self.lacking if by_language else whole and group[0] == "pair"
                if self.lacking and not free:
                    continue
                own = self.blocks[group]
                own[block] = own[block] + counts if block in own else counts

    def score(self, device: str | None = None) -> Score:
        """Pooled over all recordings, or those of one device."""
        kept = (
            s
            for own, s in self.scores
            if device in (None, own.attributes.get("device", "").lower())
        )
        return sum(kept, Score())

    def counts(self, group: Group = ALL) -> ErrorCounts:
        return sum(self.blocks.get(group, {}).values(), ErrorCounts())

    @property
    def speed(self) -> float | None:
        """Times real time."""
        return ratio(sum(own.duration for own, _ in self.scores), self.seconds) or None

    def to_oracle(self, group: Group = ALL) -> Ratio | None:
        if not self.oracle or self.oracle is self:
            return None
        return paired_ratio(self.blocks.get(group, {}), self.oracle.blocks.get(group, {}))


def paired_ratio(
    ours: Mapping[Block, ErrorCounts], oracle: Mapping[Block, ErrorCounts]
) -> Ratio | None:
    """Of the pooled rates. Each resample draws the same blocks for both."""
    blocks, none = sorted({*ours, *oracle}), ErrorCounts()
    pairs = ((ours.get(block, none), oracle.get(block, none)) for block in blocks)
    counts = np.array(
        [[a.errors, a.tokens, b.errors, b.tokens] for a, b in pairs], np.float32
    ).reshape(-1, 4)

    def divided(sums: NDArray[np.float32]) -> NDArray[np.float64]:
        errors, tokens, their_errors, their_tokens = sums.T.astype(np.float64)
        with np.errstate(all="ignore"):
            return np.asarray(errors * their_tokens / (their_errors * tokens))

    if not np.isfinite(value := float(divided(counts.sum(0)))):
        return None
    if len(blocks) >= FEWEST_BLOCKS:
        drawn = np.nan_to_num(divided(_draws(len(blocks)) @ counts), nan=1, posinf=np.inf)
        low, high = np.quantile(drawn, [0.025, 0.975], method="nearest").tolist()
        if np.isfinite(high):
            return Ratio(value, low, high)
    return Ratio(value)


@lru_cache(maxsize=8)
def _draws(blocks: int) -> NDArray[np.float32]:
    """(resamples, blocks): how often each is drawn."""
    chances = np.full(blocks, 1 / blocks)
    return np.random.default_rng(0).multinomial(blocks, chances, RESAMPLES).astype(np.float32)


def _groups(recording: Recording, said: Utterance, language: str) -> Iterator[Group]:
    yield from (ALL, ("language", language), *recording.attributes.items())
    turn, device = said.language or UNKNOWN, recording.attributes.get("device", "").lower()
    yield f"turn on {device}", turn
    if recording.wearer:
        wearing = (
            f"{turn}, {'wearer' if recording.wearer in (said.speaker, said.language) else 'other'}"
        )
        yield from (("glasses", wearing), (f"glasses on {device}", wearing))
