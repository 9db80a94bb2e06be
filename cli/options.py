"""Options that mean the same in every command."""

from typing import Annotated

from typer import Option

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
Model = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="A Whisper size, a hub name or a folder. auto is large-v3-turbo.",
    ),
]
LanguageModel = Annotated[
    str, Option(metavar="MODEL", help="The Whisper that tells where each language is spoken.")
]
Backend = Annotated[
    str | None,
    Option(metavar="torch|faster-whisper", help="What runs Whisper. It follows from the model."),
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="auto takes a GPU if there is one.")]
Precision = Annotated[
    str,
    Option(
        metavar="NAME",
        help="int8, bfloat16, float16 or float32. auto is int8 on a CPU and bfloat16 on a GPU.",
    ),
]
