import json
import subprocess
import sys

import pytest

from support import command
from switchscribe.formats import WRITERS, render, suffix
from transcripts import TALK, saved


def test_every_format_comes_from_saved_json_with_no_model(tmp_path):
    saved(tmp_path / "in/day", formats=("json", "seglst"))
    line = [
        sys.executable,
        "-P",
        "-X",
        "importtime",
        "-m",
        "switchscribe",
        "convert",
        tmp_path / "in",
    ]
    done = subprocess.run(
        [*line, "-f", ",".join(WRITERS), "-o", tmp_path / "out"], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not {row.split("|")[-1].strip() for row in done.stderr.splitlines()} & {
        "torch",
        "onnxruntime",
    }
    for format in WRITERS:
        expected = render(TALK, format)
        written = (tmp_path / "out/day" / f"talk{suffix(format)}").read_bytes()
        assert written == (expected if format == "docx" else expected.encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_an_editor_on_windows_saves_it(tmp_path, encoding):
    (tmp_path / "talk.json").write_text(render(TALK, "json"), encoding, newline="\r\n")
    assert command("convert", tmp_path, "--no-translation").stdout == render(
        TALK.without_translations(), "txt"
    )


def test_one_bad_file_is_named_and_stops_no_other_and_nothing_is_replaced(tmp_path):
    good = saved(tmp_path)
    (tmp_path / "list.json").write_text(render(TALK, "seglst"))
    (tmp_path / "cut.json").write_text(good.read_text()[:500])
    (tmp_path / "later.json").write_text(json.dumps({"version": 2}))
    (tmp_path / "talk.md").write_text("mine")
    done = command("convert", *sorted(tmp_path.glob("*.json")), "-f", "txt,md", "-o", tmp_path)
    assert (done.returncode, done.stderr.count("error: cannot read"), "upgrade" in done.stderr) == (
        1,
        3,
        True,
    )
    assert ((tmp_path / "talk.txt").exists(), (tmp_path / "talk.md").read_text()) == (True, "mine")
    assert "add -o DIR" in command("convert", good, "-f", "docx").stderr
    assert "replace an input" in command("convert", good, "-f", "json", "-o", tmp_path).stderr
