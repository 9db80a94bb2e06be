"""Times whole jobs, from the start of a process to its exit, against faster-whisper."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from switchscribe.annotation import Annotation
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.counts import ErrorCounts
from switchscribe.core.errors import SwitchscribeError, UsageError
from switchscribe.devices.opening import stated_duration
from switchscribe.formats.readers import read_annotations
from switchscribe.models.backends.faster import converted_folder
from switchscribe.models.catalogue import model_name
from switchscribe.models.engine import Engine
from switchscribe.models.hub import model_folder

OURS, PEER = "switchscribe", "faster-whisper"


@dataclass(frozen=True)
class Run:
    runner: str
    seconds: float
    audio_seconds: float
    counts: ErrorCounts  # over the recordings that have a reference


class Race:
    """Both sides get the same checkpoint, files and number of threads, and label no speakers."""

    def __init__(
        self, files: Sequence[Path], languages: Sequence[str], model: str, device: str
    ) -> None:
        if len({file.stem for file in files}) < len(files):
            raise UsageError("two of the recordings have the same name; rename one")
        self._files = [str(file.absolute()) for file in files]
        self._audio_s = sum(map(stated_duration, files))
        beside = {file.stem: file.with_suffix(".json") for file in files}
        self._references = {
            name: read_annotations(path).of(name) for name, path in beside.items() if path.exists()
        }
        self._languages, self._model, self._device = languages, model_name(model), device
        self._peer_folder = converted_folder(model_folder(self._model))

    def run(self, rounds: int) -> Iterator[Run]:
        threads = str(torch.get_num_threads())
        environment = os.environ | {"OMP_NUM_THREADS": threads}
        self._warm_up()
        for number in range(rounds):
            # The order alternates, so that a machine that drifts favours neither.
            for runner in (PEER, OURS) if number % 2 else (OURS, PEER):
                yield self._time(runner, environment)

    def _warm_up(self) -> None:
        """Downloads and quantising happen once on a machine, so neither side is timed on them."""
        engine = Engine(self._model, device=self._device)
        if len(self._languages) != 1:
            engine.identified_languages(self._languages)

    def _time(self, runner: str, environment: dict[str, str]) -> Run:
        with TemporaryDirectory() as output:
            started = time.perf_counter()
            command = [sys.executable, "-P", "-m", *self._arguments(runner, output), *self._files]
            process = subprocess.run(command, env=environment, capture_output=True, check=False)
            seconds = time.perf_counter() - started
            if process.returncode:
                cause = " ".join(process.stderr.decode(errors="replace").splitlines()[-1:])
                raise SwitchscribeError(f"the run of {runner} failed: {cause}")
            counts = ErrorCounts()
            for name, reference in self._references.items():
                counts += Comparison(reference, _hypothesis(runner, Path(output), name)).total()
        return Run(runner, seconds, self._audio_s, counts)

    def _arguments(self, runner: str, output: str) -> list[str]:
        if runner == PEER:
            only = self._languages[0] if len(self._languages) == 1 else ""
            return ["switchscribe.bench.peer", str(self._peer_folder), self._device, only, output]
        choices = ["-l", ",".join(self._languages), "-m", self._model, "--device", self._device]
        return [
            "switchscribe",
            "transcribe",
            f"--settings={os.devnull}",
            *choices,
            "--speakers",
            "off",
            "-f",
            "seglst",
            "-o",
            output,
        ]


def _hypothesis(runner: str, output: Path, name: str) -> Annotation:
    if runner == PEER:
        return Annotation.of_text((output / f"{name}.txt").read_text(encoding="utf-8"))
    return read_annotations(output / f"{name}.seglst.json").of(name)


def summary(runs: Sequence[Run]) -> str:
    lines = [f"{'':16}{'median s':>10}{'range s':>16}{'× real time':>13}{'errors':>9}"]
    medians = {}
    for runner in (OURS, PEER):
        own = [run for run in runs if run.runner == runner]
        times = [run.seconds for run in own]
        medians[runner] = seconds = median(times)
        counts = sum((run.counts for run in own), ErrorCounts())
        errors = f"{counts.errors / counts.tokens:.1%}" if counts.tokens else "-"
        spread = f"{min(times):.1f} to {max(times):.1f}"
        pace = own[0].audio_seconds / seconds
        lines.append(f"{runner:16}{seconds:10.1f}{spread:>16}{pace:13.1f}{errors:>9}")
    return "\n".join([*lines, f"{OURS} is {medians[PEER] / medians[OURS]:.2f} times as fast"])
