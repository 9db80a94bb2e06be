"""From segments that are still growing to their words, a step at a time.

Each step decodes the last few seconds again. Words that are final are forced on the decoder, so it
goes on from them and can neither repeat nor change them. The rest of the last step is its draft.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import takewhile

from switchscribe import guards
from switchscribe.context import LONGEST, Context
from switchscribe.core.audio import FRAME, WINDOW, Block, to_samples
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment, Span, Word, certainty, plain
from switchscribe.core.tape import Tape
from switchscribe.decoding import FULL, Decoding
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Can
from switchscribe.packing import Window
from switchscribe.recognition import Recognition
from switchscribe.segmenters.pauses import cut_harm
from switchscribe.segmenters.protocol import Cuts

# A word is final once this much has been heard after it:
SURE_WAIT = to_samples(0.5)  # if two steps in a row gave it, and the decoder is sure of it,
AGREED_WAIT = to_samples(0.8)  # if they gave it,
LAST_WAIT = to_samples(1.0)  # if they gave none after it, so that it may be only half a word,
LONGEST_WAIT = to_samples(1.6)  # or whatever they gave.
SURE = 0.8
STUCK = to_samples(3)  # speech that has got no word for this long is tried by itself
LONGEST_UNHEARD = to_samples(12)
LEAD = to_samples(0.25)  # heard before a cut, which in talk without a pause tends to come late
SOUND_CONTEXT = 0.4  # less certain words than this would mislead the next turn


class LiveRecognition:
    def __init__(
        self, tape: Tape, engine: Engine, languages: Languages, decoding: Decoding = FULL
    ) -> None:
        self._tape, self._engine = tape, engine
        self._recognition = Recognition(tape, engine, languages, decoding)
        self._one_language = len(languages.codes or engine.recogniser.languages) == 1
        self._contexts: dict[str | None, Context] = {}
        self._draft: list[Word] = []
        self._decoded: dict[Segment, list[Word]] = {}  # in the last step
        self.settled_sample = 0  # all words before it have been given as final

    async def step(self, cuts: Cuts) -> tuple[list[Segment], list[Segment]]:
        """The words that have become final, and those that may still change."""
        closed, growing = self._remaining(cuts.segments), self._remaining(cuts.open)
        pieces = await self._recognition.with_languages(closed + growing)
        closed, growing = self._due(pieces[: len(closed)], pieces[len(closed) :], cuts)
        pieces = closed + growing
        decodes = await asyncio.gather(*map(self._decode, pieces))
        self._decoded = dict(zip(pieces, decodes, strict=True))
        # With one language, where the cut will fall makes no difference to the words.
        firm_sample = self._tape.end_sample if self._one_language else cuts.settled_sample
        finals, partials = [], []
        for index, (piece, words) in enumerate(zip(pieces, decodes, strict=True)):
            end, count = piece.start_sample, 0
            if index < len(closed):
                end, count = piece.end_sample, len(words)
            elif index == len(closed):
                end, count = self._ripe(piece, words, firm_sample)
            if end > piece.start_sample:
                finals += await self._settle(replace(piece, end_sample=end), words, count)
            if words[count:]:
                partials.append(self._recognition.finished(piece, words[count:]))
        self._draft = [w for words in decodes for w in words if w.end_sample > self.settled_sample]
        waiting = min([cuts.settled_sample, *(segment.start_sample for segment in cuts.open)])
        self.settled_sample = max(self.settled_sample, waiting)
        return finals, partials

    def _due(
        self, closed: list[Segment], growing: list[Segment], cuts: Cuts
    ) -> tuple[list[Segment], list[Segment]]:
        """A recogniser without partials hears a piece once: at its end, or when it has got long."""
        heard = list(takewhile(lambda own: Can.PARTIALS in self._can(own), growing))
        if heard or not growing or cuts.settled_sample - growing[0].start_sample < LONGEST_UNHEARD:
            return closed, heard
        end = self._quietest(min(cuts.settled_sample, growing[0].end_sample), LONGEST_UNHEARD // 3)
        first = replace(growing[0], end_sample=end)
        return closed + [first] * (first.length > 0), []

    def _can(self, piece: Segment) -> Can:
        return self._engine.can(str(piece.language))

    def _quietest(self, end: int, length: int) -> int:
        earliest = (end - length) // FRAME * FRAME
        harm = cut_harm(self._tape.block(earliest, end // FRAME * FRAME))
        return earliest + int(harm.argmin()) * FRAME

    def _remaining(self, segments: Sequence[Segment]) -> list[Segment]:
        rests = (
            replace(s, start_sample=max(s.start_sample, self.settled_sample)) for s in segments
        )
        return [rest for rest in rests if guards.has_speech(rest, self._tape)]

    def _heard_with(self, piece: Segment, words: Sequence[Word] = ()) -> Context:
        """The context in its language, and then the piece."""
        context = self._contexts.get(piece.language, Context())
        apart = piece.start_sample > context.end_sample
        can = self._can(piece)
        misleading = apart and (Can.WINDOWS not in can or certainty(context.words) < SOUND_CONTEXT)
        if Can.PARTIALS not in can:
            start = max(piece.start_sample, piece.end_sample - WINDOW)
            return Context().then(Block(start, self._tape.samples(start, piece.end_sample)), words)
        if misleading or piece.length > WINDOW - 2 * LONGEST:
            context = Context()
        earliest = max(context.end_sample, piece.end_sample - WINDOW)
        start = max(piece.start_sample - LEAD * (apart or not context.blocks), earliest)
        return context.then(Block(start, self._tape.samples(start, piece.end_sample)), words)

    async def _decode(self, piece: Segment) -> list[Word]:
        if piece in self._decoded:  # it has not grown; only the segmenter is in doubt
            return self._decoded[piece]
        heard, tape = self._heard_with(piece), Tape()
        window = Window(language := str(piece.language))
        for block in heard.blocks:
            tape.append(block)
            window.add(0, newest := Span(block.start_sample, block.end_sample))
        # Less speech than this after a final word may be that word's end, or the next turn's start.
        following = newest.start_sample < piece.start_sample - LEAD
        least = guards.LEAST_MISSED if following else guards.LEAST_CLEAR
        request = replace(
            self._recognition.request(window.samples(tape.samples), language),
            brief=True,
            settled=heard.words,
            draft=[w for w in self._draft if w.language == language and w.overlap(piece) > 0],
            goes_on=guards.clear_frames(piece, self._tape) >= least,
        )
        ((_, found),) = [own async for own in self._recognition.results([request])]
        # Only Whisper can be given the final words. The others write them again.
        again = heard.words and Can.WINDOWS not in self._can(piece)
        start, final_end = piece.start_sample, heard.words[-1].end_sample if again else 0
        words = [
            replace(w, start_sample=max(w.start_sample, start), end_sample=max(w.end_sample, start))
            for _, w in window.unpack(found)
            if w.middle >= final_end
        ]
        newest = replace(piece, start_sample=newest.start_sample, end_sample=newest.end_sample)
        return self._recognition.believed(newest, words)

    def _ripe(self, piece: Segment, words: Sequence[Word], firm_sample: int) -> tuple[int, int]:
        """Up to where a growing piece can be made final, and how many words that takes."""
        now, count = self._tape.end_sample, 0
        earlier = [plain(word.text) for word in self._draft if word.language == piece.language]
        matches = SequenceMatcher(None, earlier, [plain(word.text) for word in words], False)
        agreed = {b + n for _, b, size in matches.get_matching_blocks() for n in range(size)}
        for word in words:
            wait = SURE_WAIT if word.probability > SURE else AGREED_WAIT
            wait = LAST_WAIT if word is words[-1] else wait
            wait = wait if count in agreed else LONGEST_WAIT
            if word.end_sample > min(now - wait, firm_sample):
                break
            count += 1
        if count and (end := words[count - 1].end_sample) > piece.start_sample:
            return end, count
        empty_to = min([firm_sample, now - SURE_WAIT, *(w.start_sample for w in words[:1])])
        if empty_to - piece.start_sample < STUCK:
            return piece.start_sample, 0
        return self._quietest(empty_to, STUCK // 2), 0

    async def _settle(self, piece: Segment, words: list[Word], count: int) -> list[Segment]:
        """Makes the first `count` words final, with any that were missed between them."""
        found = [words[:count]]
        context = self._contexts.get(piece.language, Context())
        # What follows a final word may be only that word's own end, and not missed speech.
        before = context.words[-1:] if context.end_sample == piece.start_sample else ()
        if guards.missed_speech(piece, found[0] or before, self._tape):
            await self._recognition.recover([piece], found)
        (final,) = found
        self._recognition.spellings.learn(final)
        intact = all(word.probability for word in final) and (final or before)
        context = self._heard_with(piece, final).shortened() if intact else Context()
        self._contexts[piece.language], self.settled_sample = context, piece.end_sample
        return [self._recognition.finished(piece, final, before, words[count:])] if final else []
