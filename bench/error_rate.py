"""The mixed error rate: Chinese and Japanese count by characters, all else by words."""

import re
import unicodedata
from dataclasses import dataclass

import kaldialign

from switchscribe.chinese import HAN, in_script

KANA = "\u3040-\u30ff"


@dataclass(frozen=True)
class ErrorCounts:
    errors: int = 0
    tokens: int = 0  # in the reference

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(self.errors + other.errors, self.tokens + other.tokens)


def count_errors(reference: str, hypothesis: str) -> ErrorCounts:
    """Case, punctuation and Chinese script make no difference."""
    expected, found = tokens(reference), tokens(hypothesis)
    errors = kaldialign.edit_distance(expected, found)["total"] if expected else len(found)
    return ErrorCounts(errors, len(expected))


def tokens(text: str) -> list[str]:
    folded = in_script(unicodedata.normalize("NFKC", text), "simplified").casefold()
    folded = folded.translate({ord("ı"): "i", 0x307: None, ord("'"): None, ord("’"): None})
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in folded)
    return re.sub(f"[{HAN}{KANA}]", r" \g<0> ", kept).split()
