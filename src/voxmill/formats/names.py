"""File names that every system accepts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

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
    spellings = Counter(map(_folded, ids))
    stems = {}
    for name in ids:
        fits = "/" not in name and is_portable(name) and len(name.encode()) <= _LONGEST
        if fits and spellings[_folded(name)] == 1:
            stems[name] = name
        else:
            readable = re.sub(r"[^\w-]", "_", name).encode()[: _LONGEST - 13]
            stems[name] = f"{readable.decode(errors='ignore')}-{digest(name)[:6].hex()}"
    return stems


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
