"""Whisper's tokens: the prompt that starts a decode, and the words that tokens spell."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from switchscribe.core.errors import ModelError
from switchscribe.core.languages import CODES, UNSPACED
from switchscribe.core.scripts import script_in, scripts_of
from switchscribe.core.segments import Word
from switchscribe.models.cache import read_json
from switchscribe.models.recogniser import Request

ENGLISH_ONLY_END = 50256  # the `.en` models have one text token fewer
LONGEST_PROMPT = 160  # which leaves room for the words of 30 s
UNFINISHED = "\ufffd"  # what the first bytes of a character decode to
OPENING = "¿¡([{“‘„«「『（《"


@dataclass(frozen=True)
class Spelling:
    """A word, and where its tokens are in the sequence."""

    text: str
    spaced: bool
    first: int
    last: int  # of the part that is spoken, so without closing punctuation


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer, special = _read_tokenizer(folder)
        self.start = special["<|startoftranscript|>"]
        self.end = self.start - 1  # every token below it is text
        self.no_timestamps = special["<|notimestamps|>"]
        self.first_timestamp = self.no_timestamps + 1
        self._previous = special["<|startofprev|>"]
        self._transcribe, self._translate = special["<|transcribe|>"], special["<|translate|>"]
        self.multilingual = self.end != ENGLISH_ONLY_END
        codes = CODES if self.multilingual else {"en"}
        self.languages = {c: special[f"<|{c}|>"] for c in sorted(codes) if f"<|{c}|>" in special}

    def prompt(self, language: str, before: str = "", timestamps: bool = True) -> list[int]:
        earlier = self.encode(" " + before)[-LONGEST_PROMPT:] if before else []
        return [
            *([self._previous, *earlier] if earlier else []),
            self.start,
            *([self.languages[language], self._transcribe] if self.multilingual else []),
            *([] if timestamps else [self.no_timestamps]),
        ]

    def prompt_for(self, request: Request) -> list[int]:
        """Timestamps help a packed window, but a decoder that skips speech does so with one."""
        return self.prompt(request.language, request.prompt, not (request.brief or request.plain))

    def prompt_to_translate(self, language: str) -> list[int]:
        return [self.start, self.languages[language], self._translate, self.no_timestamps]

    def spell(self, words: Sequence[Word]) -> list[int]:
        """A word at a time, so that no token spans two."""
        return [token for word in words for token in self.encode(" " * word.spaced + word.text)]

    def encode(self, text: str) -> list[int]:
        return self.encode_each([text])[0]

    def encode_each(self, texts: list[str]) -> list[list[int]]:
        encoded = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [[token for token in own.ids if token < self.end] for own in encoded]

    def text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens))

    @cached_property
    def scripts(self) -> tuple[list[int], list[int]]:
        """The tokens of English letters, and those with bytes beyond ASCII."""
        latin, other = re.compile("Ġ?[A-Za-z]+").fullmatch, re.compile("[^!-~Ġ]").search
        tokens = self._tokenizer.get_vocab(False).items()
        return [n for own, n in tokens if latin(own)], [n for own, n in tokens if other(own)]

    def borders(
        self, tokens: Sequence[int], language: str
    ) -> tuple[list[tuple[int, bool]], set[int]]:
        """Before which tokens a word may start, and whether without a space; and where one ends."""
        starts, ends = [], {place for place, token in enumerate(tokens) if token >= self.end}
        unspaced, before = language in UNSPACED, ""
        for piece in self._pieces(tokens):
            joint = before[-1:] + piece.text[0]
            if (
                piece.spaced
                or not joint.isalnum()
                or not before
                or (unspaced and not joint.isascii())
            ):
                ends.add(piece.first)
                if piece.text[0].isalnum():
                    starts.append((piece.first, unspaced or not piece.spaced))
            before = piece.text
        return starts, ends

    def words(self, tokens: Sequence[int], language: str) -> list[Spelling]:
        words: list[Spelling] = []
        for piece in self._pieces(tokens):
            before = words[-1] if words else None
            if before and _continues(before, piece, language, tokens[piece.first - 1] > self.end):
                last = piece.last if _is_spoken(piece.text) else before.last
                text = before.text + " " * piece.spaced + piece.text
                words[-1] = replace(before, text=text, last=last)
            else:
                words.append(piece)
        return [word for word in words if _is_spoken(word.text)]

    def _pieces(self, tokens: Sequence[int]) -> list[Spelling]:
        """The shortest runs of text tokens that spell whole characters."""
        pieces, first, spaced = [], 0, False
        for index, token in enumerate(tokens):
            if token >= self.end:
                first = index + 1
                continue
            text = self.text(tokens[first : index + 1])
            if text.endswith(UNFINISHED) and index - first < 8:
                continue
            spaced = spaced or text[:1].isspace()
            if letters := " ".join(text.replace(UNFINISHED, "").split()):
                pieces.append(Spelling(letters, spaced, first, index))
                spaced = text[-1].isspace()
            first = index + 1
        return pieces


def _is_spoken(text: str) -> bool:
    return any(unicodedata.category(character)[0] in "LNM" for character in text)


def _continues(word: Spelling, piece: Spelling, language: str, after_timestamp: bool) -> bool:
    if not _is_spoken(word.text):
        return True
    if not _is_spoken(piece.text):
        opens = piece.text[0] in OPENING or piece.text[0] in "\"'-$£€#"
        return not (opens and (piece.spaced or (language in UNSPACED and piece.text[0] in OPENING)))
    if piece.spaced or (after_timestamp and language in UNSPACED):
        return False
    if unicodedata.category(piece.text[0])[0] == "M":
        return True
    if language not in UNSPACED:
        return not scripts_of("ja") & {script_in(word.text[-1]), script_in(piece.text[0])}
    # Among unspaced characters, only Latin words and numbers go on: "3" "." "5", "trans" "form".
    return re.search(r"[0-9A-Za-z][!-~]?[0-9A-Za-z]$", word.text + piece.text[0]) is not None


def _read_tokenizer(folder: Path) -> tuple[Tokenizer, dict[str, int]]:
    """The tokenizer and its special tokens. Training runs save either of two sets of files."""
    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        added = tokenizer.get_added_tokens_decoder()
        return tokenizer, {token.content: number for number, token in added.items()}
    if not (folder / "vocab.json").exists():
        raise ModelError(f"{folder} has no tokenizer.json; copy it from the model it was made from")
    pairs = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    tokenizer = Tokenizer(pairs)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer, read_json(folder / "added_tokens.json")
