"""The text of a paper, slides or a word list, and whether it is a list."""

import logging
import re
from pathlib import Path

from switchscribe.chinese import HAN
from switchscribe.core.errors import InputError, first_line
from switchscribe.formats.readers.source import Source

LARGEST_BYTES = 64 << 20
LONGEST_TEXT = 5_000_000
MOST_PAGES = 1000
LONGEST_ENTRY = 5  # words
LIST_SHARE = 0.8  # of a list's words, that stand in entries no longer than that
OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
BULLET = re.compile(r"^\s*(?:[-*+•–]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
SEPARATOR = re.compile(r"[\t;|；，、]|(?<!\d),|,(?!\d)")
PAGES = re.compile(r"\f|^---+\s*$", re.MULTILINE)  # as slides in Markdown have too
SENTENCE = re.compile(r"[。！？]|\w+ \w+ \w{2,}[.?!](?: |$)")


def text_of(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(1024)
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{name} is larger than {LARGEST_BYTES >> 20} MB; give a part of it")
    except OSError as error:
        raise InputError(f"cannot read {name}: {first_line(error)}") from error
    if head.startswith(OFFICE):
        raise InputError(f"{name} is an office document; save it as PDF or as text")
    try:
        text = _pdf_text(path, name) if b"%PDF-" in head else Source(path).text
    except InputError as error:
        raise InputError(str(error).replace(str(path), name)) from error
    if "\0" in text[:1024] and b"%PDF-" not in head:
        raise InputError(f"{name} is neither a PDF nor text")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{name} has over {LONGEST_TEXT:,} characters; give a part of it")
    return text


def _pdf_text(path: Path, name: str) -> str:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it remarks on flaws that it gets round
    try:
        pages = PdfReader(path).pages
        text = "" if len(pages) > MOST_PAGES else "\f".join(own.extract_text() for own in pages)
    except FileNotDecryptedError as error:
        raise InputError(f"{name} needs a password; save a copy without one") from error
    except Exception as error:  # a damaged file can raise anything
        raise InputError(f"cannot read the PDF {name}: {first_line(error)}") from error
    if len(pages) > MOST_PAGES:
        raise InputError(f"{name} has over {MOST_PAGES} pages; give a part of it")
    if not text.strip():
        raise InputError(f"{name} has no text, as a scan has none; run OCR on it first")
    return text + "\f"


def listed_in(text: str) -> list[str]:
    """Nothing if it is prose, or has pages."""
    lines = (BULLET.sub("", own) for own in text.split("\n") if not own.lstrip().startswith("#"))
    entries = [own.strip(' "“”`*') for line in lines for own in SEPARATOR.split(line)]
    sizes = [(_words_in(own), bool(SENTENCE.search(own))) for own in entries]
    short = sum(size for size, prose in sizes if size <= LONGEST_ENTRY and not prose)
    # A few long names do not make prose of a short list.
    brief = all(size <= 2 * LONGEST_ENTRY and not prose for size, prose in sizes) and (
        sum(size > LONGEST_ENTRY for size, _ in sizes) < len([own for own in entries if own]) / 3
    )
    is_list = brief or short >= LIST_SHARE * sum(size for size, _ in sizes)
    return [own for own in entries if any(map(str.isalnum, own))] * (
        is_list and not PAGES.search(text)
    )


def _words_in(entry: str) -> int:
    return len(re.findall(rf"[{HAN}]{{1,2}}|[^\s{HAN}]+", entry))
