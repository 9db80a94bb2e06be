"""From text to the tokens that are compared.

Some writing can be read in several ways: digits, acronyms, a capital I beside Turkish. A reference
takes the likeliest reading, so its length is fixed. A hypothesis takes the reference's, if it can.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import regex

from switchscribe.bench.metrics import numbers
from switchscribe.chinese import in_script
from switchscribe.core.scripts import UNSPACED

LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
PIECE = regex.compile(
    rf"(?V1)[%$€]?(?>{numbers.DIGITS})(?:st|nd|rd|th|s|'{LETTER}+)?"
    rf"(?: ?[%€$](?![0-9]))?(?!{LETTER})"
    rf"|[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*|{LETTER}+(?:['·]{LETTER}+)*"
)
# As PIER's authors mark the words of interest. Turkish and German put their endings on those.
MARKED = regex.compile(rf"(?V1)<tag\s+([^<>]*)>(['’]?{LETTER}*)")
NOT_WORDS = regex.compile(r"\[[^\[\]]{0,60}\]|</?[\p{L}_-]+ ?/?>|\{\p{L}+\}")
SPELLED = regex.compile(rf"(?V1)(?<!{LETTER}|')[A-Z](?:(?:\. ?| )[A-Z](?!{LETTER}|'(?!s)))+")
JOINT = "·"  # between the letters of an acronym that was spelled out
TURKIC = {"tr", "az"}
LONGEST_ACRONYM = 6
ALIKE = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "`": "'", "İ": "i", "〇": "零", "·": " "})
# Formatting characters, and the vowel signs that Arabic and Hebrew write only at times.
UNSEEN = regex.compile(r"[\p{Cf}\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0640]|(?<=i)\u0307")
OF_LANGUAGE = {
    "tr": str.maketrans("âîû", "aiu"),
    "vi": str.maketrans("ð", "đ"),
    "ru": str.maketrans("ё", "е"),
}
# Vietnamese puts the tone on either vowel of an open oa, oe or uy: hòa, hoà.
EARLY_TONE = regex.compile(r"(?<=o)(\p{M})([ae])$|(?<=u)(\p{M})(y)$")

Reading = tuple[str, ...]


def normalise(text: str, language: str | None = None) -> list[str]:
    """As a reference. A Chinese character is a token, and so is a word of a spaced language."""
    return Wording([(text, language)]).tokens


def runs_of(text: str) -> Iterator[tuple[str, bool]]:
    """Its stretches, and whether each is marked."""
    parts = MARKED.split(text)
    yield parts[0], False
    for marked, ending, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield from ((marked + ending, True), (after, False))


def language_of_letters(text: str) -> str | None:
    """Where they leave no doubt about how it is to be normalised."""
    if regex.search("[ığİĞ]", text):
        return "tr"
    if regex.search(r"[\p{Hiragana}\p{Katakana}]", text):
        return "ja"
    return "zh" if regex.search(r"\p{Han}", text) else None


class Wording:
    """Some of a reference, and how a hypothesis of the same speech is read beside it."""

    def __init__(self, texts: Sequence[tuple[str, str | None]]) -> None:
        self._languages = tuple(dict.fromkeys(language for _, language in texts))
        self._pieces = [
            (piece, language)
            for text, language in texts
            for run, _ in runs_of(text)
            for piece in _pieces(run)
        ]
        self.tokens = [t for piece, own in self._pieces for t in _readings(piece, (own,))[0]]

    def read(self, text: str, language: str | None) -> list[str]:
        languages = tuple(
            dict.fromkeys([language, *self._languages] if language else self._languages)
        )
        tokens: list[str] = []
        for piece in _pieces(MARKED.sub(r" \1\2 ", text)):
            usual, *others = _readings(piece, languages or (None,))
            if others and not self._has(usual):
                usual = max(filter(self._has, others), key=len, default=usual)
            tokens += usual
        return list(self._rewritten(tokens, language))

    def _has(self, reading: Reading) -> bool:
        if not self._vocabulary.issuperset(reading):
            return False
        return len(reading) == 1 or f" {' '.join(reading)} " in self._text

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(self.tokens)

    @cached_property
    def _text(self) -> str:
        return f" {' '.join(self.tokens)} "

    def _rewritten(self, tokens: Sequence[str], language: str | None) -> Iterator[str]:
        """Other readings of what the reference has become the one that it took."""
        table, place = self._table(language), 0
        while place < len(tokens):
            single = (tokens[place],)
            options = table.get(tokens[place], ())
            fitting = (o for o in options if tuple(tokens[place : place + len(o[0])]) == o[0])
            found, taken = max(fitting, key=lambda own: len(own[0]), default=(single, single))
            yield from taken
            place += len(found)

    @lru_cache(maxsize=8)  # noqa: B019
    def _table(self, language: str | None) -> dict[str, list[tuple[Reading, Reading]]]:
        table = defaultdict(list)
        for piece, own in dict.fromkeys(self._pieces):
            taken, *others = _readings(piece, (own,) if own else (None, language))
            for other in others and [taken, *others]:
                if other is taken or not self._has(other):
                    table[other[0]].append((other, taken))
        return table


@lru_cache(maxsize=1 << 14)
def _pieces(text: str) -> list[str]:
    """In lower case, but for I, whose small letter depends on the language."""
    text = NOT_WORDS.sub(" ", unicodedata.normalize("NFKC", text)).translate(ALIKE)
    text = SPELLED.sub(_joined, UNSEEN.sub("", text))
    if regex.search(r"\p{Han}", text):
        text = in_script(text, "simplified")
    folded = "I".join(part.casefold() for part in text.split("I"))
    found: list[str] = PIECE.findall(unicodedata.normalize("NFC", folded))
    return found


def _joined(spelled: "regex.Match[str]") -> str:
    letters = regex.findall("[A-Z]", spelled[0])
    stammer = "." not in spelled[0] and set(letters) <= {"I", "A"}
    return spelled[0] if stammer else JOINT.join(letters)


@lru_cache(maxsize=1 << 17)
def _readings(piece: str, languages: tuple[str | None, ...]) -> list[Reading]:
    """The likeliest comes first."""
    return list(dict.fromkeys(own for language in languages for own in _in(piece, language) if own))


def _in(piece: str, language: str | None) -> Iterator[Reading]:
    if numbers.WRITTEN.fullmatch(piece) and regex.fullmatch(
        r"[^\p{L}]+(?:st|nd|rd|th|s|'.+)?", piece
    ):
        for said in numbers.readings(piece.lower(), language) if language else ():
            yield tuple(_word(own.lower(), language) for own in _pieces(said))
        yield (regex.sub("['%$€ ]", "", piece.lower()),)
        return
    word = _word(piece.lower(), language)
    if "I" in piece and language in TURKIC and JOINT not in piece:
        yield (_word(piece.replace("I", "ı"), language),)
        if not piece.isascii() or ("I" in piece[1:] and len(piece) > 3):
            return  # otherwise it may be English
    yield (word,)
    if len(parts := regex.findall("[0-9]+|[^0-9]+", word)) > 1:  # as GPT4, for GPT-4
        yield tuple(token for part in parts for token in next(_in(part, language)))
    if JOINT in piece:
        yield from ((word[:place], word[place:]) for place in range(1, len(word)))
    if JOINT in piece or (1 < len(word) <= LONGEST_ACRONYM and word.isascii() and word.isalpha()):
        yield tuple(word)


def _word(piece: str, language: str | None) -> str:
    word = piece.replace("'", "").replace(JOINT, "").translate(OF_LANGUAGE.get(language or "", {}))
    if word.isascii():
        return word
    late = EARLY_TONE.sub(r"\2\1\4\3", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", late)
