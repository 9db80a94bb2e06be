"""Runs one model's systems, here or on a cluster, with the same results in the same order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from switchscribe.bench.ablation.runner import Found, Runner, Verdict
from switchscribe.bench.datasets.dataset import Recording
from switchscribe.cluster import Cluster, WorkerError

Share = tuple[Verdict, list[Found]]


def results_of(
    load: Callable[[], Runner], recordings: Sequence[Recording], cluster: Cluster | None
) -> Iterator[Verdict | Found]:
    """The verdict comes first."""
    if cluster is None:
        yield (runner := load()).verdict
        yield from runner.results(range(len(recordings)))
        return
    shares = cluster.shares((number, own.duration) for number, own in enumerate(recordings))
    early, due = dict[int, Share](), 0
    for number, share in cluster.map(partial(_worker, load), shares):
        if isinstance(share, WorkerError):
            names = ", ".join(recordings[own].name for own in shares[number][:5])
            raise WorkerError(f"could not run {names}: {share}; run it again to resume")
        early[number] = share
        while due in early:
            verdict, found = early.pop(due)
            yield from [verdict] * (due == 0)
            yield from found
            due += 1


def _worker(load: Callable[[], Runner]) -> Callable[[list[int]], Share]:
    runner = load()
    return lambda numbers: (runner.verdict, list(runner.results(numbers)))
