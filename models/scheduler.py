"""One queue of work for the networks, batched and run off the event loop."""

import asyncio
import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

LINGER_S = 0.03  # how long a batch of files that has room waits for one more
LIVE_LINGER_S = 0.015  # and one of live steps, for the streams that the last batch has just served


class Priority(IntEnum):
    """Lower runs first. Live work also interrupts the rest, wherever that calls `give_way`."""

    LIVE = 0
    BACKLOG = 1  # of a live meeting
    FILE = 2
    REFINEMENT = 3


_interruption: ContextVar[Callable[[], None] | None] = ContextVar("interruption", default=None)


def give_way() -> None:
    """Long work calls this between its steps. Live work that waits is run from inside the call."""
    if interrupt := _interruption.get():
        interrupt()


@dataclass(frozen=True)
class _Job:
    rank: tuple[Priority, bool, int]  # whether it is a last step, and the order of arrival
    work: Callable[[Sequence[Any]], Sequence[Any]]
    batch_size: int
    item: Any
    call: int  # that brought it
    result: Future[Any]


class Scheduler:
    """Runs the most urgent job together with those that wait for the same function.

    It belongs to no event loop, so any number of loops and threads can share it.
    """

    def __init__(self, gathering: bool = True) -> None:
        """Work that gains nothing from batches is not worth `gathering`."""
        self._gathering = gathering
        self._jobs: list[_Job] = []
        self._arrival = threading.Condition()
        self._served_at = 0.0  # when a live batch ended that was not the only live work
        self._order = itertools.count()
        self._thread = ThreadPoolExecutor(1, "switchscribe-engine")
        self.on_batch: Callable[[Priority, int], object] = lambda priority, size: None

    def call(self, function: Callable[[], Out]) -> Out:
        """Run on the scheduler's thread, and wait. Each thread that uses torch gets a team of
        threads of its own, and two teams slow each other down, so models are loaded here too."""
        return self._thread.submit(function).result()

    def submit(
        self,
        work: Callable[[Sequence[In]], Sequence[Out]],
        items: Sequence[In],
        batch_size: int,
        priority: Priority,
        last_step: bool = False,
    ) -> list[asyncio.Future[Out]]:
        """A future for each item. Cancelling one that has not started takes it off the queue.

        A `last_step` waits for the earlier steps of other streams, so that its batches fill up.
        """
        with self._arrival:
            call = next(self._order)
            jobs = [
                _Job(
                    (priority, last_step, next(self._order)), work, batch_size, item, call, Future()
                )
                for item in items
            ]
            self._jobs += jobs
            self._arrival.notify()
        for _ in jobs:
            self._thread.submit(self._run_batch)
        return [asyncio.wrap_future(job.result) for job in jobs]

    def _take_batch(self) -> list[_Job]:
        with self._arrival:
            if not self._jobs:
                return []
            while True:
                self._jobs.sort(key=lambda job: job.rank)
                first = self._jobs[0]
                kind = first.work, first.rank[:2]
                alike = [job for job in self._jobs if (job.work, job.rank[:2]) == kind]
                patient = first.rank[:2] == (Priority.FILE, True)
                wait_s = LINGER_S if patient else self._served_at + LIVE_LINGER_S - time.monotonic()
                if len(alike) >= first.batch_size or wait_s <= 0 or not self._arrival.wait(wait_s):
                    break
            batches = -(-len(alike) // first.batch_size)
            batch = alike[: -(-len(alike) // batches)]  # even sizes: 13 is 7 + 6, not 12 + 1
            taken = {job.rank for job in batch}
            self._jobs = [job for job in self._jobs if job.rank not in taken]
        return [job for job in batch if job.result.set_running_or_notify_cancel()]

    def _run_batch(self) -> None:
        if not (batch := self._take_batch()):
            return
        priority = batch[0].rank[0]
        self.on_batch(priority, len(batch))
        outer = _interruption.set(None if priority == Priority.LIVE else self._run_live)
        try:
            results = list(zip(batch, batch[0].work([job.item for job in batch]), strict=True))
        except Exception as error:
            for job in batch:
                job.result.set_exception(error)
        else:
            if priority == Priority.LIVE and self._is_shared(batch):
                self._served_at = time.monotonic()
            for job, result in results:
                job.result.set_result(result)
        finally:
            _interruption.reset(outer)

    def _is_shared(self, batch: Sequence[_Job]) -> bool:
        """Streams that fall into step read the weights once for all."""
        others = any(job.rank[0] == Priority.LIVE for job in self._jobs)
        return self._gathering and (others or len({job.call for job in batch}) > 1)

    def _run_live(self) -> None:
        while any(job.rank[0] == Priority.LIVE for job in self._jobs):
            self._run_batch()
