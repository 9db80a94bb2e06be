"""Makes each system's hypotheses. Hearing, cutting and recognising are cached apart, so that
systems share whatever they have in common."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from switchscribe.annotation import Annotation
from switchscribe.api import run_blocking
from switchscribe.bench import latency
from switchscribe.bench.ablation import provenance
from switchscribe.bench.ablation.cache import Cache, Stored, Work
from switchscribe.bench.ablation.systems import System
from switchscribe.bench.datasets.dataset import Recording
from switchscribe.core.audio import Block
from switchscribe.core.errors import ModelError, UsageError, say_once
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment
from switchscribe.devices.opening import open_audio
from switchscribe.files import read_blocks, transcribe_file
from switchscribe.formats.native import read_json, read_turn, turn_fields, write_json
from switchscribe.hearing import hear
from switchscribe.models.catalogue import REMOTE, Routing, model_name
from switchscribe.models.engine import Engine
from switchscribe.models.hub import model_folder
from switchscribe.segmenters.lookup import segmenter_of
from switchscribe.segmenters.oracle import OracleSegmenter
from switchscribe.segmenters.protocol import LONGEST_S
from switchscribe.settings import Settings
from switchscribe.speakers.labelling import Labelling
from switchscribe.speakers.record import with_speakers
from switchscribe.transcript import Transcript

RECOGNITION = (
    "",
    ".core",
    ".devices",
    ".devices.arrays",
    ".models",
    ".models.backends",
    ".models.whisper",
)
ALL_CODE = *RECOGNITION, ".segmenters", ".speakers"


@dataclass(frozen=True)
class Result:
    hypothesis: Annotation
    cuts: Sequence[Segment]
    transcript: Transcript | None = None
    seconds: float | None = None  # without loading models
    arrivals: Sequence[latency.Arrival] = ()  # of a live run


class Found(NamedTuple):
    """By places in the runner's lists, which mean the same in another process."""

    system: int
    recording: int
    result: Result


class Verdict(NamedTuple):
    """What shows once a model is loaded."""

    setup: str
    lacking: list[str]
    refusals: list[str]  # why, for each system that cannot run


class Runner:
    """For the systems of one model. `ready` has ready-made cuts by their name and recording."""

    def __init__(
        self,
        systems: Sequence[System],
        recordings: Sequence[Recording],
        ready: Mapping[str, Mapping[str, Sequence[Segment]]],
        labelling: Labelling,
        running: Mapping[str, Any],
        store: Cache,
    ) -> None:
        self._recordings, self._labelling = recordings, labelling
        self._ready, self._running, self._cache = ready, running, store
        spoken = sorted({code for own in recordings for code in own.languages})
        # A system that is to find the languages itself may find any.
        told = all(own.given for own in systems) and all(own.languages for own in recordings)
        routing = Routing.parse(systems[0].model)
        needed = spoken if told or not routing.rest else ()
        self._engine = engine = Engine(systems[0].model, needed, **running)
        self._lacking = [code for code in spoken if code not in engine.recogniser.languages]
        refusals = {own: why for own in systems if (why := self._refusal(own, spoken))}
        self._systems = {own: number for number, own in enumerate(systems) if own not in refusals}
        cutting = [own for own in self._systems if own.kind == "segmenter"]
        for codes in filter(None, {self._known(own.languages) for own in recordings}):
            Settings(Languages(codes), labelling=labelling).prepare(engine)
        for system in cutting:
            segmenter_of(system.source).prepare(engine)  # type: ignore[arg-type]
        speakers = labelling.start(engine)
        self.verdict = Verdict(
            setup := engine.recogniser.setup, self._lacking, [*refusals.values()]
        )
        machine = [provenance.hardware(), provenance.versions(provenance.RECOGNISING), setup]
        local = (own for own in routing.within(needed).models if not REMOTE.fullmatch(own))
        weights = [provenance.weights_of(model_folder(own)) for own in local]
        self._model = [machine, weights, engine.recogniser.name]
        self._voices = [
            machine,
            provenance.code_of(*ALL_CODE),
            labelling.mode if speakers.followed else "off",
            engine.embedder.fingerprint if speakers.cast else None,
        ]
        self._digest = cache(lambda path: provenance.digest_of([path]))
        self._plug_in = cache(provenance.plug_in_of)
        self._blocks: dict[Path, list[Block]] = {}

    def _known(self, languages: Sequence[str]) -> tuple[str, ...]:
        return tuple(code for code in languages if code not in self._lacking)

    def _refusal(self, system: System, spoken: Sequence[str]) -> str | None:
        """A model that lacks a language can still be given the others' own segments."""
        if self._lacking and not (system.kind == "oracle" and system.given):
            return f"{system.model} lacks {', '.join(self._lacking)}"
        try:
            system.decoding.check(self._engine, self._known(spoken))
        except UsageError as error:
            return str(error).partition(";")[0]
        return None

    def results(self, numbers: Iterable[int]) -> Iterator[Found]:
        """For these of the recordings."""
        for places in self._groups(numbers):
            group = [self._recordings[own] for own in places]
            heard = run_blocking(self._cache.results([self._hearing(own) for own in group]))
            for system, number in self._systems.items():
                work = (
                    self._live(system, group) if system.live else self._file(system, group, heard)
                )
                yield from map(partial(Found, number), places, run_blocking(work))
            self._blocks.clear()

    def _groups(self, numbers: Iterable[int]) -> Iterator[list[int]]:
        """Short recordings run together, so that batches fill."""
        group, windows = [], 0.0
        for number in numbers:
            group.append(number)
            windows += (own := max(self._recordings[number].duration / LONGEST_S, 1))
            if windows >= self._engine.recogniser.batch_size or own > 2:
                yield group
                group, windows = [], 0
        if group:
            yield group

    async def _file(
        self, system: System, group: Sequence[Recording], heard: Sequence[Stored]
    ) -> list[Result]:
        if system.kind == "released":
            group = [own.released[str(system.source)] for own in group]
        if system.kind == "segmenter":
            works = [self._cutting(system, own) for own in group]
            cut = await self._cache.results(works, partial(self._hold, group))
        else:
            held = (
                self._ready[system.cuts][own.name] if system.kind == "ready" else own.reference.cuts
                for own in group
            )
            # The languages of released automatic cuts are the reference's, not the cutter's.
            told = system.given and system.kind != "released"
            cut = [
                {
                    "cuts": _stored([s if told else replace(s, language=None) for s in own]),
                    "seconds": 0,
                }
                for own in held
            ]
        cuts = [[Segment(*fields) for fields in own["cuts"]] for own in cut]
        cuts = [[s for s in own if s.language not in self._lacking] for own in cuts]
        decoded = await self._cache.results(list(map(partial(self._decoding, system), group, cuts)))
        results = []
        for recording, segments, *stages in zip(group, cuts, heard, cut, decoded, strict=True):
            transcript = read_json(stages[2]["transcript"].encode(), recording.name)
            if transcript.damage:
                say_once(f"{recording.audio} is {transcript.damage}")
            if stages[0]["turns"] and system.kind != "released":
                transcript = with_speakers(transcript, list(map(read_turn, stages[0]["turns"])))
            seconds = sum(own["seconds"] for own in stages)
            results.append(Result(Annotation.of(transcript), segments, transcript, seconds))
        return results

    def _hearing(self, recording: Recording) -> Work:
        key = [self._digest(recording.audio), self._voices]
        return Work(key, recording.duration, partial(self._hear, recording))

    async def _hear(self, recording: Recording) -> Stored:
        speakers = await asyncio.to_thread(self._labelling.start, self._engine)
        with open_audio(recording.audio) as file:
            blocks = hear(read_blocks(file.blocks()), self._engine, lambda gap: None)
            diariser = speakers.diariser(self._engine)
            self._blocks[recording.audio] = [
                own async for own in (diariser.listen(blocks) if diariser else blocks)
            ]
        return {"turns": list(map(turn_fields, speakers.cast.turns if speakers.cast else ()))}

    async def _hold(self, group: Sequence[Recording]) -> None:
        await asyncio.gather(*(self._hear(own) for own in group if own.audio not in self._blocks))

    def _cutting(self, system: System, recording: Recording) -> Work:
        async def blocks() -> AsyncIterator[Block]:
            for block in self._blocks[recording.audio]:
                yield block

        async def cut() -> Stored:
            segmenter = segmenter_of(system.source)  # type: ignore[arg-type]
            found = segmenter(blocks(), self._engine, recording.languages * system.given)
            return {"cuts": _stored([own async for cuts in found for own in cuts.segments])}

        return Work(self._cuts_key(system, recording), recording.duration, cut)

    def _cuts_key(self, system: System, recording: Recording) -> object:
        if not isinstance(system.source, str):
            return None
        languages = recording.languages * system.given or self._engine.recogniser.languages
        return [
            self._hearing(recording).key,
            system.source,
            self._plug_in(system.source),
            languages,
            system.given,
            self._listener(languages),
        ]

    def _listener(self, languages: Sequence[str]) -> str | None:
        """The language model, if there is a choice of languages."""
        name = model_name(self._running["language_model"])
        return None if len(languages) == 1 else provenance.weights_of(model_folder(name))

    def _decoding(self, system: System, recording: Recording, cuts: Sequence[Segment]) -> Work:
        languages = Languages(self._known(recording.languages) * system.given)

        async def decode() -> Stored:
            with open_audio(recording.audio) as file:
                parts = OracleSegmenter(cuts), languages, Labelling("off"), system.decoding
                transcript = await transcribe_file(file, self._engine, *parts)
            if transcript.missing:
                raise ModelError(
                    f"in {recording.audio}, {transcript.missing}; run it again to resume"
                )
            return {"transcript": write_json(transcript)}

        open_choice = (
            None
            if all(own.language for own in cuts)
            else [
                languages.codes,
                None if system.decoding.plain else self._listener(languages.codes),
            ]
        )
        key = [
            self._digest(recording.audio),
            self._model,
            provenance.code_of(*RECOGNITION),
            _stored(cuts),
            repr(system.decoding),
            open_choice,
        ]
        return Work(key, recording.duration, decode)

    async def _live(self, system: System, group: Sequence[Recording]) -> list[Result]:
        """One at a time, and through the command itself."""
        options = [
            "-m",
            system.model,
            "--segmenter",
            str(system.source),
            "--speakers",
            self._labelling.mode,
        ]
        for name, value in self._running.items():
            options += [f"--{name.replace('_', '-')}", str(value)] * bool(value)

        async def play(recording: Recording) -> Stored:
            given = ["-l", ",".join(recording.languages * system.given)]
            return {
                "arrivals": await asyncio.to_thread(
                    latency.replay, recording.audio, options + given
                )
            }

        results = []
        for own in group:
            key = [
                "live",
                self._cuts_key(system, own),
                self._model,
                provenance.code_of(".meetings"),
            ]
            (stored,) = await self._cache.results([Work(key, own.duration, partial(play, own))])
            transcript = latency.transcript_of(stored["arrivals"], own.name, system.model)
            results.append(
                Result(
                    Annotation.of(transcript),
                    transcript.by_turn(),
                    transcript,
                    None,
                    stored["arrivals"],
                )
            )
        return results


def _stored(cuts: Sequence[Segment]) -> list[list[Any]]:
    return [
        [s.start_sample, s.end_sample, s.language, s.speaker, s.suspected_language] for s in cuts
    ]
