"""The ways in which a number in digits may be said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from switchscribe.core.languages import CHINESE

DIGITS = r"[0-9]{1,3}(?:[.,][0-9]{3})+(?:[.,][0-9]+)?(?![0-9])|[0-9]+(?:[.,][0-9]+)?"
WRITTEN = re.compile(rf"([%$€]?)({DIGITS})(st|nd|rd|th)?'?([^%$€]*?) ?([%$€]?)")
LONGEST = 15  # digits; more are read one by one
YEARS = range(1100, 2100)
YEARS_UNLIKE_CARDINALS = {"en", "de", "nl", "zh", "yue"}
DECIMAL_POINT = {"en", "zh", "yue", "ja", "ko", "hi", "th", "he", "ar", "ms", "tl", "sw", "ta"}
RULES_OF = {"tl": "fil", "yue": "yue_Hans"}
SIGNS = {
    "%": {
        "en": ["{} percent", "{} per cent"],
        "de": ["{} prozent"],
        "es": ["{} por ciento"],
        "fr": ["{} pour cent"],
        "it": ["{} per cento"],
        "ja": ["{}パーセント"],
        "nl": ["{} procent"],
        "pt": ["{} por cento"],
        "tr": ["yüzde {}"],
        "vi": ["{} phần trăm"],
        "zh": ["百分之{}"],
    },
    "$": {
        "en": ["{} dollars", "{} dollar"],
        "de": ["{} dollar"],
        "tr": ["{} dolar"],
        "zh": ["{}美元"],
    },
    "€": {"en": ["{} euros", "{} euro"], "de": ["{} euro"], "fr": ["{} euros"], "zh": ["{}欧元"]},
}
# What people say and CLDR's rules do not: a pattern, and what may stand in its place.
COLLOQUIAL = {
    "en": [
        ("^one (?=hundred|thousand|million)", "a "),
        ("zero", "oh"),
        ("(?<=hundred) (?!and)", " and "),
    ],
    "de": [("^ein(?=hundert|tausend)", ""), ("zwei", "zwo")],
    "vi": [("nghìn", "ngàn"), ("lẻ", "linh"), ("mươi tư", "mươi bốn"), ("mươi (?=.)", "")],
    "zh": [("^二(?=[百千万亿]|$)", "两"), ("(?<=[百千万].)[十百千]$", "")],
}


def readings(written: str, language: str) -> list[str]:
    """The likeliest comes first. There is none where the language's numbers are not known."""
    if not (parts := WRITTEN.fullmatch(written)) or not (rules := _rules(language)):
        return []
    before, digits, ordinal, ending, after = parts.groups("")
    said = list(_said(digits, bool(ordinal), language, rules))
    for pattern, other in COLLOQUIAL.get("zh" if language in CHINESE else language, ()):
        said += [re.sub(pattern, other, own) for own in said]
    forms = SIGNS.get(before or after, {}).get(language, ["{}"])
    ended = (re.sub("(?<=t)ys$", "ies", own + ending) for own in said)
    return list(dict.fromkeys(form.format(own) for own in ended for form in forms))


@cache
def _rules(language: str) -> RbnfEngine | None:
    name = RULES_OF.get(language, language)
    return RbnfEngine.for_language(name) if name in RbnfEngine.get_supported_languages() else None


def _said(digits: str, ordinal: bool, language: str, rules: RbnfEngine) -> Iterator[str]:
    def spelled(number: int | str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> list[str]:
        with suppress(RbnfError, ValueError, ArithmeticError):
            result = rules.format_number(number, purpose)
            every = [result.text, *result.text_by_ruleset.values()]
            return [own for own in every if not re.search("[0-9]", own)]
        return []

    bare = re.sub("[.,]", "", digits)
    singly = [" ".join(word for digit in bare for word in spelled(int(digit))[:1])]
    if len(bare) > LONGEST or (bare == digits and bare[0] == "0" and len(bare) > 1):
        yield from singly
    if len(bare) > LONGEST:
        return
    for value in _values(digits, "." if language in DECIMAL_POINT else ","):
        if "." in value:
            whole, fraction = value.split(".")
            # The rules drop zeros at the end, so one more digit is spelled and then cut off.
            one = "".join(spelled(1)[:1])
            yield from (
                own.removesuffix(one).strip() for own in spelled(f"{whole}.{fraction}1")[:1]
            )
            continue
        number = int(value)
        if ordinal:
            yield from spelled(number, FormatPurpose.ORDINAL)
            return
        years = singly if language in CHINESE else spelled(number, FormatPurpose.YEAR)
        years = years * (number in YEARS and value == digits)
        yield from years * (language in YEARS_UNLIKE_CARDINALS)
        yield from spelled(number)
        with suppress(RbnfError):
            yield rules.format_number(number, ruleset_names=["spellout-cardinal-verbose"]).text
        yield from (*years, *spelled(number, FormatPurpose.ORDINAL), *singly)


def _values(digits: str, point: str) -> list[str]:
    """1.500 is one and a half, or fifteen hundred. The language's own way comes first."""
    marks, bare = re.findall("[.,]", digits), re.sub("[.,]", "", digits)
    if not marks or (len(marks) > 1 and len(set(marks)) == 1):
        return [bare]
    whole, _, fraction = digits.rpartition(marks[-1])
    decimal = f"{re.sub('[.,]', '', whole)}.{fraction}"
    if len(marks) > 1 or len(fraction) != 3 or len(whole) > 3 or whole == "0":
        return [decimal]
    return [decimal, bare] if marks[0] == point else [bare, decimal]
