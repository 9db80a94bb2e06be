import asyncio
import threading

import pytest

from switchscribe.models.scheduler import Priority, Scheduler


def test_streams_share_batches_urgent_work_goes_first_and_cancelled_work_never_runs():
    scheduler, gate, batches = Scheduler(), threading.Event(), []

    def double(items):
        batches.append(list(items))
        return [2 * item for item in items]

    async def main():
        (held,) = scheduler.submit(lambda _: [gate.wait()], [None], 1, Priority.LIVE)
        first = scheduler.submit(double, [1, 2], 8, Priority.FILE)
        second = scheduler.submit(double, [3, 4], 8, Priority.FILE)
        urgent = scheduler.submit(double, [5], 8, Priority.BACKLOG)
        second.pop().cancel()
        await asyncio.sleep(0)
        gate.set()
        return await asyncio.gather(*first, *second, *urgent, held)

    assert asyncio.run(main()) == [2, 4, 6, 10, True]
    assert batches == [[5], [1, 2, 3]]


def test_a_failure_reaches_its_caller_and_later_work_still_runs():
    scheduler = Scheduler()

    async def invert(number):
        return await scheduler.submit(lambda xs: [1 / x for x in xs], [number], 1, Priority.FILE)[0]

    with pytest.raises(ZeroDivisionError):
        asyncio.run(invert(0))
    assert asyncio.run(invert(4)) == 0.25
