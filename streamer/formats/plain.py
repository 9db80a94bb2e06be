"""For reading: a turn to a line."""

from switchscribe.core.audio import clock
from switchscribe.transcript import Transcript


def write_txt(transcript: Transcript) -> str:
    lines = []
    for turn in transcript.by_turn():
        doubt = f" (sounds like {turn.suspected_language})" if turn.suspected_language else ""
        lines.append(
            f"[{clock(turn.start)} - {clock(turn.end)}] {turn.language}{doubt}: {turn.text}\n"
        )
    if transcript.damage:
        lines.append(f"[the recording is {transcript.damage}]\n")
    return "".join(lines)
