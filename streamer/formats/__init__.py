"""Transcripts as text, and segments from text."""

from collections.abc import Callable, Iterable

from switchscribe.core.errors import UsageError
from switchscribe.formats.native import write_json
from switchscribe.formats.plain import write_txt
from switchscribe.formats.rttm import write_rttm
from switchscribe.formats.seglst import write_seglst
from switchscribe.formats.subtitles import write_srt, write_vtt
from switchscribe.transcript import Transcript

WRITERS: dict[str, Callable[[Transcript], str]] = {
    "txt": write_txt,
    "json": write_json,
    "srt": write_srt,
    "vtt": write_vtt,
    "seglst": write_seglst,
    "rttm": write_rttm,
}


def parse_formats(names: str | Iterable[str]) -> list[str]:
    listed = (names if isinstance(names, str) else ",".join(names)).split(",")
    formats = list(dict.fromkeys(name.strip().lower().lstrip(".") for name in listed))
    for name in formats:
        if name not in WRITERS:
            raise UsageError(f"unknown format '{name}'; choose from {', '.join(WRITERS)}")
    return formats


def suffix(format: str) -> str:
    return ".seglst.json" if format == "seglst" else f".{format}"  # meeteval wants .json last


def render(transcript: Transcript, format: str) -> str:
    """The transcript as txt, json, srt, vtt, seglst or rttm."""
    return WRITERS[parse_formats(format)[0]](transcript)
