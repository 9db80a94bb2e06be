"""Label Studio's export as JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from switchscribe.core.languages import language_labelled
from switchscribe.core.segments import Span
from switchscribe.formats.readers.source import Fields, Row, Source, language_in, spoken

UPLOAD_PREFIX = re.compile(r"^.*/upload/(\d+/)?[0-9a-f]{8}-")
NOT_SPEECH = {"noise", "music", "silence", "non-speech"}


def is_tasks(listed: Sequence[Fields]) -> bool:
    return bool(listed) and isinstance(listed[0].get("data"), dict)


def read_label_studio(source: Source, tasks: Sequence[Fields]) -> Iterator[Row]:
    """Predictions count only while nothing is annotated: they are what was to be corrected."""
    kind = "annotations" if any(task.get("annotations") for task in tasks) else "predictions"
    for task in tasks:
        try:
            if made := [own for own in task.get(kind) or () if not own.get("was_cancelled")]:
                yield from _task(source, task, max(reversed(made), key=_standing)["result"])
        except (LookupError, TypeError, AttributeError) as error:
            raise source.fault(task.line, "this task is not as Label Studio exports it") from error


def _standing(annotation: Fields) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")


def _task(source: Source, task: Fields, results: Sequence[Fields]) -> Iterator[Row]:
    data = task["data"]
    address = str(data.get("audio") or next(iter(data.values()), ""))
    audio = UPLOAD_PREFIX.sub("", unquote(address.split("?d=")[-1].split("?")[0]))
    regions: dict[Any, list[Fields]] = defaultdict(list)
    for number, result in enumerate(results):
        if "start" in result.get("value", ()):
            regions[result.get("id", number)].append(result)
    for region in regions.values():
        with source.at(region[0].line):
            span = source.span(region[0]["value"]["start"], region[0]["value"].get("end"))
            if (said := _said(region)) is not None:
                yield Row(spoken(span, *said), audio, audio=audio)
    if not regions and (said := _said(results)) and said[0]:
        yield Row(spoken(Span(0, 0), *said), audio, "untimed", audio)


def _said(results: Sequence[Fields]) -> tuple[str, str | None, str | None] | None:
    """The text, language and speaker; None for what is marked as no speech."""
    texts, language, speaker, silent = [], None, None, False
    for result in results:
        control, value = str(result.get("from_name", "")).lower(), result.get("value", {})
        for key in ("text", "labels", "choices"):
            for label in [own] if isinstance(own := value.get(key, ()), str) else map(str, own):
                if "speaker" in control:
                    speaker = label.strip()
                elif "lang" in control and label.lower() not in NOT_SPEECH:
                    language = language_in(label)
                elif key == "text":
                    texts += [] if re.search("translat|comment|note", control) else [label]
                elif code := language_labelled(label):
                    language = code
                elif label.lower() in NOT_SPEECH:
                    silent = True
                elif key == "labels" and label.lower() != "speech":
                    speaker = speaker or label.strip()
    return None if silent else (" ".join(texts), language, speaker)
