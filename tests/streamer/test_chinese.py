import pytest

from support import word
from switchscribe.chinese import polish_chinese
from switchscribe.core.segments import join_words


def polished(*texts, script="simplified"):
    """A word every 0.3 s. A number is a pause, and a leading space is Whisper's."""
    words, clock = [], 0
    for text in texts:
        if isinstance(text, str):
            words.append(word(clock, clock + 0.3, text.strip(), "zh", spaced=text[0] == " "))
        clock += 0.3 if isinstance(text, str) else text
    return join_words(polish_chinese(words, script))


def test_marks_are_full_width_and_none_is_missing():
    assert polished("你好,", "我們", " 開始", 0.6, "好", "嗎?", 2, "好", 2, "走") == (
        "你好，我们，开始，好吗？好。走。"
    )


def test_latin_words_and_numbers_are_left_alone():
    assert (
        polished("用", " machine", " learning", "花", "3.5", "天.") == "用machine learning花3.5天。"
    )


def test_marks_between_english_words_stay_english():
    assert (
        polished("他", " read", " books,", 0.5, "try", " it,", "好") == "他read books, try it，好。"
    )


def test_words_with_accents_keep_their_space():
    assert polished("喝", " café", " latte", "吧") == "喝café latte吧。"


def test_taiwans_forms_become_simplified_too():
    assert (
        polished("妳", "看著", "什么", "显著", "的", "著名", "干部") == "你看着什么显著的著名干部。"
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [("simplified", "头发里发现。"), ("traditional", "頭髮裏發現。"), ("taiwan", "頭髮裡發現。")],
)
def test_one_script_chosen_by_context(script, expected):
    assert polished("头", "发", "里", "發現", script=script) == expected
