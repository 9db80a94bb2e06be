"""Times whole jobs, from the start of a process to its exit, against the peers."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import soundfile
import torch

from switchscribe.annotation import Annotation
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.counts import ErrorCounts
from switchscribe.bench.peer import PEERS
from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import SwitchscribeError, UsageError
from switchscribe.core.extras import require
from switchscribe.devices.opening import stated_duration
from switchscribe.formats.readers import read_annotations
from switchscribe.models.backends.faster import converted_folder
from switchscribe.models.catalogue import model_name
from switchscribe.models.hub import model_folder

OURS = "switchscribe"


@dataclass(frozen=True)
class Run:
    runner: str
    seconds: float
    audio_seconds: float
    counts: ErrorCounts = field(
        default_factory=ErrorCounts
    )  # over the recordings that have a reference


def peers_named(listed: str) -> list[str]:
    names = [own for own in map(str.strip, listed.lower().split(",")) if own not in ("", "none")]
    if unknown := set(names) - set(PEERS):
        raise UsageError(f"unknown peer '{min(unknown)}'; choose from {', '.join(PEERS)}, or none")
    return list(dict.fromkeys(names))


def alternating(
    works: Mapping[str, Callable[[], object]], rounds: int
) -> Iterator[tuple[str, float]]:
    """The seconds of each, in an order that lets a machine that drifts favour none."""
    for number in range(rounds):
        for runner in list(works)[:: -1 if number % 2 else 1]:
            started = time.perf_counter()
            works[runner]()
            yield runner, time.perf_counter() - started


class Race:
    """All sides get the same checkpoint, files and cores."""

    def __init__(
        self,
        files: Sequence[Path],
        languages: Sequence[str],
        model: str,
        options: Sequence[str],
        device: str,
        peers: Sequence[str],
    ) -> None:
        """`options` are those of `transcribe`."""
        if len({file.stem for file in files}) < len(files):
            raise UsageError("two of the recordings have the same name; rename one")
        self._files = [str(file.absolute()) for file in files]
        self._audio_s = sum(map(stated_duration, files))
        beside = {file.stem: file.with_suffix(".json") for file in files}
        self._references = {
            name: read_annotations(path).of(name) for name, path in beside.items() if path.exists()
        }
        ours = (
            "transcribe",
            f"--settings={os.devnull}",
            *options,
            "-f",
            "seglst",
            "--overwrite",
            "-o",
        )
        self._commands = {OURS: ["switchscribe", *ours]}
        device = device if device != "auto" else "cuda" if torch.cuda.is_available() else "cpu"
        for peer in peers:
            require(peer.replace("-", "_"), extra="faster-whisper")
            folder, only = (
                model_folder(model_name(model)),
                languages[0] if len(languages) == 1 else "",
            )
            folder = converted_folder(folder) if peer == "faster-whisper" else folder
            self._commands[peer] = ["switchscribe.bench.peer", peer, str(folder), device, only]

    def run(self, rounds: int) -> Iterator[Run]:
        with TemporaryDirectory() as name:
            output = Path(name)
            # Downloads, quantising and cold reads happen once, so they are not timed.
            soundfile.write(silence := output / "warm-up.wav", [0.0] * SAMPLE_RATE, SAMPLE_RATE)
            for runner in self._commands:
                self._execute(runner, output, [str(silence)])
            works = {
                own: partial(self._execute, own, output, self._files) for own in self._commands
            }
            for runner, seconds in alternating(works, rounds):
                counts = ErrorCounts()
                for stem, reference in self._references.items():
                    counts += Comparison(reference, _hypothesis(runner, output, stem)).total()
                yield Run(runner, seconds, self._audio_s, counts)

    def _execute(self, runner: str, output: Path, files: Sequence[str]) -> None:
        command = [sys.executable, "-P", "-m", *self._commands[runner], str(output), *files]
        environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
        process = subprocess.run(command, env=environment, capture_output=True, check=False)
        if process.returncode:
            cause = " ".join(process.stderr.decode(errors="replace").splitlines()[-1:])
            raise SwitchscribeError(f"the run of {runner} failed: {cause}")


def _hypothesis(runner: str, output: Path, name: str) -> Annotation:
    if runner != OURS:
        return Annotation.of_text((output / f"{name}.txt").read_text(encoding="utf-8"))
    return read_annotations(output / f"{name}.seglst.json").of(name)


def summary(runs: Sequence[Run]) -> str:
    lines = [f"{'':16}{'median s':>10}{'range s':>18}{'× real time':>13}{'errors':>9}"]
    medians = {}
    for runner in dict.fromkeys(run.runner for run in runs):
        own = [run for run in runs if run.runner == runner]
        times = [run.seconds for run in own]
        medians[runner] = seconds = median(times)
        counts = sum((run.counts for run in own), ErrorCounts())
        errors = f"{counts.errors / counts.tokens:.1%}" if counts.tokens else "-"
        spread = f"{min(times):.2f} to {max(times):.2f}"
        pace = own[0].audio_seconds / seconds
        lines.append(f"{runner:16}{seconds:10.2f}{spread:>18}{pace:13.1f}{errors:>9}")
    ours = medians.pop(OURS)
    lines += (
        f"{OURS} is {own / ours:.2f} times as fast as {peer}" for peer, own in medians.items()
    )
    return "\n".join(lines)
