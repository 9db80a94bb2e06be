import pytest

from switchscribe.core.errors import UsageError
from switchscribe.core.languages import CODES, Languages


@pytest.mark.parametrize(
    "typed", ["de", "DE", "de-DE", "de_AT", "German", "german", "Deutsch", "deu"]
)
def test_german_as_people_type_it(typed):
    assert Languages.parse(typed).codes == ("de",)


def test_lists_keep_their_order_and_drop_repeats():
    assert Languages.parse(" Turkish, en,,EN ").codes == ("tr", "en")
    assert Languages.parse(["en,de", "vi"]).codes == ("en", "de", "vi")
    assert Languages.parse(None).codes == ()


@pytest.mark.parametrize(
    ("typed", "code"),
    [("Javanese", "jw"), ("nb", "no"), ("Tagalog", "tl"), ("Mandarin", "zh"), ("Lao", "lo")],
)
def test_names_that_whisper_codes_differently(typed, code):
    assert Languages.parse(typed).codes == (code,)


def test_every_code_stands_for_itself():
    assert Languages.parse(sorted(CODES)).codes == tuple(sorted(CODES))


@pytest.mark.parametrize(
    ("typed", "script"),
    [
        ("zh", "simplified"),
        ("Chinese", "simplified"),
        ("zh-CN", "simplified"),
        ("zh-Hant", "traditional"),
        ("zh-HK", "traditional"),
        ("zh-tw", "taiwan"),
    ],
)
def test_chinese_script(typed, script):
    assert Languages.parse(f"en,{typed}") == Languages(("en", "zh"), script)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("xx", "'xx'"),
        ("Klingon", "unsupported"),
        ("Germn", "German"),
        ("zh-CN,zh-TW", "one"),
        ("en de", "'en de'"),
    ],
)
def test_refusals_name_the_cause(typed, message):
    with pytest.raises(UsageError, match=message):
        Languages.parse(typed)
