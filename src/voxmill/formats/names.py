"""File names that every system accepts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping

from voxmill.hashing import digest

_REFUSED = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_LONGEST = 120  # Bytes. Leaves room for an ending, and for the folder within Windows' 260.


def is_portable(path: str) -> bool:
    """Whether Windows accepts this relative path, whose separator is `/`."""
    return all(
        part and not _REFUSED.search(part) and not _DEVICE.match(part) for part in path.split("/")
    )


def portable_stems(ids: Collection[str]) -> dict[str, str]:
    """A stem per id, distinct even where case is ignored: the id itself, wherever that will do."""
    return portable_names({name: name for name in ids})


def portable_names(wishes: Mapping[str, str], ending: str = "") -> dict[str, str]:
    """For each id the name wished for, if that will do, or else one made of the id and `ending`."""
    spellings = Counter(map(_folded, wishes.values()))
    names = {}
    for name, wish in wishes.items():
        fits = "/" not in wish and is_portable(wish) and len(wish.encode()) <= _LONGEST
        if fits and spellings[_folded(wish)] == 1:
            names[name] = wish
        else:
            readable = plain_name(name).encode()[: _LONGEST - 13]
            names[name] = f"{readable.decode(errors='ignore')}-{digest(name)[:6].hex()}{ending}"
    return names


def plain_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
