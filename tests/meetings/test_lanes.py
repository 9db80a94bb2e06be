import asyncio
from contextlib import closing

import pytest

from support import stored_meeting
from switchscribe.core.pcm import PcmFormat
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.lanes import Lanes
from switchscribe.meetings.recording import Playback, Recording


@pytest.mark.parametrize(("covered_from", "step"), [(0, 1600), (8000, 19_200)])
def test_live_steps_grow_while_a_backlog_needs_the_machine(tmp_path, covered_from, step):
    folder = stored_meeting(tmp_path)

    async def first_step(journal, recording):
        journal.append([{"covered": [covered_from, 16_000]}])
        recording.append(bytes(32_000))
        lanes = Lanes(folder, recording, journal, None, None, print)
        block = asyncio.ensure_future(anext(lanes._arriving(Playback(recording, 16_000))))
        while not block.done():
            recording.append(bytes(3200))
            lanes.change.notify()
            await asyncio.wait([block], timeout=0.02)
        return len(block.result().samples)

    with (
        closing(Journal(folder.events)) as one,
        closing(Recording(folder.pcm, PcmFormat())) as other,
    ):
        assert asyncio.run(first_step(one, other)) == step
