"""Transcripts as text, and annotations from text."""

from collections.abc import Callable, Iterable, Sequence

from switchscribe.core.errors import UsageError
from switchscribe.formats.audacity import write_audacity
from switchscribe.formats.label_studio import write_label_studio
from switchscribe.formats.markdown import write_markdown
from switchscribe.formats.native import write_json
from switchscribe.formats.plain import write_txt
from switchscribe.formats.rttm import write_rttm
from switchscribe.formats.seglst import write_seglst
from switchscribe.formats.subtitles import write_srt, write_vtt
from switchscribe.formats.table import write_csv
from switchscribe.formats.textgrid import write_textgrid
from switchscribe.formats.web import write_html
from switchscribe.formats.word import write_docx
from switchscribe.transcript import Transcript

WRITERS: dict[str, Callable[[Transcript], str | bytes]] = {
    "txt": write_txt,
    "json": write_json,
    "srt": write_srt,
    "vtt": write_vtt,
    "seglst": write_seglst,
    "rttm": write_rttm,
    "md": write_markdown,
    "html": write_html,
    "docx": write_docx,
    "csv": write_csv,
    "textgrid": write_textgrid,
    "audacity": write_audacity,
    "label-studio": write_label_studio,
}
SUFFIXES = {
    "seglst": ".seglst.json",  # meeteval wants .json last
    "textgrid": ".TextGrid",
    "audacity": ".audacity.txt",
    "label-studio": ".label-studio.json",
}


def parse_formats(names: str | Iterable[str]) -> list[str]:
    listed = (names if isinstance(names, str) else ",".join(names)).split(",")
    formats = list(dict.fromkeys(name.strip().lower().lstrip(".") for name in listed))
    for name in formats:
        if name not in WRITERS:
            raise UsageError(f"unknown format '{name}'; choose from {', '.join(WRITERS)}")
    return formats


def suffix(format: str) -> str:
    return SUFFIXES.get(format, f".{format}")


def check_printable(formats: Sequence[str], recordings: int = 1) -> None:
    """For a command that has been given no folder."""
    if recordings > 1 or len(formats) > 1:
        raise UsageError("more than one file or format needs a folder to write to; add -o DIR")
    if "docx" in formats:
        raise UsageError("docx is no text, so it needs a folder to write to; add -o DIR")


def render(transcript: Transcript, format: str) -> str | bytes:
    """The transcript in one of the formats. Only docx gives bytes."""
    return WRITERS[parse_formats(format)[0]](transcript)
