"""Meetings and their host, with no socket between them and the test."""

import asyncio
from contextlib import closing

from support import stored_meeting
from switchscribe.core.languages import Languages
from switchscribe.meetings.folder import Store
from switchscribe.meetings.host import Host, Policy
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.meeting import Meeting


def test_a_damaged_meeting_holds_up_no_other(tmp_path, tiny, caplog):
    damaged, sound = sorted((stored_meeting(tmp_path) for _ in "ab"), key=lambda folder: folder.id)
    damaged.events.write_text('{"segment": 1}\n{}\n')
    sound.pcm.write_bytes(bytes(3200))

    async def main():
        running = asyncio.create_task(
            Host(Store(tmp_path), tiny, tiny, Policy(Languages(), 1, 0.1)).run()
        )
        while not sound.refined.exists():
            await asyncio.sleep(0.05)
        running.cancel()

    asyncio.run(asyncio.wait_for(main(), 60))
    assert f"cannot take up {damaged.id}" in caplog.text


def test_a_meeting_that_crashed_after_done_takes_no_more_audio(tmp_path, tiny):
    (folder := stored_meeting(tmp_path)).pcm.write_bytes(bytes(3200))
    with closing(Journal(folder.events)) as journal:
        journal.append([{"type": "done"}])

    async def main():
        meeting = Meeting(folder, tiny)
        await meeting.attach("sender")
        await meeting.hear("sender", bytes(3200))
        await meeting.run()

    asyncio.run(main())
    assert (folder.details.frames, folder.state) == (1600, "ended")


def test_dropping_chinese_midway_keeps_its_script_for_the_refined_record(tmp_path, tiny):
    async def main():
        meeting = Meeting(folder, tiny)
        for names in ("en,zh-TW", "en"):
            await meeting.configure(Languages.parse(names))
        meeting.lanes.stop()
        await meeting.run()

    folder = stored_meeting(tmp_path)
    asyncio.run(main())
    assert folder.details.languages_ever == Languages(("en", "zh"), "taiwan")
