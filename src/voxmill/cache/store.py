"""The cache: a shelf of shards for each kind of result."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import platformdirs

from voxmill.cache import shards

FORMAT = "v1"
_FLUSH_SECONDS = 2.0  # The most that a kill can lose.
_FLUSH_BYTES = 16 * 2**20

OnDamage = Callable[[Path, str], None]


def default_folder() -> Path:
    chosen = os.environ.get("VOXMILL_CACHE")
    return Path(chosen) if chosen else platformdirs.user_cache_path("voxmill", appauthor=False)


class Store(Protocol):
    """What a run needs of a cache."""

    def get(self, kind: str, key: bytes) -> bytes | None: ...

    def has(self, kind: str, key: bytes) -> bool: ...

    def put(self, kind: str, key: bytes, value: bytes) -> None: ...

    def flush_if_due(self) -> None: ...


class Cache:
    """Bytes by key. Any number of processes or machines may share one folder."""

    def __init__(self, folder: Path, on_damage: OnDamage) -> None:
        self._root = folder / FORMAT
        self._root.mkdir(parents=True, exist_ok=True)
        self._on_damage = on_damage
        self._shelves: dict[str, _Shelf] = {}
        self._flushed_at = time.monotonic()
        self._unflushed_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def get(self, kind: str, key: bytes) -> bytes | None:
        return self._shelf(kind).get(key)

    def has(self, kind: str, key: bytes) -> bool:
        return self.get(kind, key) is not None

    def put(self, kind: str, key: bytes, value: bytes) -> None:
        self._shelf(kind).unflushed[key] = value
        self._unflushed_bytes += len(value)
        self.flush_if_due()

    def flush_if_due(self) -> None:
        overdue = time.monotonic() - self._flushed_at > _FLUSH_SECONDS
        if overdue or self._unflushed_bytes > _FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        for shelf in self._shelves.values():
            shelf.flush()
        self._flushed_at, self._unflushed_bytes = time.monotonic(), 0

    def _shelf(self, kind: str) -> "_Shelf":
        if kind not in self._shelves:
            self._shelves[kind] = _Shelf(self._root / kind, self._on_damage)
        return self._shelves[kind]


class _Shelf:
    """One folder of shards, and a sorted index of their keys."""

    def __init__(self, folder: Path, on_damage: OnDamage) -> None:
        self.unflushed: dict[bytes, bytes] = {}
        self._folder = folder
        self._on_damage = on_damage
        self._shards: list[Path] = []
        self._reported: set[Path] = set()
        self._entries = np.empty(0, shards.ENTRY)
        self._index(sorted(folder.glob("*.arrow")))

    def get(self, key: bytes) -> bytes | None:
        if key in self.unflushed:
            return self.unflushed[key]
        prefix = np.frombuffer(key, "<u8")[0]
        first, stop = (self._prefixes.searchsorted(prefix, side) for side in ("left", "right"))
        damage = []
        for _, number, offset, length in self._entries[first:stop].tolist():
            try:
                return shards.read_value(self._shards[number], key, offset, length)
            except (shards.DamagedShardError, OSError) as error:
                damage.append((self._shards[number], error))
        # Once a value has been made again, its damaged copy is no longer news.
        for path, cause in damage:
            self._report(path, cause)
        return None

    def flush(self) -> None:
        if self.unflushed:
            self._index([shards.write_shard(self._folder, self.unflushed)])
            self.unflushed = {}

    def _index(self, paths: list[Path]) -> None:
        found = [self._entries]
        for path in paths:
            try:
                found.append(shards.list_entries(path, len(self._shards)))
                self._shards.append(path)
            except OSError as error:
                self._report(path, error)
            except shards.DamagedShardError as error:
                self._report(path, error)
                with contextlib.suppress(OSError):
                    path.unlink()
        entries = np.concatenate(found)
        self._entries = entries[np.argsort(entries["prefix"], kind="stable")]
        self._prefixes = np.ascontiguousarray(self._entries["prefix"])

    def _report(self, path: Path, cause: Exception) -> None:
        if path not in self._reported:
            self._reported.add(path)
            self._on_damage(path, str(cause))
