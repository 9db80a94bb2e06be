import asyncio

import pytest

from switchscribe.waiting import ahead


def test_reading_ahead_is_bounded_in_order_and_passes_an_error_on():
    made = []

    async def numbers():
        for number in range(10):
            made.append(number)
            yield number
        raise KeyError

    async def read():
        taken = []
        async with ahead(numbers(), 3) as items:
            with pytest.raises(KeyError):
                async for item in items:
                    await asyncio.sleep(0.001)
                    taken.append(item)
                    assert len(made) == min(len(taken) + 4, 10)
        return taken

    assert asyncio.run(read()) == list(range(10))
