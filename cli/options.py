"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

PLAIN = "plain decodes each segment alone, with no packing, guards or context."

Languages = Annotated[
    list[str] | None,
    Option(
        "--languages",
        "-l",
        metavar="LIST",
        help="The languages spoken, such as en,de or English,German. No other is used. "
        "Without this, they are found in the audio.",
    ),
]
ReferenceLanguages = Annotated[
    list[str] | None,
    Option(
        "--languages",
        "-l",
        metavar="LIST",
        help="The languages spoken, if the references do not say.",
    ),
]
References = Annotated[
    Path | None,
    Option(metavar="PATH", help="A file or folder of them, if they are not beside the audio."),
]
Terms = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        readable=False,
        help="Technical terms, one to a line; or the paper or slides, as PDF, text or Markdown.",
    ),
]
Verbatim = Annotated[bool, Option(help="Lean towards keeping fillers and repeats.")]
MODELS = (
    "A Whisper size, another name that `models list` shows, a hub name, a folder, or MODEL@URL. "
    "Give it again as in zh=sensevoice for a language that is to have its own."
)
Model = Annotated[
    list[str] | None,
    Option("--model", "-m", metavar="[LANG=]MODEL", help=f"{MODELS} auto is large-v3-turbo."),
]
LiveModel = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="[LANG=]MODEL",
        help=f"{MODELS} auto is the largest Whisper that keeps up.",
    ),
]
Whisper = Annotated[
    str, Option("--model", "-m", metavar="MODEL", help="A Whisper size, a hub name or a folder.")
]
RefineModel = Annotated[
    list[str] | None,
    Option(
        metavar="[LANG=]MODEL",
        help="The model of the refined record. Without this it is -m, or large-v3-turbo for auto.",
    ),
]
Data = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Where meetings and voices are stored, if not in your user's data folder.",
    ),
]
KeepAudio = Annotated[bool, Option(help="Keep a meeting's audio after it has been refined.")]
KeepDays = Annotated[
    float | None,
    Option(
        min=0,
        metavar="DAYS",
        help="Delete every meeting in the data folder that ended longer ago than this.",
    ),
]
Token = Annotated[
    str | None,
    Option(
        "--token",
        metavar="TOKEN",
        help="The server's token. SWITCHSCRIBE_TOKEN does the same, unseen by other users.",
    ),
]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format",
        "-f",
        metavar="LIST",
        help="Any of txt (default), json, md, html, docx, csv, srt, vtt, seglst, rttm, "
        "textgrid, audacity, label-studio.",
    ),
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="DIR", help="Write files here, not to standard output."),
]
Speakers = Annotated[
    str,
    Option(metavar="auto|off|N", help="Speaker labels. N says how many speak, or at most do."),
]
SpeakerModel = Annotated[
    Path | None,
    Option(metavar="FILE", help="A WeSpeaker or 3D-Speaker model in ONNX, instead of the default."),
]
Segmenter = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Where to cut: language (default), pause, shas, pyannote, fixed, oracle or "
        "FILE.py:NAME. Settings follow a colon, as in pause:max=20.",
    ),
]
Input = Annotated[
    str | None, Option(metavar="DEVICE", help="A microphone's number, or part of its name.")
]
Profile = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="What the channels are: a name that `devices` lists, or a geometry file.",
    ),
]
Segments = Annotated[
    Path | None, Option(metavar="FILE", help="A reference in any format, whose cuts oracle uses.")
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="auto takes a GPU if there is one.")]
Translate = Annotated[
    str | None,
    Option(
        metavar="LANGUAGE",
        help="Add a translation to each sentence in another language. Whisper gives en; "
        "any other needs --translate-url.",
    ),
]
Translation = Annotated[bool, Option(help="Include the translation, if there is one.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")]
Ray = Annotated[
    str | None,
    Option(
        "--ray",
        metavar="ADDRESS|local",
        help="Spread the recordings over a Ray cluster, or over this machine's GPUs or cores.",
    ),
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="With --ray. Without this, one for each GPU or few cores."),
]
