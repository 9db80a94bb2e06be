"""Terms from lists and documents."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from support import command
from switchscribe.core.errors import InputError, UsageError
from switchscribe.terms import MOST_TERMS, checked, terms_of

PAPER = """EFFICIENT SPEECH MODELS
We adapt wav2vec and BERT with LoRA, and we report BLEU for all of the models that we have.
Our tokenizer keeps the diari-
zation of the speakers apart from the words. The tokenizer is small, and it is also well-
known to be fast. See https://example.org/zorblax or write to quuxly@example.org for more.
Tokenizer errors are rare in GPT-4, as Kowalczyk's team has shown in a number of ways.
References
Brzezinka, A. and Oyelaran, B. A paper about something else.
"""
TERMS = ["tokenizer", "wav2vec", "BERT", "LoRA", "BLEU", "diarization", "GPT-4", "Kowalczyk"]


def pdf(path, text, password=None):
    def named(**fields):
        return DictionaryObject({NameObject(f"/{key}"): own for key, own in fields.items()})

    writer, content = PdfWriter(), StreamObject()
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page = writer.add_blank_page(600, 800)
    page[NameObject("/Resources")] = named(Font=named(F=font))
    lines = "".join(f"({line}) Tj T* " for line in text.splitlines())
    content.set_data(f"BT /F 10 Tf 14 TL 20 780 Td {lines}ET".encode())
    page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def written(folder, text, name="terms.txt", encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return folder / name


def test_a_paper_gives_what_a_general_vocabulary_lacks(tmp_path):
    assert terms_of(written(tmp_path, PAPER)) == TERMS
    assert terms_of(pdf(tmp_path / "paper.pdf", PAPER)) == TERMS
    assert terms_of(pdf(tmp_path / "only copying is barred", PAPER, "")) == TERMS
    assert command("terms", tmp_path / "paper.pdf").stdout.split() == TERMS


def test_short_lines_on_slides_are_not_a_list(tmp_path):
    slides = "Our results\nFuture work\nA better tokenizer"
    assert terms_of(pdf(tmp_path / "slides.pdf", slides)) == ["tokenizer"]
    slides = "# Results\n\n- It works well\n- Try LoRA next\n\n---\n\n# Plan\n\n- New tokenizer\n"
    assert terms_of(written(tmp_path, slides, "slides.md")) == ["LoRA", "tokenizer"]


def test_markdown_s_code_formulas_and_links_are_not_spoken(tmp_path):
    text = (
        "# Notes\n\nThe **tokenizer** is described in [the paper](docs/frobnitz.md), where we set "
        "$\\alpha_{xyzzy} = 1$ for all of the runs.\n\n```python\nimport plugh\n```\n"
    )
    assert terms_of(written(tmp_path, text, "notes.md")) == ["tokenizer"]


def test_a_document_is_held_against_its_own_language(tmp_path):
    german = (
        "Wir haben die Ergebnisse mit dem neuen Verfahren verglichen, und die Sprechertrennung "
        "ist damit viel besser geworden. Dabei hilft uns auch das Training mit LoRA."
    )
    assert terms_of(written(tmp_path, german)) == ["Sprechertrennung", "LoRA"]
    chinese = "我们今天讨论这个问题，主要是看声学模型里的卷积怎么和LoRA一起使用。"
    assert {"LoRA", "卷积"} <= set(found := terms_of(written(tmp_path, chinese)))
    assert not {"我们", "讨论", "问题"} & set(found)


@pytest.mark.parametrize(
    "text",
    [
        "beam search\nLoRA\n1,3-Butadien\n卷积\n",
        "# mine\r\nbeam  search \r\n\r\nLoRA\r\nlora\r\n1,3-Butadien\r\n卷积",
        "- beam search\n- **LoRA**\n- 1,3-Butadien\n- 卷积\n",
        "1. beam search\n2. LoRA\n3. 1,3-Butadien\n4. 卷积\n",
        'beam search, LoRA; "1,3-Butadien"、卷积',
        "beam\u00a0search,,\nLo\u200bRA,,\n1,3-Butadien,,\n卷积,,\n,,\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_taken_whole_however_it_was_saved(tmp_path, text, encoding):
    path = written(tmp_path, text, encoding=encoding)
    assert terms_of(path) == ["beam search", "LoRA", "1,3-Butadien", "卷积"]


def test_one_long_name_does_not_make_prose_of_a_list(tmp_path):
    listed = ["beam search", "Max Planck Institute for the Science of Light", "attention", "C#"]
    assert terms_of(written(tmp_path, "\n".join(listed))) == listed


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "Acme Widgets Inc.\nHerr Prof Dr. Meier\nA*\n#MeToo\n.NET", None),
        ("a.txt", "N,N-dimethylformamide\nbeam search", None),
        ("a.txt", "GPT-4,5G,H100,beam search.", ["GPT-4", "5G", "H100", "beam search"]),
        ("a.md", "---\ntitle: x\n---\n# Mine\n- C++\n---\n- beam search", ["C++", "beam search"]),
        ("a.txt", "LoRA: a way to adapt with few weights\nMER - a rate", ["LoRA", "MER"]),
        ("a.csv", 'Term,Meaning\nLoRA,low rank\n"Meier, Anna",a host', ["LoRA", "Meier, Anna"]),
        ("a.md", "| Term | Note |\n|---|---|\n| LoRA | new |\n| MER | old |", ["LoRA", "MER"]),
    ],
)
def test_entries_keep_their_marks_and_lose_their_explanations(tmp_path, name, text, expected):
    assert terms_of(written(tmp_path, text, name)) == (expected or text.split("\n"))


def test_what_cannot_give_terms_is_refused_with_the_cause(tmp_path):
    (tmp_path / "cut.pdf").write_bytes(pdf(tmp_path / "a.pdf", PAPER).read_bytes()[:300])
    (tmp_path / "slides.pptx").write_bytes(b"PK\x03\x04" + bytes(30))
    for path, cause in [
        (pdf(tmp_path / "scan.pdf", ""), "OCR"),
        (pdf(tmp_path / "locked.pdf", PAPER, "secret"), "password"),
        (tmp_path / "cut.pdf", "cannot read the PDF"),
        (tmp_path / "slides.pptx", "save it as PDF"),
        (tmp_path / "absent.txt", "cannot read"),
        (written(tmp_path, "# nothing\n\n", "empty.txt"), "no terms"),
        (written(tmp_path, "Größe\n", "old.txt", "cp1252"), "UTF-8"),
    ]:
        with pytest.raises(InputError, match=cause):
            terms_of(path)
    with pytest.raises(UsageError, match="keep the 2000"):
        terms_of(written(tmp_path, "\n".join(f"term{n}" for n in range(MOST_TERMS + 1))))


def test_a_long_document_gives_its_most_frequent_terms(tmp_path):
    text = " ".join(f"We have seen the zq{n}x before." for n in [*range(2500), 2400, 2400])
    found = terms_of(written(tmp_path, text))
    assert (len(found), found[0]) == (MOST_TERMS, "zq2400x")


@given(st.lists(st.text(max_size=20), max_size=8))
def test_checked_terms_are_tidy_and_stay_so(terms):
    tidy = checked(terms)
    assert checked(tidy) == tidy
    assert all(own == own.strip() and "\n" not in own for own in tidy)
