"""`switchscribe convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from switchscribe.cli import options


def convert(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", readable=False, help="What -f json wrote, or folders of those."
        ),
    ],
    formats: options.Formats = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    translation: options.Translation = True,
) -> None:
    """Write saved transcripts in other formats, with their edits. No model is loaded."""
    from switchscribe.cli.terminal import print_result, say
    from switchscribe.core.errors import SwitchscribeError
    from switchscribe.disk import write_atomically
    from switchscribe.editing.saved import SavedRecord
    from switchscribe.formats import parse_formats, render
    from switchscribe.jobs import plan

    names, failed = parse_formats(formats or "txt"), False
    for job in plan(files, names, output, overwrite, transcripts=True):
        try:
            record = SavedRecord(job.source)
            transcript = record.corrected()
            transcript = transcript if translation else transcript.without_translations()
            for name, path in job.outputs.items():
                if path is None:
                    print_result(str(render(transcript, name)))
                elif translation and record.keeps(path, name):
                    record.publish([name])
                else:
                    write_atomically(path, render(transcript, name), record.corrections.mode)
        except SwitchscribeError as error:
            failed = True
            say(f"error: {error}")
        if kept := [name for name in names if name not in job.outputs]:
            say(f"note: {job.source} has its {', '.join(kept)} already; --overwrite replaces that")
    if failed:
        raise Exit(1)
