"""From any number of channels to one, without cancelling."""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import Floats, Samples

# Surround keeps its dialogue in the centre. The bass channel is not left out, because
# multitrack recorders get surround's channel names too.
WEIGHTS = {"FC": 2.0, "LFE": 0.5}
OPPOSED = -0.3  # a correlation below this means a channel is wired the wrong way round
MEMORY = 0.9  # the share of the running statistics that outlives each call


class Mixdown:
    def __init__(self, channel_names: Sequence[str]) -> None:
        weights = np.array([WEIGHTS.get(name, 1.0) for name in channel_names], np.float32)
        self._weights = weights / weights.sum()
        self._covariance = np.zeros((len(weights), len(weights)))

    def __call__(self, frames: Floats) -> Samples:
        """Mix (samples, channels)."""
        if len(self._weights) == 1:
            return frames[:, 0]
        channels = np.ascontiguousarray(frames.T)
        centred = channels - channels.mean(1, keepdims=True)
        self._covariance = MEMORY * self._covariance + np.einsum("is,js->ij", centred, centred)
        level = np.sqrt(self._covariance.diagonal())
        loudest = level.argmax()
        opposed = self._covariance[loudest] < OPPOSED * level * level[loudest]
        mixed: Samples = np.einsum(
            "i,is", np.where(opposed, -self._weights, self._weights), channels
        )
        return mixed
