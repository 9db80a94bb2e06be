"""How speakers are asked for, and how they are labelled."""

import re

from switchscribe.core.errors import UsageError

LABEL = re.compile(r"S\d+", re.IGNORECASE)  # of a speaker who has no name


def label_of(number: int) -> str:
    return f"S{number + 1}"


def speakers_mode(typed: str | int) -> str:
    """auto, off, or a number."""
    mode = str(typed).strip().lower().lstrip("0")
    if not re.fullmatch(r"auto|off|[0-9]{1,6}", mode):
        raise UsageError(f"speakers is {str(typed)[:40]!r}; give auto, off, or their number")
    return mode
