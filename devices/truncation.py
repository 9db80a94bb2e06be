"""Where a file's bytes disagree with its header, in formats for which FFmpeg does not say."""

import os
import struct
from typing import BinaryIO

UNFINISHED_WAV_SIZE = 0x7FFF0000  # recorders write this or more until they know the real size
WAV_SLACK = 1024  # some programs count the header twice, or not at all
LARGEST_OGG_PAGE = 65_307
OGG_HEADER = 27


def missing_bytes(file: BinaryIO) -> int:
    """How many more bytes a WAV or Ogg file promises than it holds.

    It is negative for a WAV file whose recorder died between two updates of the header.
    """
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(8)
    if head.startswith(b"RIFF") and len(head) == 8:
        promised: int = struct.unpack("<4xI", head)[0]
        stated = promised < UNFINISHED_WAV_SIZE or promised < size
        return promised - size if stated and abs(promised - size) > WAV_SLACK else 0
    if head.startswith(b"OggS"):
        file.seek(max(size - LARGEST_OGG_PAGE, 0))
        _, mark, rest = file.read().rpartition(b"OggS\0")
        page = mark + rest
        if not mark or len(page) < OGG_HEADER:
            return OGG_HEADER
        parts = page[OGG_HEADER - 1]  # the header ends with their number, and their sizes follow
        return max(OGG_HEADER + parts + sum(page[OGG_HEADER : OGG_HEADER + parts]) - len(page), 0)
    return 0
