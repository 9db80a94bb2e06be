"""The published data sets' layouts, as far as they are known, filled with the sample."""

import tarfile
from io import BytesIO

import numpy as np
import pytest
import soundfile

from support import TURNS, turn_audio
from switchscribe.core.audio import SAMPLE_RATE


def wav(samples):
    soundfile.write(file := BytesIO(), samples, SAMPLE_RATE, format="WAV")
    return file.getvalue()


def muscat(folder, sample, change=lambda row: row):
    parquet = pytest.importorskip("pyarrow.parquet")
    import pyarrow

    def row(method, start, end, text, language):
        path = f"{method}_owl_talk1_talk1_{start:.3f}_{end:.3f}.wav"
        audio = {
            "bytes": wav(sample[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]),
            "path": path,
        }
        return {
            "audio": audio,
            "text": text,
            "lid": language,
            "conv_lang": "en-de",
            "device": "owl",
            "segmentation": method,
        }

    manual = [
        row("manual", own["start_time"], own["end_time"], own["words"], own["language"])
        for own in TURNS[:3]
    ]
    automatic = row("shas", 0.0, TURNS[2]["end_time"], None, None)
    (folder / "data").mkdir(parents=True)
    for number, rows in enumerate([manual[:0:-1], [automatic, manual[0]]]):
        table = pyarrow.Table.from_pylist(list(map(change, rows)))
        parquet.write_table(table, folder / f"data/train-0000{number}-of-00002.parquet")
    return folder


def cs_dialogue(folder, sample):
    """Speakers 1 and 2 are the test split, and 3 the dev split."""
    said = {
        "ZH-CN_U0001_S0_0": (0, TURNS[0]["words"]),
        "ZH-CN_U0002_S0_0": (2, "<FIL/>当然 what would you like to know"),
        "ZH-CN_U0003_S0_0": (4, "other"),
    }
    index, short, long = folder / "data/index", {}, {}
    facts = ["Speaker ID\tGender\tTopic\tWAVE ID\tTAG\tSCRIPT"]
    for id, (turn, text) in said.items():
        split = index / "short_wav" / ("dev" if "U0003" in id else "test")
        split.mkdir(parents=True, exist_ok=True)
        for name, value in (("text", text), ("wav.scp", f"short_wav/WAVE/C0/{id}.wav")):
            with (split / name).open("a", encoding="utf-8") as file:
                file.write(f"{id} {value}\n")
        facts.append(f"1\tF\twork\t{id}.wav\t{'<MIX>' if turn else '<EN>'}\t{text}")
        short[f"short_wav/WAVE/C0/{id}.wav"] = wav(speech := turn_audio(sample, turn))
        start, end = 3 * turn, 3 * turn + len(speech) / SAMPLE_RATE
        long[f"../WAVE/{id[:-2]}.wav"] = wav(np.pad(speech, (start * SAMPLE_RATE, 0)))
        grid = f'"ooTextFile" "TextGrid" 0 {end} <exists> 1 "IntervalTier" "1" 0 {end} 2 '
        grid += f'0 {start} "<NON/>" {start} {end} "{text}"'
        long[f"TextGrid/{id[:-2]}.TextGrid"] = grid.encode("utf-16")
    (index / "total_information").mkdir()
    (index / "total_information/Information_Index.txt").write_text(
        "\n".join(facts), encoding="utf-8-sig"
    )
    for name, members in (("short_wav", short), ("long_wav", long)):
        with tarfile.open(fileobj=(packed := BytesIO()), mode="w:gz") as archive:
            for path, content in members.items():
                member = tarfile.TarInfo(path)
                member.size = len(content)
                archive.addfile(member, BytesIO(content))
        (parts := folder / "data" / name).mkdir()
        (parts / f"{name}.tar.gz00").write_bytes(packed.getvalue()[:9000])
        (parts / f"{name}.tar.gz01").write_bytes(packed.getvalue()[9000:])
    return folder
