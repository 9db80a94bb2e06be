"""The examples' audio, one after the other in a nameless file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from switchscribe.bench.tuning.examples import Example
from switchscribe.core.audio import Samples, levelled, to_seconds
from switchscribe.devices.opening import held, open_audio
from switchscribe.disk import writing


class Reel:
    def __init__(
        self, examples: Sequence[Example], folder: Path, advance: Callable[[float], object]
    ) -> None:
        self.examples: list[Example] = []  # in the same order, and timed by the reel
        end = 0
        with writing(folder), TemporaryFile(dir=folder) as file:
            for path, group in groupby(examples, lambda own: own.audio):
                with open_audio(path) as audio:
                    samples = held(audio.blocks())
                for own in group:
                    heard = levelled(samples[own.start_sample : own.end_sample])
                    file.write(np.pad(heard, (0, own.length - len(heard))).astype(np.float16).data)
                    placed = replace(own, start_sample=end, end_sample=(end := end + own.length))
                    self.examples.append(placed)
                    advance(to_seconds(own.length))
            file.flush()
            self._samples = np.memmap(file, np.float16, "r")

    def samples(self, start: int, end: int) -> Samples:
        return np.array(self._samples[start:end], np.float32)
