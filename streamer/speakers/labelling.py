"""What is asked of speaker labels, and how much of that the models at hand allow."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from switchscribe.core.errors import ModelError, UsageError, say_once
from switchscribe.core.speakers import speakers_mode
from switchscribe.devices.profiles import Layout
from switchscribe.disk import default_data
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.speakers.diariser import Diariser
from switchscribe.speakers.voiceprints import Voiceprint, Voiceprints

if TYPE_CHECKING:
    from switchscribe.speakers.cast import Cast


@dataclass(frozen=True)
class Speakers:
    """Those of one recording."""

    followed: bool = False
    cast: "Cast | None" = None  # without one, only changes of speaker are found

    def diariser(self, engine: VoiceEngine, origin: int = 0) -> Diariser | None:
        return Diariser(engine, self.cast, origin) if self.followed else None


@dataclass(frozen=True)
class Labelling:
    mode: str = "auto"  # or off, or a number
    data: Path | None = None  # the folder with the voiceprints
    needed: bool = False  # so that a model that cannot be had is an error
    directed: bool = False  # the audio tells where speech comes from
    known: tuple[Voiceprint, ...] | None = None  # instead of those in that folder

    @classmethod
    def asked(
        cls, mode: str | int, data: Path | None, speaker_model: object = None, rttm: bool = False
    ) -> "Labelling":
        mode = speakers_mode(mode)
        needed_by = "--speaker-model" if speaker_model else "the format rttm" if rttm else None
        if mode == "off" and needed_by:
            raise UsageError(f"{needed_by} is for speaker labels, and --speakers is off")
        return cls(mode, data, mode.isdigit() or needed_by is not None)

    def beside(self, layout: Layout | None) -> "Labelling":
        return replace(self, directed=layout is not None and layout.directed)

    def portable(self) -> "Labelling":
        """With the stored voices in it, so that it means the same on another machine."""
        if self.known is not None or self.mode == "off":
            return self
        return replace(self, known=tuple(Voiceprints(self.data or default_data()).read().values()))

    def start(self, engine: VoiceEngine) -> Speakers:
        """For a new recording. This blocks while it loads the models."""
        if self.mode == "off":
            return Speakers()
        try:
            _ = engine.activity_model
        except ModelError as error:
            self._do_without(f"{error}; check the network", "speakers are not labelled")
            return Speakers()
        from switchscribe.speakers.cast import Cast

        most = int(self.mode) if self.mode.isdigit() else None
        try:
            _ = engine.embedder
        except ModelError as error:
            if engine.speaker_model:
                raise
            if self.directed:
                say_once(f"speakers are told apart only by where they are: {error}")
                return Speakers(followed=True, cast=Cast(most, embeds=False))
            outcome = "speakers are not labelled, though turns end where they change"
            self._do_without(f"{error}; check the network, or give --speaker-model FILE", outcome)
            return Speakers(followed=True)
        return Speakers(followed=True, cast=Cast(most, self._voiceprints(engine)))

    def _do_without(self, reason: str, outcome: str) -> None:
        if self.needed:
            raise ModelError(f"cannot tell speakers apart: {reason}")
        say_once(f"{outcome}: {reason}")

    def _voiceprints(self, engine: VoiceEngine) -> list[Voiceprint]:
        stored = self.portable().known or ()
        kind = (engine.embedder.fingerprint, engine.embedder.width) if stored else None
        usable = [own for own in stored if (own.embedder_sha256, len(own.embedding)) == kind]
        if unusable := {own.name for own in stored} - {own.name for own in usable}:
            say_once(
                f"{', '.join(sorted(unusable))} cannot be named, having been added with another "
                "speaker model; run speakers add again with this one"
            )
        return usable
