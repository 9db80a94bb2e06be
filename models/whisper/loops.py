"""Notices a decoder that has begun to repeat itself without end."""

from collections.abc import Sequence

LONGEST_PHRASE = 48  # tokens
FEWEST_REPEATS = 4
FEWEST_TOKENS = 32  # people do say "对对对" or "no, no, no", but not for this long


def loop_start(tokens: Sequence[int], end_token: int) -> int | None:
    """Where a phrase that fills the end of `tokens` first came again. Timestamps do not count."""
    places = [place for place, token in enumerate(tokens) if token < end_token]
    text = [tokens[place] for place in places]
    if len(text) < FEWEST_TOKENS:
        return None
    for period in range(1, min(LONGEST_PHRASE, len(text) // FEWEST_REPEATS) + 1):
        first = len(text) - 1
        while first >= period and text[first] == text[first - period]:
            first -= 1
        if len(text) - 1 - first + period >= max(FEWEST_TOKENS, FEWEST_REPEATS * period):
            return places[first + 1]
    return None
