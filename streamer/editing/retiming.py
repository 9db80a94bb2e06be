"""From a turn's words and the text that someone typed for it, to words with times."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import numpy as np

from switchscribe.core.audio import runs, to_samples
from switchscribe.core.segments import Word, join_words, plain

BRIEF, USUAL = to_samples(0.02), to_samples(0.15)  # for a word
# Thai to Khmer, kana and Han: scripts without spaces, in which each character is timed.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
TOKEN = re.compile(rf" ?(?:[{UNSPACED}]|[^ {UNSPACED}]+)[^\w ]*")


def changes(words: Sequence[Word], text: str) -> list[tuple[int, int, list[Word]]]:
    """Each is a range of `words` that is not empty, and what takes its place."""
    new = _with_room(_retimed(words, " " * words[0].spaced + " ".join(text.split())), set(words))
    if any(len({(w.start, w.end, w.text) for w in own}) < len(own) for own in (words, new)):
        return [(0, len(words), new)] if new != list(words) else []  # no part could be found again
    found: list[tuple[int, int, list[Word]]] = []
    for kind, a, b, c, d in SequenceMatcher(None, words, new, False).get_opcodes():
        if kind == "equal" or (a < b and _spelt(words[a:b]) == _spelt(new[c:d])):
            continue
        if a < b:
            found.append((a, b, new[c:d]))
        elif a:
            found.append((a - 1, a, [words[a - 1], *new[c:d]]))
        else:
            found.append((0, 1, [*new[c:d], words[0]]))
    shared = any(one[1] > other[0] for one, other in pairwise(found))
    return [(0, len(words), new)] if shared else found


def _spelt(words: Sequence[Word]) -> tuple[bool, str]:
    return bool(words) and words[0].spaced, join_words(words)


def _retimed(words: Sequence[Word], text: str) -> list[Word]:
    parts = [list(_spread(TOKEN.findall(" " * w.spaced + w.text), w, w)) for w in words]
    old, typed = [token for own in parts for token in own], TOKEN.findall(text)
    plains = [plain(token.text) for token in old], list(map(plain, typed))
    tokens: list[Word] = []
    for _, a, b, c, d in SequenceMatcher(None, *plains, False).get_opcodes():
        if b - a == d - c:
            for token, own in zip(old[a:b], typed[c:d], strict=True):
                tokens += _spread([own], token, token)
        elif a < b:
            tokens += _spread(typed[c:d], old[a], old[b - 1])
        else:  # into the pause between two words, which may have no length
            start = old[a - 1].end_sample if a else old[0].start_sample
            end = max(old[a].start_sample, start) if a < len(old) else start
            pause = replace(old[max(a - 1, 0)], start_sample=start, end_sample=end)
            tokens += _spread(typed[c:d], pause, pause)

    # A word whose tokens are all as they were stays whole, and keeps its probability.
    whole = {own[0]: (word, own) for word, own in zip(words, parts, strict=True) if own}
    result, index = [], 0
    while index < len(tokens):
        word, own = whole.get(tokens[index], (tokens[index], tokens[index : index + 1]))
        kept = tokens[index : index + len(own)] == own
        result.append(word if kept else tokens[index])
        index += len(own) if kept else 1
    return result


def _with_room(words: list[Word], old: Container[Word]) -> list[Word]:
    """Words that were added with no pause to stand in lie in their neighbour's time."""
    for start, end in runs(np.array([w.length < BRIEF and w not in old for w in words], bool)):
        if end - start == len(words):
            break
        added, lender = words[start:end], words[at := start - 1 if start else end]
        loan = min(USUAL * len(added), lender.length // 2)
        if start:
            words[at] = replace(lender, end_sample=lender.end_sample - loan)
            room = replace(added[-1], start_sample=words[at].end_sample)
        else:
            words[at] = replace(lender, start_sample=lender.start_sample + loan)
            room = replace(added[0], end_sample=words[at].start_sample)
        words[start:end] = _spread([" " * word.spaced + word.text for word in added], room, room)
    return words


def _spread(texts: Sequence[str], first: Word, last: Word) -> Iterator[Word]:
    """From the start of one word to the end of another, by their lengths."""
    reached = list(accumulate((len(text.strip()) for text in texts), initial=0))
    length = max(last.end_sample - first.start_sample, 0)
    edges = (first.start_sample + length * own // max(reached[-1], 1) for own in reached)
    for text, (start, end) in zip(texts, pairwise(edges), strict=True):
        yield Word(start, end, text.strip(), first.language, 1.0, text[0] == " ")
