"""The files that a corpus was read from."""

import re
from collections.abc import Iterator

from voxmill.corpus.table import Corpus

_WITHIN = re.compile(r"(:\d+)?( \([^()]*\))*$")  # A line, and a tier or a time.


def files_read(corpus: Corpus) -> Iterator[str]:
    """Its lists, recordings and codes. One may come several times."""
    last = None
    for source, span, codes in corpus.stream("source", "audio", "codes"):
        head, _, line = source.rpartition(":")
        files = head if line.isdecimal() else _WITHIN.sub("", source), span and span.path, codes
        if files != last:
            yield from filter(None, last := files)
