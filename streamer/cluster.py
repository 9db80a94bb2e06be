"""A pool of workers on Ray, each of which loads its models once."""

import logging
import math
import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Self, TypeVar

from switchscribe.core.audio import WINDOW, to_seconds
from switchscribe.core.errors import (
    InputError,
    ModelError,
    SwitchscribeError,
    UsageError,
    first_line,
    say_once,
)
from switchscribe.core.extras import require

In = TypeVar("In")
Out = TypeVar("Out")

LOCAL = "local"
RETRIES = 2
WORKER_BYTES, MOST_CORES = 3 << 30, 4  # of a worker without a GPU
MOST_SHARE_S = 3600  # of short recordings that go to a worker together, so that its batches fill
SHARES_A_WORKER = 4


class WorkerError(SwitchscribeError):
    """Each worker that tried a piece of work died of it."""


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int | None = None
    device: str = "auto"

    @classmethod
    def asked(
        cls, address: str | None, workers: int | None, device: str = "auto", precision: str = "auto"
    ) -> Self | None:
        if workers is not None and (workers < 1 or not address):
            raise UsageError("--workers is how many work on a cluster, from 1; add --ray local")
        if address:
            require("ray", extra="ray")
        return cls(address, workers, "cpu" if precision == "int8" else device) if address else None

    @contextmanager
    def connected(self) -> Iterator[None]:
        if self.address == LOCAL:
            keep_to_this_machine()
        import ray

        if ray.is_initialized():  # by the program that calls us
            yield
            return
        try:
            ray.init(self.address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise UsageError(f"cannot use Ray at {self.address}: {first_line(error)}") from error
        try:
            with redirect_stdout(sys.stderr):  # where Ray tells of each death
                yield
        finally:
            ray.shutdown()

    def shares(self, timed: Iterable[tuple[In, float]]) -> list[list[In]]:
        """Recordings in groups, from each with its seconds. Every worker gets several."""
        loads = [(own, max(seconds or MOST_SHARE_S, to_seconds(WINDOW))) for own, seconds in timed]
        total, workers = sum(load for _, load in loads), self._sizes(len(loads))[0]
        most, held = min(total / workers / SHARES_A_WORKER, MOST_SHARE_S), math.inf
        shares: list[list[In]] = []
        for own, load in loads:
            if (held := held + load) > most:
                shares.append([])
                held = load
            shares[-1].append(own)
        return shares

    def map(
        self, load: Callable[[], Callable[[In], Out]], items: Sequence[In]
    ) -> Iterator[tuple[int, Out | WorkerError]]:
        """The number and the result of each item, as they finish. A worker calls `load` once."""
        import ray
        from ray.util.actor_pool import ActorPool

        count, needs = self._sizes(len(items))
        kind: Any = ray.remote(_Worker)
        kind = kind.options(max_restarts=-1, max_task_retries=RETRIES, **needs)
        folder, loader = (
            str(Path.cwd()),
            [ray.put(load)],
        )  # in a list, it is fetched only if asked for
        pool: Any = ActorPool([kind.remote(folder) for _ in range(count)])
        for item in enumerate(items):
            pool.submit(lambda worker, own: worker.run.remote(loader, *own), item)
        unfinished = set(range(len(items)))
        while pool.has_next():
            try:
                number, result, notices = pool.get_next_unordered()
            except ray.exceptions.ActorDiedError as error:
                if error.actor_init_failed:
                    cause = str(error).strip().splitlines()[-1]
                    raise ModelError(
                        f"a worker cannot start; is switchscribe installed there? {cause}"
                    ) from error
                pool.push(kind.remote(folder))  # the pool has let that one go
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError:
                pass
            else:
                for notice in notices:
                    say_once(notice)
                if isinstance(result, SwitchscribeError):
                    raise result
                unfinished.remove(number)
                yield number, result
            while idle := pool.pop_idle():  # one whose machine has gone may be waiting for a place
                ray.kill(idle)
        for number in sorted(unfinished):
            yield (
                number,
                WorkerError(f"{RETRIES + 1} workers died of it, perhaps for lack of memory"),
            )

    def _sizes(self, items: int) -> tuple[int, dict[str, float]]:
        import ray

        machines = [own["Resources"] for own in ray.nodes() if own["Alive"]]  # type: ignore[no-untyped-call]
        return sizes(machines, self.workers, self.device, items)


def sizes(
    machines: Sequence[dict[str, float]], workers: int | None, device: str, items: int
) -> tuple[int, dict[str, float]]:
    """How many workers there are to be, and what each asks Ray for."""
    gpus = 0 if device == "cpu" else int(sum(own.get("GPU", 0) for own in machines))
    if device == "cuda" and not gpus:
        raise UsageError("the cluster has no GPU now; use --device cpu, or add a machine with one")
    if not (usable := [own for own in machines if own.get("GPU" if gpus else "CPU")]):
        raise UsageError("the cluster has no cores for workers; add a machine with ray start")
    cores = [int(own.get("CPU", 0)) for own in usable]
    fitting = (
        max(
            min(own // min(max(own // 2, 1), MOST_CORES), machine.get("memory", 0) // WORKER_BYTES),
            1,
        )
        for own, machine in zip(cores, usable, strict=True)
    )
    count = max(min(workers or gpus or int(sum(fitting)), items), 1)
    needs: dict[str, float] = {"num_cpus": min(cores) // math.ceil(count / len(usable))}
    if gpus:
        return count, needs | {"num_gpus": 1 / math.ceil(count / gpus)}
    return count, {"num_cpus": max(needs["num_cpus"], 1)}


def keep_to_this_machine() -> None:
    """Before Ray is imported. Left alone, its cluster listens on the network for anyone's code, and
    its dashboard's process asks cloud providers' addresses which of them it runs on."""
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_AUTH_MODE"] = "token"
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    from ray._private import node, ray_constants

    if ray_constants.ENABLE_RAY_CLUSTER or not hasattr(node.Node, "start_api_server"):
        raise UsageError(
            "this Ray cannot be kept to this machine; start a cluster, and give its address"
        )
    node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]


class _Worker:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._work: Callable[[Any], Any] | None = None
        self._notices = BufferingHandler(sys.maxsize)
        logging.getLogger("switchscribe").addHandler(self._notices)
        # Ray has put it first, where a user's own files would stand in for libraries.
        sys.path[:] = [own for own in sys.path if own != folder]

    def run(self, loader: list[Any], number: int, item: object) -> tuple[int, object, list[str]]:
        self._notices.flush()
        try:
            self._work = self._work or self._start(*loader)
            result = self._work(item)
        except SwitchscribeError as error:
            result = error
        return number, result, [own.getMessage() for own in self._notices.buffer]

    def _start(self, loader: Any) -> Any:
        import ray

        try:
            os.chdir(self._folder)
        except OSError as error:
            raise InputError(
                f"a worker cannot enter {self._folder}; work in a folder that all machines share"
            ) from error
        return ray.get(loader)()
