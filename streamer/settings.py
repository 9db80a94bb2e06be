"""How recordings are to be transcribed, checked before any model is loaded."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath

from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.formats.seglst import read_seglst
from switchscribe.models.engine import Engine
from switchscribe.pipeline import check_languages
from switchscribe.segmenters.fixed import fixed_segmenter
from switchscribe.segmenters.language import language_segmenter
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.segmenters.protocol import Segmenter

SEGMENTERS = ("language", "fixed", "oracle")


@dataclass(frozen=True)
class Settings:
    languages: Languages = field(default_factory=Languages)
    segmenter: str | None = None  # `oracle` if there are segments, and `language` if not
    segments: Path | None = None
    speakers: str = "off"

    def __post_init__(self) -> None:
        if self.segmenter not in (None, *SEGMENTERS):
            raise UsageError(
                f"unknown segmenter '{self.segmenter}'; choose from {', '.join(SEGMENTERS)}"
            )
        if self.segmenter == "oracle" and not self.segments:
            raise UsageError("the oracle segmenter needs a reference; give it with --segments FILE")
        if self.segments and self.segmenter not in (None, "oracle"):
            raise UsageError(f"--segments is for the oracle segmenter, not for {self.segmenter}")
        if self.speakers != "off":
            raise UsageError("this version has no speaker labels; --speakers can only be off")

    def segmenter_for(self, recording: str, only_recording: bool = True) -> Segmenter:
        if self.segments:
            entries = read_seglst(self.segments, PurePath(recording).stem, only_recording)
            return OracleSegmenter(entry.segment for entry in entries)
        return fixed_segmenter if self.segmenter == "fixed" else language_segmenter

    def prepare(self, engine: Engine) -> None:
        """Load and check all that will be needed, so that a fault shows before the work starts."""
        check_languages(self.languages, engine)
        if not self.segments and len(self.languages.codes or engine.recogniser.languages) > 1:
            engine.identified_languages(self.languages.codes)
