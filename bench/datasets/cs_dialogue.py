"""CS-Dialogue: by utterance, or its dialogues at full length."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from switchscribe.annotation import Annotation
from switchscribe.bench.datasets.archives import files_under
from switchscribe.bench.datasets.building import from_hub, mix_into
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.core.errors import InputError, UsageError
from switchscribe.devices.opening import read_samples
from switchscribe.formats.readers import read_annotations
from switchscribe.formats.readers.kaldi import Index, read_index
from switchscribe.formats.readers.source import Source
from switchscribe.formats.readers.tables import column_key
from switchscribe.models.cache import cache_path

REPOSITORY = "BAAI/CS-Dialogue"
SPLITS = "train", "dev", "test"
LANGUAGES = "en", "zh"
SPEAKER = re.compile(r"U(\d+)")
PHASES = {"<CN>": "Mandarin", "<EN>": "English", "<MIX>": "mixed"}
TERMS = "CS-Dialogue is CC BY-NC-SA 4.0: not for commercial use, and its audio not to be passed on."


def is_cs_dialogue(folder: Path) -> bool:
    return any((home / "index/short_wav").is_dir() for home in (folder, folder / "data"))


def read_cs_dialogue(folder: Path | None, split: str, full_length: bool) -> Dataset:
    if split not in SPLITS:
        raise UsageError(f"unknown split '{split}'; choose from {', '.join(SPLITS)}")
    part = "long_wav" if full_length else "short_wav"
    folder = folder or from_hub(REPOSITORY, ["data/index/*", f"data/{part}/*"])
    home = folder / "data" if (folder / "data/index").is_dir() else folder
    index = home / "index/short_wav" / split
    for needed in (index / "text", home / part):
        if not needed.exists():
            raise InputError(f"CS-Dialogue should have {needed}, which is missing")
    texts, facts = read_index(Source(index / "text")), _facts(home)
    notes = [TERMS] + [
        "There are no topics: Information_Index.txt, or its columns, were not found."
    ] * (not facts)
    if full_length:
        recordings = _dialogues(home / part, texts, facts, split)
        notes.append("Each dialogue is the mix of its two speakers' tracks.")
    else:
        recordings = _utterances(home / part, index, texts, facts)
    name = f"CS-Dialogue {split}, {'at full length' if full_length else 'by utterance'}"
    return Dataset(name, recordings, notes, clips=not full_length, preset="cs-dialogue")


def _facts(home: Path) -> dict[str, dict[str, str]]:
    """By utterance: its topic and phase."""
    for path in home.glob("index/**/Information_Index.txt"):
        header, *rows = [line.split("\t") for _, line in Source(path).lines()] or [[]]
        keys = list(map(column_key, header))
        if "wave id" in keys and "topic" in keys:
            named = (dict(zip(keys, map(str.strip, row), strict=False)) for row in rows)
            return {
                PurePosixPath(row["wave id"].replace("\\", "/")).stem: {"topic": row["topic"]}
                | ({"phase": PHASES[row["tag"]]} if row.get("tag") in PHASES else {})
                for row in named
                if "wave id" in row and "topic" in row
            }
    return {}


def _utterances(
    folder: Path, index: Path, texts: Index, facts: dict[str, dict[str, str]]
) -> list[Recording]:
    places = read_index(Source(index / "wav.scp")) if (index / "wav.scp").exists() else {}
    names = {id: PurePosixPath(places[id][1]).name if id in places else f"{id}.wav" for id in texts}
    stems = {PurePosixPath(name).stem for name in names.values()}
    files = files_under(folder, {"wav"}, stems.__contains__, f"cs-dialogue-{index.name}")
    if lacking := [name for name in names.values() if name not in files]:
        raise InputError(
            f"{folder} lacks {len(lacking)} of {len(names)} recordings, such as {lacking[0]}"
        )

    def said(id: str, text: str) -> Annotation:
        return Annotation.of_text(text, None, found[0] if (found := SPEAKER.search(id)) else None)

    return [
        Recording(id, files[names[id]], said(id, text), facts.get(id, {}), LANGUAGES)
        for id, (_, text) in texts.items()
    ]


def _dialogues(
    folder: Path, texts: Index, facts: dict[str, dict[str, str]], split: str
) -> list[Recording]:
    """Speakers 2k - 1 and 2k talked with each other."""
    speakers = {_speaker(id) for id in texts}
    if None in speakers:
        raise InputError(
            f"expected utterances named as ZH-CN_U0001_S0_4, not as {next(iter(texts))}"
        )
    files = files_under(
        folder,
        {"wav", "textgrid"},
        lambda stem: _speaker(stem) in speakers,
        f"cs-dialogue-long-{split}",
    )
    grids = {own.stem: own for own in files.values() if own.suffix.lower() == ".textgrid"}
    pairs = defaultdict(list)
    for track in sorted(own for own in files.values() if own.suffix.lower() == ".wav"):
        if track.stem not in grids:
            raise InputError(f"{folder} has no TextGrid for {track.name}")
        pairs[(int(_speaker(track.stem) or 0) + 1) // 2, SPEAKER.sub("", track.stem)].append(track)
    if lacking := speakers - {_speaker(name) for name in files if name.lower().endswith(".wav")}:
        raise InputError(
            f"{folder} has no track for {len(lacking)} speakers, "
            f"such as U{min(map(str, lacking)):0>4}"
        )
    if lone := [tracks[0] for tracks in pairs.values() if len(tracks) != 2]:
        raise InputError(
            f"found no partner for {lone[0].name}; "
            "speakers 2k - 1 and 2k should have one track each"
        )
    topics = defaultdict(set)
    for id, known in facts.items():
        topics[_speaker(id)].add(known["topic"])
    return [_dialogue(tracks, grids, topics[_speaker(tracks[0].stem)]) for tracks in pairs.values()]


def _dialogue(tracks: Sequence[Path], grids: dict[str, Path], topics: set[str]) -> Recording:
    if not (mixed := cache_path(tracks, "dialogue.flac")).exists():
        mix_into(mixed, [(0, read_samples(track)) for track in tracks])
    said = [
        replace(own, speaker=track.stem)
        for track in tracks
        for own in read_annotations(grids[track.stem]).of(track.stem).utterances
    ]
    name = "+".join(track.stem for track in tracks)
    reference = Annotation(name, tuple(sorted(said, key=lambda own: own.start_sample)))
    return Recording(
        name, mixed, reference, {"topic": ", ".join(sorted(topics))} if topics else {}, LANGUAGES
    )


def _speaker(name: str) -> int | None:
    return int(found[1]) if (found := SPEAKER.search(name)) else None
