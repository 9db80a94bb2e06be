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
SEPARATOR = re.compile(r"[\t;；，、]|(?<!\b\w),|,(?!\w[-,])")  # but not as in 1,3-butadiene
COLUMN = re.compile(r"\t| \| |: | [-–—] ")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
RULE = re.compile(r"^---+[ \t]*$", re.MULTILINE)
HEADERS = {"term", "terms", "word", "words", "name", "keyword", "begriff", "术语"}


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


def listed_in(text: str, name: str) -> list[str]:
    """Nothing if it is prose, or has pages or slides."""
    text = FRONT_MATTER.sub("", text)
    if "\f" in text or (RULE.search(text) and len(re.findall(r"^#+ ", text, re.MULTILINE)) > 1):
        return []
    lines = [BULLET.sub("", own).strip(" |") for own in text.split("\n") if _is_entry(own)]
    tabular = name.lower().endswith((".csv", ".tsv")) and len(lines) > 1
    if tabular:
        entries = [
            re.split(r'(?<=")[,;\t]' if own[0] == '"' else "[,;\t]", own)[0] for own in lines
        ]
    elif len(lines) > 1 and all(map(COLUMN.search, lines[1:])):  # a glossary
        entries = [COLUMN.split(own)[0] for own in lines]
    else:
        entries = [own for line in lines for own in SEPARATOR.split(line)]
    entries = [_bare(own) for own in entries if any(map(str.isalnum, own))]
    sizes = [LONGEST_ENTRY + 1 if "。" in own else _words_in(own) for own in entries]
    long = [size for size in sizes if size > LONGEST_ENTRY]
    # A few long names do not make prose of a short list.
    few = 3 * len(long) < len(sizes) and max(sizes) <= 2 * LONGEST_ENTRY and "。" not in text
    if not (tabular or few or sum(long) <= (1 - LIST_SHARE) * sum(sizes)):
        return []
    return entries[bool(entries) and entries[0].lower() in HEADERS :]


def _is_entry(line: str) -> bool:
    return any(map(str.isalnum, line)) and not re.match(r"\s*#+(\s|$)", line)


def _bare(entry: str) -> str:
    """Without quotes, emphasis or a sentence's full stop."""
    entry = re.sub(r"^(\*+)(.+)\1$", r"\2", entry.strip().strip('"“”`'))
    return entry.removesuffix(".") if entry[-6:-1].islower() and entry[-6:-1].isalpha() else entry


def _words_in(entry: str) -> int:
    return len(re.findall(rf"[{HAN}]{{1,2}}|[^\s{HAN}]+", entry))
