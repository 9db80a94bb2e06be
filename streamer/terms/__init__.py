"""The technical terms of a meeting."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from switchscribe.core.errors import InputError, UsageError, say_once

MOST_TERMS, LONGEST_TERM = 2000, 100

Given = str | os.PathLike[str] | Iterable[str] | None


def terms_of(given: Given) -> list[str]:
    """The terms themselves, or a file: a list of them, or a document that uses them."""
    if not isinstance(given, str | os.PathLike):
        return checked(given or ())
    return terms_in(Path(given), os.fspath(given))


def terms_in(path: Path, name: str) -> list[str]:
    from switchscribe.terms.files import listed_in, text_of
    from switchscribe.terms.jargon import jargon_in

    text = text_of(path, name)
    terms = listed_in(text, name)
    if not terms and (terms := jargon_in(text)[:MOST_TERMS]) and "\f" not in text:
        say_once(f"{name} is read as a document, not as a list, so its rare words are the terms")
    if not terms:
        raise InputError(f"{name} holds no terms; write one to a line")
    return checked(terms)


def checked(terms: Iterable[str]) -> list[str]:
    """Each once, in its first spelling."""
    tidy = united(" ".join(_visible(unicodedata.normalize("NFC", own)).split()) for own in terms)
    if len(tidy) > MOST_TERMS:
        raise UsageError(f"that makes {len(tidy)} terms; keep the {MOST_TERMS} that matter most")
    if long := next((own for own in tidy if len(own) > LONGEST_TERM), None):
        raise UsageError(f"a term may have {LONGEST_TERM} characters; shorten {long[:40]!r}…")
    return tidy


def united(*lists: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for term in (own for listed in lists for own in listed if any(map(str.isalnum, own))):
        spellings.setdefault(term.casefold(), term)
    return list(spellings.values())


def _visible(text: str) -> str:
    """The joiners are part of Persian's and Indic spelling."""
    return "".join(c for c in text if c.isprintable() or c.isspace() or c in "\u200c\u200d")
