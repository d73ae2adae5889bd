"""Picks the best copy of each take, and reports the others as duplicates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voxmill.cache.store import Store
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.disk_map import DiskMap
from voxmill.corpus.table import Corpus
from voxmill.quality.duplicates import find_duplicates
from voxmill.steps.base import Compute

_LOSSLESS = (".wav", ".flac", ".aiff", ".aif")


class _Values(Struct, frozen=True, gc=False):
    checksum: float = 0


class _Row(Struct, gc=False):
    take: str = ""
    measured: _Values = _Values()


def mark_copies(
    corpus: Corpus, compute: Compute, cache: Store, *, dedupe: bool, advice: str
) -> tuple[Corpus, Iterator[tuple[int, Fault]]]:
    """Return the clips with `take` set, and a fault for each row that has a better copy."""
    # Maps each row that has copies to its take, and to the best copy's id if that is another.
    copies, has_copies = DiskMap[int, tuple[str, str | None]](), np.zeros(len(corpus), bool)
    for rows in find_duplicates(corpus, compute, cache):
        has_copies[rows] = True
        clips = corpus.take(rows)
        take = min(clips.stream("id"))
        place, best = min(enumerate(clips), key=lambda each: _rank(each[1]))
        copies.update((row, (take, best.id)) for row in rows)
        copies[rows[place]] = take, None
    copied = np.flatnonzero(has_copies).data
    corpus = corpus.edited((row, partial(replace, take=copies[row][0])) for row in copied)

    def copy_of(other: str) -> Fault:
        message = f"It is the same take as {other}. {advice}".strip()
        return Fault("duplicate", message, rejects=dedupe, related=other)

    return corpus, (
        (row, copy_of(other)) for row in copied if (other := copies[row][1]) is not None
    )


def mark_equal_codes(corpus: Corpus) -> Corpus:
    """Give a `take` to the clips whose stored codes are identical, so that they share a split."""
    if not corpus.may_have("checksum"):
        return corpus
    found = (0 if row.take else row.measured.checksum for row in corpus.rows(_Row))
    checksums = np.fromiter(found, np.float64, len(corpus))
    ordered = np.sort(checksums[checksums > 0])
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # A corpus that is one take could not be split at all.
    if not len(repeated) or (checksums == checksums[0]).all():
        return corpus
    rows, takes = np.flatnonzero(np.isin(checksums, repeated)), DiskMap[float, str]()
    for checksum, name in zip(checksums[rows].data, corpus.take(rows).stream("id"), strict=True):
        takes[checksum] = min(name, takes.get(checksum, name))
    return corpus.edited(
        (row, partial(replace, take=takes[float(checksums[row])])) for row in rows.data
    )


def _rank(clip: Clip) -> tuple[int, bool, float, str]:
    """Sort the likeliest original first. Noise is ignored, because a codec removes some."""
    is_lossy = not (clip.audio and clip.audio.path.lower().endswith(_LOSSLESS))
    return len(clip.faults), is_lossy, -round(clip.measured.get("bandwidth", 0), -3), clip.id
