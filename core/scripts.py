"""Which scripts a language is written in."""

import unicodedata
from functools import lru_cache

LATIN = "LATIN"
# For the regex package: a character of a script that has no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Myanmar}\p{Khmer}\p{Tibetan}]"
# By the first word of their letters' names in Unicode. A language that is not here is in Latin.
_LANGUAGES = {
    "ARABIC": "ar fa ps sd ur",
    "ARMENIAN": "hy",
    "BENGALI": "as bn",
    "CJK": "zh yue ja",
    "CYRILLIC": "ba be bg kk mk mn ru sr tg tt uk uz",
    "DEVANAGARI": "hi mr ne sa",
    "ETHIOPIC": "am",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he yi",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "KHMER": "km",
    "LAO": "lo",
    LATIN: "sr uz",
    "MALAYALAM": "ml",
    "MYANMAR": "my",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
    "TIBETAN": "bo",
}


@lru_cache
def scripts_of(language: str) -> frozenset[str]:
    own = [script for script, codes in _LANGUAGES.items() if language in codes.split()]
    return frozenset(own or [LATIN])


def script_in(text: str) -> str | None:
    """That of its last letter, since an ending says whose word it has become."""
    names = (unicodedata.name(own, "?").split()[0] for own in reversed(text) if own.isalpha())
    return next((name for name in names if name in _LANGUAGES), None)
