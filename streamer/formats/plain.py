"""For reading: a turn to a line."""

from switchscribe.core.audio import clock
from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import gap_note, with_gaps
from switchscribe.transcript import Transcript

INDENT = "    "


def write_txt(transcript: Transcript) -> str:
    lines = []
    for paragraph in with_gaps(transcript):
        if isinstance(paragraph, Gap):
            lines.append(gap_note(paragraph) + "\n")
            continue
        turn = paragraph.turn
        who = heading(turn.speaker, turn.language, turn.suspected_language)
        lead = f"[{clock(turn.start)} - {clock(turn.end)}] {who}: "
        for passage in paragraph.passages:
            lines.append(f"{lead}{passage.text}\n")
            if passage.translation:
                lines.append(
                    translation_line(passage.translation.language, passage.translation.text)
                )
            lead = INDENT
    if transcript.damage:
        lines.append(f"[the recording is {transcript.damage}]\n")
    return "".join(lines)


def translation_line(language: str, text: str) -> str:
    return f"{INDENT}→ {language}: {text}\n"


def heading(speaker: str | None, language: str | None, suspected: str | None) -> str:
    return (
        f"{speaker} " * bool(speaker)
        + f"{language}"
        + f" (sounds like {suspected})" * bool(suspected)
    )
