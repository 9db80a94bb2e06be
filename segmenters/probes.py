"""Which language each moment of a live stream sounds like, from short looks at its newest audio.

In one long window, the language that has just ended would colour the one that has just begun. So
each probe is heard alone: short ones are sharp in time, and longer ones are surer.
"""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import FRAME, Floats, to_frames
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import CELL, Identified, Slices
from switchscribe.models.vad import SPEECH_ON
from switchscribe.segmenters.discovery import is_new_language

SHORT, LONG = to_frames(1.2), to_frames(2.4)
OVERLAP = 1 / 3  # the least, between probes of one length
LEAST_SPEECH = to_frames(0.1)
ENGLISH_HANDICAP = 2.5  # in log-probability: Whisper takes any short clip for English at first
MOST_LEAD = 4.0  # so that no single probe decides
SURE_LEAD = 2.0
TAPER = 15  # frames; a probe says less about its edges

STRANGE = 0.5  # a probe that leaves less than this to the known languages raises a doubt
SHORTEST_HEARING, LONGEST_HEARING = to_frames(2), to_frames(8)


class Probes:
    """Languages are columns of what the engine's `identify` gives."""

    def __init__(self, tape: Tape, engine: Engine, names: Sequence[str], known: list[int]) -> None:
        """Languages that are found are added to `known`."""
        self._tape, self._engine, self.known = tape, engine, known
        self._handicap = np.array([ENGLISH_HANDICAP * (name == "en") for name in names])
        self._heard: list[tuple[int, int, Identified]] = []  # with the start and end of each
        self._end = 0
        self._guess = 0  # for as long as no language is known
        self.doubt_from: int | None = None  # since when it has sounded like none that is known

    @property
    def languages(self) -> list[int]:
        return self.known or [self._guess]

    async def advance(self) -> None:
        """Probes what is new on the tape."""
        before, self._end = self._end, self._tape.end_sample // FRAME
        heard = await self._probe(SHORT, before)
        # A long probe can add nothing while the short ones stay sure of one language.
        leaders = {self._sure_of(found) for *_, found in (*self._heard[-1:], *heard)}
        if None in leaders or len(leaders) > 1:
            heard = sorted(heard + await self._probe(LONG, before), key=lambda p: (p[1], -p[0]))
        self._heard += heard
        for start, end, found in heard[-1:]:
            await self._discover(start, end, found.probabilities[0])

    async def _probe(self, length: int, before: int) -> list[tuple[int, int, Identified]]:
        spans = [
            (max(end - length, 0), end)
            for end in reversed(range(self._end, before, -int(length * (1 - OVERLAP))))
            if self._speech(max(end - length, before - SHORT // 4), end) >= LEAST_SPEECH
        ]
        return [(*span, own) for span, own in zip(spans, await self._identify(spans), strict=True)]

    def _sure_of(self, found: Identified) -> int | None:
        logs = self._logs(found)
        sure = (logs > logs.max() - SURE_LEAD).sum() == 1
        known = found.probabilities[0, self.known].sum() > STRANGE
        return int(logs.argmax()) if sure and known else None

    def _logs(self, found: Identified) -> Floats:
        logs: Floats = (np.log(found.probabilities[0] + 1e-9) - self._handicap)[self.languages]
        return logs

    def since(self, start: int) -> tuple[Floats, Floats]:
        """The scores (frames, languages) and the encoder's features (frames, width).

        No later call may ask for an earlier `start`. Frames that no probe heard have zeros.
        """
        self._heard = [probe for probe in self._heard if probe[1] > start]
        width = max((found.features.shape[1] for *_, found in self._heard), default=0)
        scores, features, tapers, counts = (
            np.zeros((self._end - start, columns), np.float32)
            for columns in (len(self.languages), width, 1, 1)
        )
        for first, last, found in self._heard:
            place, own = (
                slice(max(first - start, 0), last - start),
                slice(max(start - first, 0), None),
            )
            logs = self._logs(found)
            taper = np.hanning(last - first + 2 * TAPER)[TAPER:-TAPER, None][own]
            scores[place] += taper * np.maximum(logs - logs.max(), -MOST_LEAD)
            features[place] += found.features.repeat(CELL // FRAME, 0)[: last - first][own]
            tapers[place] += taper
            counts[place] += 1
        scores /= tapers + 1e-6
        features /= counts + 1e-6
        return scores, features

    async def _discover(self, start: int, end: int, beliefs: Floats) -> None:
        """Speech that is in doubt is heard again as a whole, as it grows."""
        if beliefs[self.known].sum() > STRANGE:
            self.doubt_from = None
            return
        self._guess = int(beliefs.argmax())
        start = max(start if self.doubt_from is None else self.doubt_from, end - LONGEST_HEARING)
        self.doubt_from = start
        if self._speech(start, end) >= SHORTEST_HEARING:
            beliefs = (await self._identify([(start, end)], rough=False))[0].probabilities[0]
            self._guess = int(beliefs.argmax())
            if is_new_language(beliefs, self.known, (end - start) * FRAME):
                self.known.append(self._guess)
                self.doubt_from = None

    async def _identify(
        self, spans: Sequence[tuple[int, int]], rough: bool = True
    ) -> list[Identified]:
        clips = [self._tape.samples(start * FRAME, end * FRAME) for start, end in spans]
        return await self._engine.identify([Slices.whole(clip, rough) for clip in clips])

    def _speech(self, start: int, end: int) -> int:
        return int((self._tape.speech(start * FRAME, end * FRAME) > SPEECH_ON).sum())
