"""Signs that a file was cut short, in formats where FFmpeg does not say."""

import os
import struct
from typing import BinaryIO

UNFINISHED_WAV_SIZE = 0x7FFF0000  # recorders write this or more until they know the real size
WAV_SLACK = 1024  # some programs count the header twice
LARGEST_OGG_PAGE = 65_307
OGG_HEADER = 27


def ends_early(file: BinaryIO) -> bool:
    """Whether a WAV or Ogg file promises more bytes than it holds."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(8)
    if head.startswith(b"RIFF") and len(head) == 8:
        (promised,) = struct.unpack("<4xI", head)
        return bool(size + WAV_SLACK < promised < UNFINISHED_WAV_SIZE)
    if head.startswith(b"OggS"):
        file.seek(max(size - LARGEST_OGG_PAGE, 0))
        _, mark, rest = file.read().rpartition(b"OggS\0")
        page = mark + rest
        if not mark or len(page) < OGG_HEADER:
            return True
        parts = page[OGG_HEADER - 1]  # the header ends with their number, and their sizes follow
        return len(page) < OGG_HEADER + parts + sum(page[OGG_HEADER : OGG_HEADER + parts])
    return False
