"""How recordings are to be transcribed, checked before any model is loaded."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

from switchscribe.annotation import Annotations
from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.decoding import FULL, Decoding
from switchscribe.devices.profiles import Profile
from switchscribe.formats.readers import read_annotations
from switchscribe.models.catalogue import Models
from switchscribe.models.engine import Engine
from switchscribe.pipeline import check_languages
from switchscribe.segmenters.lookup import Choice, name_of, segmenter_of
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.speakers.labelling import Labelling


@dataclass(frozen=True)
class Settings:
    languages: Languages = field(default_factory=Languages)
    segmenter: Choice | None = None  # `oracle` if there are segments, and `language` if not
    segments: Path | None = None
    labelling: Labelling = field(default_factory=lambda: Labelling("off"))
    decoding: Decoding = FULL
    profile: Profile | None = None
    audio_track: int | None = None  # counted from 1
    together: Literal["tracks", "fuse"] | None = None  # what several recordings of a meeting are

    def __post_init__(self) -> None:
        segmenter_of(self._choice)
        oracle = (name := name_of(self._choice)).lower() == "oracle"
        if oracle and not self.segments:
            raise UsageError("the oracle segmenter needs a reference; give it with --segments FILE")
        if self.segments and not oracle:
            raise UsageError(f"--segments is for the oracle segmenter, not for {name}")
        if self.together and self.audio_track:
            raise UsageError(f"--audio-track takes one track, and --{self.together} takes all")
        if self.together == "fuse" and self.profile:
            raise UsageError("--profile is one device's, and --fuse takes several; leave it out")

    def segmenter_for(self, recording: str, only_recording: bool = True) -> Segmenter:
        if not self.segments:
            return segmenter_of(self._choice)
        return segmenter_of(self._choice, self._annotations.of(recording, only_recording).cuts)

    @cached_property
    def _annotations(self) -> Annotations:
        return read_annotations(cast(Path, self.segments))

    def prepare(self, engine: Engine) -> None:
        """Load and check all that will be needed, so that a fault shows before the work starts."""
        check_languages(self.languages, engine)
        self.decoding.check(engine, self.languages.codes)
        if not self.segments and len(self.languages.codes or engine.recogniser.languages) > 1:
            engine.identified_languages(self.languages.codes)
        segmenter_of(self._choice).prepare(engine)
        if self.together != "tracks":
            self.labelling.beside(self.profile.layouts[0] if self.profile else None).start(engine)
        if self.languages.translate:
            engine.translator(self.languages.translate)
        if engine.chat:
            engine.chat.check()

    def engine(self, model: Models | None, **options: Any) -> Engine:
        self.prepare(engine := Engine(model, self.languages.codes, **options))
        return engine

    @property
    def _choice(self) -> Choice:
        return self.segmenter or ("oracle" if self.segments else "language")


def together_of(tracks: bool, fuse: bool) -> Literal["tracks", "fuse"] | None:
    if tracks and fuse:
        raise UsageError("--tracks is for a recording of each speaker, and --fuse of each device")
    return "tracks" if tracks else "fuse" if fuse else None
