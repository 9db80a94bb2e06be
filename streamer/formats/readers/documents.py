"""JSON: SegLST, Label Studio's tasks, and transcripts with `segments`, as ours and Whisper's."""

from collections.abc import Iterator
from dataclasses import replace

from switchscribe.formats.readers.columns import read_columns
from switchscribe.formats.readers.label_studio import is_tasks, read_label_studio
from switchscribe.formats.readers.source import Fields, Row, Source


def read_document(source: Source) -> Iterator[Row]:
    document = source.json()
    if isinstance(document, Fields) and "segments" in document:
        yield from read_columns(
            source, source.objects(document["segments"]), document.get("language")
        )
        for row in read_columns(source, source.objects(document.get("turns", []))):
            yield replace(row, kind="turn")
        return
    listed = source.objects([document] if isinstance(document, Fields) else document)
    if is_tasks(listed):
        yield from read_label_studio(source, listed)
    elif listed and "annotation_id" in listed[0]:
        raise source.fault(1, "Label Studio's JSON-MIN parts text from its times; export JSON")
    else:
        yield from read_columns(source, listed)
