"""For reading: a turn to a line."""

from switchscribe.core.audio import clock
from switchscribe.transcript import Transcript


def write_txt(transcript: Transcript) -> str:
    lines = []
    for turn in transcript.by_turn():
        who = heading(turn.speaker, turn.language, turn.suspected_language)
        lines.append(f"[{clock(turn.start)} - {clock(turn.end)}] {who}: {turn.text}\n")
    if transcript.damage:
        lines.append(f"[the recording is {transcript.damage}]\n")
    return "".join(lines)


def heading(speaker: str | None, language: str | None, suspected: str | None) -> str:
    return (
        f"{speaker} " * bool(speaker)
        + f"{language}"
        + f" (sounds like {suspected})" * bool(suspected)
    )
