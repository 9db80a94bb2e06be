"""Audacity's labels: one for each segment."""

from switchscribe.formats.labels import write_label
from switchscribe.transcript import Transcript


def write_audacity(transcript: Transcript) -> str:
    return "".join(
        f"{own.start:.6f}\t{own.end:.6f}\t{write_label(own.text, own.language, own.speaker)}\n"
        for own in transcript.segments
    )
