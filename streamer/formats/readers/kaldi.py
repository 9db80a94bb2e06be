"""Kaldi's data folders: `text`, `segments`, `wav.scp`, `utt2spk` and `utt2lang`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from switchscribe.core.segments import Span
from switchscribe.formats.readers.source import Row, Source, language_in, spoken

Index = dict[str, tuple[int, str]]  # by id: the line, and the rest of it


def is_kaldi(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("text", "segments"))


def read_kaldi(folder: Path) -> Iterator[Row]:
    """Without `segments`, each utterance is a recording."""
    names = "text", "segments", "wav.scp", "utt2spk", "utt2lang"
    sources = {name: Source(folder / name) for name in names if (folder / name).is_file()}
    texts, cuts, audio, speakers, languages = (
        read_index(sources[name]) if name in sources else {} for name in names
    )
    for one, other, holder in ((texts, cuts, "text"), (cuts, texts, "segments")):
        if other and (lone := next((id for id in one if id not in other), None)):
            lacking = "segments" if holder == "text" else "text"
            raise sources[holder].fault(one[lone][0], f"{lone} is not in {lacking}")
    for id in cuts or texts:
        recording, span, language = id, Span(0, 0), None
        if id in cuts:
            with sources["segments"].at(cuts[id][0]):
                if len(fields := cuts[id][1].split()) < 3:
                    raise ValueError("expected an utterance, a recording, a start and an end")
                recording, span = fields[0], sources["segments"].span(*fields[1:3])
        if id in languages:
            with sources["utt2lang"].at(languages[id][0]):
                language = language_in(languages[id][1])
        text, speaker, place = (
            index.get(key, (0, ""))[1]
            for index, key in ((texts, id), (speakers, id), (audio, recording))
        )
        utterance = replace(spoken(span, text, language, speaker or None), id=id)
        yield Row(utterance, recording, "timed" if cuts else "untimed", place or None)


def read_texts(source: Source) -> Iterator[Row]:
    """A `text` by itself."""
    for id, (_, text) in read_index(source).items():
        yield Row(replace(spoken(Span(0, 0), text), id=id), id, "untimed")


def read_index(source: Source) -> Index:
    index: Index = {}
    for number, line in source.lines():
        id, *rest = line.split(maxsplit=1)
        if id in index:
            raise source.fault(number, f"{id} is on line {index[id][0]} already")
        index[id] = number, "".join(rest).strip()
    return index
