"""Stores bytes that are written once, and moves them to disk when there are many."""

import io
import operator
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import partial

IN_MEMORY = 2 * 2**20
"""The most bytes that one spool keeps in memory. A run has several at a time."""
_TAIL, _SEARCHED = 2**20, 2**16


class Spool:
    """Appends bytes, and reads them by position. It maps nothing: mapped pages count as resident.

    The file has no name, so it is deleted with the spool, even if the process is killed.
    Several threads may read, once nothing more is appended.
    """

    def __init__(self) -> None:
        self.spilled = 0
        """The number of bytes that are in the file."""
        self._tail, self._room = bytearray(), IN_MEMORY
        self._searched: dict[bytes, bool] = {}
        self._file: io.RawIOBase | None = None
        self._read_file: Callable[[int, int], bytes]

    def append(self, content: bytes | bytearray) -> int:
        """Add the bytes at the end, and return the total size."""
        self._tail += content
        if len(self._tail) > self._room:
            self._spill()
        return self.spilled + len(self._tail)

    def read(self, start: int, end: int) -> bytes | bytearray:
        spilled = self.spilled
        if start >= spilled:
            return self._tail[start - spilled : end - spilled]
        content = self._read_file(min(end, spilled) - start, start)
        while (place := start + len(content)) < min(end, spilled):
            if not (more := self._read_file(min(end, spilled) - place, place)):
                raise OSError("A temporary file was cut short. Run again.")
            content += more
        return content + self._tail[: end - spilled] if end > spilled else content

    def gather(self, starts: Sequence[int], ends: Sequence[int]) -> bytes:
        """Read byte ranges that lie far apart, and return them joined."""
        if not self.spilled:
            return b"".join(map(self._tail.__getitem__, map(slice, starts, ends)))
        content = b"".join(map(self._read_file, map(operator.sub, ends, starts), starts))
        is_whole = len(content) == sum(ends) - sum(starts)
        return content if is_whole else b"".join(map(self.read, starts, ends))

    def holds(self, part: bytes) -> bool:
        """Tell whether these bytes occur anywhere. Ask only once nothing more is appended."""
        if part not in self._searched:
            starts = range(0, self.spilled + len(self._tail), _SEARCHED)
            blocks = (self.read(start, start + _SEARCHED + len(part)) for start in starts)
            self._searched[part] = any(part in block for block in blocks)
        return self._searched[part]

    def flush(self) -> None:
        """Move the remaining bytes to the file, if there is one. Call it after the last append."""
        if self.spilled:
            self._spill()

    def __getstate__(self) -> tuple[bytes]:
        return (bytes(self.read(0, self.spilled + len(self._tail))),)

    def __setstate__(self, state: tuple[bytes]) -> None:
        Spool.__init__(self)
        self.append(*state)

    def _spill(self) -> None:
        try:
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0, prefix="voxmill-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                self._read_file = _reader(self._file)
            self._file.seek(self.spilled)
            while self._tail:
                written = self._file.write(self._tail) or 0
                self.spilled += written
                del self._tail[:written]
        except OSError as error:
            problem = f"{error.strerror}. Make room there, or name another folder in TMPDIR"
            raise OSError(error.errno, problem, tempfile.gettempdir()) from None
        self._room = min(self._room, _TAIL)


def _reader(file: io.RawIOBase) -> Callable[[int, int], bytes]:
    """Return a thread-safe function that reads the file, given a size and a position."""
    if pread := getattr(os, "pread", None):
        return partial(pread, file.fileno())
    lock = threading.Lock()

    def read(size: int, position: int) -> bytes:
        with lock:  # On Windows, all readers share the file's position.
            file.seek(position)
            return file.read(size) or b""

    return read
