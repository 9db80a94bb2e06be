"""When arriving audio is heard live, when as a file, and where one gives way to the other."""

from switchscribe.core.audio import FRAME, Samples, framed, smoothed, to_samples

LONGEST_STEP = to_samples(4)
LONGEST_LAG = to_samples(15)
HANDOVER = to_samples(2)  # pipelines meet at the quietest point of a stretch this long
STALL_S = 10  # without audio for this long, the words that were held back become final
LOOK_S, FLOOD = 0.25, to_samples(1)  # more audio than this in that time is not being spoken now
QUIET_WIDTH = 11  # frames; longer than the closure inside a word


def quietest(samples: Samples) -> int:
    return int(smoothed(framed(samples).var(1), QUIET_WIDTH).argmin()) * FRAME
