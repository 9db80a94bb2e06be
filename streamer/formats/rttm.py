"""NIST's RTTM: who spoke when, with overlap, and no words."""

import re

from switchscribe.core.errors import UsageError
from switchscribe.transcript import Transcript


def write_rttm(transcript: Transcript) -> str:
    if transcript.segments and not transcript.speakers:
        raise UsageError(
            f"{transcript.name} has no speaker labels, so it cannot be written as rttm"
        )
    return "".join(
        f"SPEAKER {_field(transcript.name)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
        f"<NA> <NA> {_field(turn.speaker)} <NA> <NA>\n"
        for turn in transcript.turns
    )


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)  # a space would begin the next field
