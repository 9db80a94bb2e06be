import pytest

from support import word
from switchscribe.spellings import Spellings


def unified(*said, language="en", terms=()):
    words = [word(n, n + 1, text, language, sure) for n, (text, sure) in enumerate(said)]
    spellings = Spellings(terms)
    spellings.learn(words)
    return [own.text for own in spellings.unified(words)]


def test_an_unsure_spelling_gives_way_to_the_usual_one():
    said = ("Pariformer,", 0.5), ("Paraformer", 0.6), ("Paraformer's", 0.7)
    assert unified(*said) == ["Paraformer,", "Paraformer", "Paraformer's"]
    assert unified(("Zirconix", 0.7), ("Zirconix", 0.7), terms=["Zirkonix"]) == ["Zirkonix"] * 2


@pytest.mark.parametrize(
    "pair",
    [
        "hyperkalemia hypokalemia",
        "tokenizer detokenizer",
        "intralingual interlingual",
        "macrobatching microbatching",
        "cyclodecatriane cyclodecatriene",
        "upsampling subsampling",
    ],
)
def test_words_that_mean_another_thing_stay(pair):
    usual, other = pair.split()
    assert unified((usual, 0.9), (usual, 0.9), (other, 0.5))[-1] == other


@pytest.mark.parametrize(
    ("said", "others"),
    [
        ([("Narveson", 0.9), ("Narveson", 0.9), ("Narvison", 0.95)], {}),
        ([("Branchformer", 0.9), ("Branchformers", 0.4)], {}),
        ([("Conformer", 0.9), ("performer", 0.4)], {}),
        (
            [("Paraformer", 0.9), ("Paraformer", 0.9), ("Pariformer", 0.4)],
            {"terms": ["Pariformer"]},
        ),
        ([("Sprechertrennungen", 0.9), ("Sprechertrennung", 0.4)], {"language": "de"}),
        ([("yağlayacak", 0.9), ("yağlayarak", 0.4)], {"language": "tr"}),
    ],
)
def test_sure_words_real_words_endings_and_listed_terms_stay(said, others):
    assert unified(*said, **others) == [text for text, _ in said]
