"""How common a word is in a language, from wordfreq's lists.

Loading one of those takes a third of a second and 80 MB. So each is cached as a sorted table of
checksums, which is ready at once and takes 3 MB.
"""

import unicodedata
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from switchscribe.models.cache import building, cache_path

LISTS = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "bs": "sh", "sr": "sh", "yue": "zh"}
TABLE_LAYOUT = 1


def folded(word: str) -> str:
    """Without the differences that the lists' words have lost too."""
    word = unicodedata.normalize("NFKC", word).replace("İ", "i").casefold()
    return word.replace("ı", "i").replace("’", "'")


class Frequencies:
    """On the Zipf scale: 3 is once in a million words, and 6 once in a thousand."""

    def __init__(self, table: NDArray[np.uint32]) -> None:
        self._keys, self._hundredths = table
        self.rarest = float(self._hundredths.min()) / 100  # 1 in a large list, and 3 in a small

    def of(self, word: str) -> float:
        """Zero for one that is not listed."""
        key = np.uint32(crc32(folded(word).encode(errors="replace")))
        place = min(int(self._keys.searchsorted(key)), len(self._keys) - 1)
        return float(self._hundredths[place]) / 100 if self._keys[place] == key else 0.0


@cache
def frequencies(language: str) -> Frequencies | None:
    """Of a language that has a list."""
    name, package = LISTS.get(language, language), find_spec("wordfreq")
    assert package and package.origin
    files = (Path(package.origin).parent / "data").glob(f"*l*_{name}.msgpack.gz")
    if not (file := max(files, key=lambda own: own.stat().st_size, default=None)):
        return None
    path = cache_path([file], f"words-{TABLE_LAYOUT}.npy")
    with suppress(OSError, ValueError, EOFError):
        return Frequencies(np.load(path))
    table = _table(file)
    with suppress(OSError), building(path) as draft:  # a cache is optional
        np.save(draft, table)
    return Frequencies(table)


def _table(file: Path) -> NDArray[np.uint32]:
    import wordfreq

    listed = wordfreq.read_cBpack(str(file))  # a list of words for each hundredth, from 9 down
    keys = np.array([crc32(folded(word).encode()) for own in listed for word in own], np.uint32)
    hundredths = np.repeat(900 - np.arange(len(listed)), list(map(len, listed)))
    unique, commonest = np.unique(keys, return_index=True)
    return np.stack([unique, hundredths[commonest].astype(np.uint32)])
