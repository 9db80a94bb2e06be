"""The words of a document that a general vocabulary lacks, as MUSCAT defines terms."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import regex
import wordfreq

from switchscribe.chinese import HAN, in_script
from switchscribe.frequencies import folded

# If more of a document's words are unknown, it may be in a further language:
UNKNOWN_SHARE = 0.1
LEAST_SHARE, FEWEST_WORDS, COMMON = 0.15, 3, 4.5  # one in which so many of those are common
UNSPOKEN = re.compile(
    r"```.*?```|\$\$.*?\$\$|\$[^\s$][^$\n]{0,200}(?<!\s)\$(?!\d)|\\[A-Za-z]+|</?[a-z][^<>\n]{0,200}>"
    r"|\]\([^()\s]*\)|(?:https?://|www\.|doi:)\S+|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+",
    re.DOTALL,
)
BIBLIOGRAPHY = re.compile(
    r"^[\W\d]{0,8}(?:references|bibliography|literatur(?:verzeichnis)?|参考文献)\W{0,4}$",
    re.IGNORECASE | re.MULTILINE,
)
APPENDIX = re.compile(r"^[\W\d]{0,8}(?:A\W+)?(?:Appendix|APPENDIX|Anhang|附录)", re.MULTILINE)
LETTERS = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}]]+"
WORD = regex.compile(
    rf"(?V1){LETTERS}(?:(?:[-'’]|(?<=\d)\.(?=\d)){LETTERS})*|[\p{{Katakana}}ー]{{3,}}"
)
BROKEN = regex.compile(r"(?<![\p{L}\p{N}])([\p{L}\p{N}]+)[-\u00ad] ?\n ?(\p{Ll}+)")


def jargon_in(text: str) -> list[str]:
    """The most frequent first, each as it is mostly spelled."""
    text = _body(unicodedata.normalize("NFKC", text))
    general = _vocabulary(Counter(map(folded, WORD.findall(text))))
    text = BROKEN.sub(lambda found: _mended(found[1], found[2], general), text)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for word in _words(text.replace("\u00ad", "")):
        spellings[folded(word)][word] += 1
    found = (
        (sum(own.values()), _usual(own))
        for key, own in spellings.items()
        if _is_term(key, own, general)
    )
    ranked = sorted([*found, *_chinese(text)], key=lambda own: -own[0])
    return [term for _, term in ranked]


def _body(text: str) -> str:
    """Without what nobody reads out. A bibliography would give hundreds of surnames."""
    headings = [own for own in BIBLIOGRAPHY.finditer(text) if own.start() > len(text) // 3]
    if headings:
        appendix = APPENDIX.search(text, headings[-1].end())
        text = text[: headings[-1].start()] + (text[appendix.start() :] if appendix else "")
    return UNSPOKEN.sub(" ", text)


def _vocabulary(counts: Counter[str]) -> set[str]:
    """Each word that occurs once in a million or more, in English or the document's languages."""
    general = _words_of("en")
    if any(regex.match(r"\p{Katakana}", word) for word in counts):
        general |= _words_of("ja")
    languages = sorted(wordfreq.available_languages("small"))
    commonest = cache(lambda language: _words_of(language, COMMON))
    while True:
        left = Counter({word: count for word, count in counts.items() if word not in general})
        if left.total() <= UNKNOWN_SHARE * counts.total():
            return general
        cover = {code: sum(left[word] for word in commonest(code)) for code in languages}
        best = max(cover, key=cover.__getitem__)
        if cover[best] < max(LEAST_SHARE * left.total(), FEWEST_WORDS):
            return general
        general |= _words_of(best)


def _words_of(language: str, least: float = 0) -> set[str]:
    """Those of its small list, down to this on the Zipf scale."""
    listed = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
    return {folded(word) for own in listed[: round(900 - 100 * least)] for word in own}


def _mended(head: str, tail: str, general: set[str]) -> str:
    """A hyphen at a line's end may belong to the word."""
    whole = head + tail
    compound = folded(whole) not in general and {folded(head), folded(tail)} <= general
    return f"{head}-{tail}" if compound and min(len(head), len(tail)) > 3 else whole


def _words(text: str) -> Iterator[str]:
    """In a line of capitals, those say nothing. A compound stays whole if it is a name."""
    for line in text.splitlines():
        words = WORD.findall(line)
        for word in words:
            word = re.sub(r"['’]\w{1,4}$|^\w{1,2}['’]", "", word)
            word = word.lower() if line.isupper() and len(words) > 1 else word
            parts = word.split("-")
            named = _is_marked(parts[0]) and all(_is_marked(own) or len(own) < 3 for own in parts)
            yield from [word] if named else parts


def _is_marked(word: str) -> bool:
    """As BERT, LoRA and wav2vec are, whatever other words are spelled like them."""
    return any(c.isupper() or c.isdigit() for c in word[1:]) or word[:1].isdigit()


def _usual(spellings: Counter[str]) -> str:
    """A capital that it does not always have came from a sentence's start."""
    usual = spellings.most_common(1)[0][0]
    return usual.lower() if usual.istitle() and usual.lower() in spellings else usual


def _is_term(key: str, spellings: Counter[str], general: set[str]) -> bool:
    usual = _usual(spellings)
    letters = sum(map(str.isalpha, key))
    if letters < 2 or len(key) > 40 or key[0].isdigit():
        return False
    if _is_marked(usual):
        return key not in general or (letters > 2 and all(map(_is_marked, spellings)))
    return letters > 3 and key not in general


def _chinese(text: str) -> list[tuple[int, str]]:
    if not (runs := re.findall(f"[{HAN}]{{2,}}", text)) or regex.search(r"\p{Hiragana}", text):
        return []
    import rjieba

    general = _words_of("zh")
    words = Counter(rjieba.cut(in_script("，".join(runs), "simplified")))
    return [(n, word) for word, n in words.items() if len(word) > 1 and word not in general]
