"""Sets a meeting's speakers up, from its settings and from what its journal holds already."""

from collections.abc import AsyncIterator, Callable, Sequence

from switchscribe.core.audio import Block
from switchscribe.core.segments import Span
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import Journal
from switchscribe.meetings.journalled import journalled
from switchscribe.meetings.ledger import Ledger
from switchscribe.models.engine import Engine
from switchscribe.speakers.labelling import Labelling, Speakers
from switchscribe.speakers.recall import excerpts, recall
from switchscribe.waiting import in_thread


async def take_up_speakers(
    folder: Folder,
    journal: Journal,
    engine: Engine,
    read: Callable[[Sequence[Span]], AsyncIterator[Block]],
) -> tuple[Speakers, Ledger | None]:
    """`read` gives blocks of the meeting's audio that hold at least these stretches."""
    labelling = Labelling(folder.details.speakers, folder.data).beside(
        folder.details.channel_layout
    )
    speakers = await in_thread(labelling.start, engine)
    if speakers.cast is None:
        return speakers, None
    turns = (await in_thread(journalled, journal.path)).turns
    doubtful = {turn for turn in turns if not journal.covers(turn.middle)}
    if wanted := excerpts(turns):
        await recall(speakers.cast, wanted, read(wanted), engine)
    return speakers, Ledger(speakers.cast, doubtful)
