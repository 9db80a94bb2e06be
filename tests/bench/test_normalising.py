import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench import normalise, score, score_text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("tr", "İSTANBUL'da Işık ılık, hâlâ.", "istanbulda ışık ılık hala"),
        ("en", "I think It’s well-known.", "i think its well known"),
        ("vi", unicodedata.normalize("NFD", "Tiếng Việt Ðẹp"), "tiếng việt đẹp"),
        ("de", "Die STRAßE, 21 Äpfel", "die strasse einundzwanzig äpfel"),
        ("zh", "我們用Python，２０２０年", "我 们 用 python 二 零 二 零 年"),
        ("zh", "<FIL/>嗯 ** I B M<SPK/> <NON/>的<NPS/>", "嗯 ibm 的"),
        ("en", "I I think [unclear] <unk> the U.S. has 3D", "i i think the us has 3d"),
        ("de", "das <tag Paper> ist gut", "das paper ist gut"),
        ("hi", "नमस्ते दुनिया।", "नमस्ते दुनिया"),
        (None, "about 1,200 or 5%", "about 1,200 or 5"),
    ],
)
def test_tokens(language, text, expected):
    assert normalise(text, language) == expected.split()


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "in 1990", "in nineteen ninety"),
        ("en", "in 2020", "in two thousand and twenty"),
        ("en", "105 people", "a hundred and five people"),
        ("en", "1,200", "1200"),
        ("en", "3.50 or 50%", "three point five zero or fifty percent"),
        ("en", "the 21st, the 1980s", "the twenty-first the nineteen eighties"),
        ("en", "GPT4 on 5kg", "GPT-4 on 5 kg"),
        ("zh", "3D打印", "三D打印"),
        ("tr", "bu <tag model>'in sonucu", "bu modelin sonucu"),
        ("en", "$5", "five dollars"),
        ("de", "3,5 % von 1.000", "drei Komma fünf Prozent von tausend"),
        ("de", "am 3. Mai", "am dritten Mai"),
        ("tr", "%20 ve 1990'da", "yüzde yirmi ve bin dokuz yüz doksanda"),
        ("tr", "bu AI modeli", "bu ai modeli"),
        ("vi", "năm 2005", "năm hai nghìn không trăm linh năm"),
        ("vi", "hòa thủy", "hoà thuỷ"),
        ("zh", "2个人，200块，50%", "两个人两百块百分之五十"),
        ("zh", "1998年", "一九九八年"),
        ("zh", "我的 G P A 不高", "我的GPA不高"),
        ("en", "at I B M I think", "at IBM, I think"),
        ("en", "the a p i key", "the API key"),
        ("zh", "看著這個", "看 着 这 个"),
    ],
)
def test_two_ways_of_writing_the_same_speech_are_no_error(language, one, other):
    for reference, hypothesis in ((one, other), (other, one)):
        found = score_text(reference, hypothesis, language)
        assert (found.mer.errors, found.wer.errors, found.cer.errors) == (0, 0, 0), reference


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("tr", "sıra", "sira"),
        ("tr", "ILIK", "ilik"),
        ("vi", "má", "mà"),
        ("vi", "đi", "di"),
        ("de", "schön", "schon"),
        ("en", "15", "fifty"),
        ("en", "3.5", "35"),
        ("zh", "十五", "50"),
    ],
)
def test_other_words_stay_other(language, one, other):
    assert score_text(one, other, language).mer.errors
    assert score_text(other, one, language).mer.errors


PARTS = [
    "I",
    "B",
    "M",
    "a",
    "i",
    "Işık",
    "IBM",
    "20",
    "1,000",
    "3.5",
    "0",
    "5%",
    "one",
    "我",
    "两",
    "'s",
]
LANGUAGES = st.sampled_from(["en", "de", "tr", "zh", "vi", "haw", None])


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=4), max_size=9), LANGUAGES, LANGUAGES)
def test_the_same_text_has_no_errors_whatever_language_it_is_taken_for(parts, spoken, taken):
    sides = (
        Annotation("", (Utterance(0, 99, " ".join(["so", *parts]), own),))
        for own in (spoken, taken)
    )
    assert score(*sides).mer.errors == 0


@given(st.lists(st.sampled_from(PARTS), max_size=9), st.lists(st.sampled_from(PARTS), max_size=9))
def test_the_references_length_does_not_depend_on_the_hypothesis(said, heard):
    reference = " ".join(said)
    assert score_text(reference, " ".join(heard), "en").mer.tokens == len(
        normalise(reference, "en")
    )
