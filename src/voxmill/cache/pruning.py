"""Shrinks a cache by removing what is old, over a size limit, damaged or redundant."""

import os
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from voxmill.cache import contents, copies, files, shards
from voxmill.cache.block_records import BLOCKS
from voxmill.cache.catalogue import Catalogue
from voxmill.cache.compaction import Compaction
from voxmill.cache.index import size_of

# Writing a part takes seconds. The margin is for suspended jobs and clocks that differ.
_ABANDONED_SECONDS = 3600


@dataclass
class Pruning:
    """Prunes a cache once, and counts what it did. A dry run counts what would be done."""

    cache: Path
    dry_run: bool = False
    removed: Counter[str] = field(default_factory=Counter)
    """The number of files removed, by a reason such as old, over-size or compacted."""
    removed_bytes: Counter[str] = field(default_factory=Counter)
    written: int = 0
    """The number of shards written to replace compacted and damaged ones."""
    stuck: list[Path] = field(default_factory=list)
    """The files that could not be removed."""
    _dealt_with: set[Path] = field(default_factory=set)
    _has_taken_used_shards: bool = False

    def run(self, older_than: float | None, max_size: int | None) -> None:
        """Apply the age (seconds) and size (bytes) limits, then compact, which blurs ages."""
        stores = contents.stores(self.cache)
        for store in stores:
            for folder in (store, store / files.INDEX_FOLDER):
                for path, stat in files.stats(folder, files.PART).items():
                    if time.time() - stat.st_mtime > _ABANDONED_SECONDS:
                        self._remove(path, stat.st_size, "abandoned")
        if older_than is not None or max_size is not None:
            self._evict(stores, older_than, max_size)
        for store in sorted(stores, key=lambda store: store.name == BLOCKS):
            if store.name == BLOCKS:
                self._drop_outdated_records(store)
            self._repair(store)

    def _evict(self, stores: list[Path], older_than: float | None, max_size: int | None) -> None:
        held: list[tuple[float, Path, int, int]] = []
        for store in stores:
            stats = files.stats(store, files.SHARD)
            counts = contents.read_catalogue(store).counts()
            held += [
                (stat.st_mtime, path, stat.st_size, stat.st_size + size_of(1, counts[path.stem]))
                for path, stat in stats.items()
                if path.stem in counts
            ]
        for folder, size in copies.sizes(self.cache).items():
            with suppress(OSError):  # Another prune has taken it.
                held.append((folder.stat().st_mtime, folder, size, size))
        total, now = sum(indexed for *_, indexed in held), time.time()
        for used, path, size, indexed in sorted(held):
            is_old = older_than is not None and now - used > older_than
            if not is_old and (max_size is None or total <= max_size):
                break
            self._remove(path, size, "old" if is_old else "over-size")
            total -= indexed  # Even if it is stuck: newer results should not pay for that.

    def _drop_outdated_records(self, store: Path) -> None:
        """Remove the blocks' records if shards that they may name have gone.

        Runs would go on reading a dead record to find its successor, so it would never age.
        """
        if self._has_taken_used_shards:
            for path, stat in files.stats(store, files.SHARD).items():
                if path not in self._dealt_with:
                    self._remove(path, stat.st_size, "outdated")

    def _repair(self, store: Path) -> None:
        for path in files.stats(store / files.INDEX_FOLDER, files.INDEX):
            with suppress(OSError):  # It is another user's, or is being replaced: not damage.
                if not contents.is_intact_index(path):
                    self._remove(path, 0, "damaged")
        stats: dict[Path, os.stat_result] = {}
        damaged = set()
        for path, stat in files.stats(store, files.SHARD).items():
            if path in self._dealt_with:
                continue
            try:
                if shards.read_shard(path)[1]:
                    damaged.add(path)
            except shards.DamagedShardError:
                self._remove(path, stat.st_size, "damaged")
            except (OSError, shards.ForeignFileError):
                continue
            else:
                stats[path] = stat
        if stats:
            catalogue = contents.read_catalogue(store)
            self._compact(Compaction(catalogue, stats, damaged), stats, damaged)
        if not self.dry_run:
            Catalogue(store, lambda _path, _cause: None).consolidate()

    def _compact(
        self, compaction: Compaction, stats: dict[Path, os.stat_result], damaged: set[Path]
    ) -> None:
        for group in compaction.groups:
            try:
                replaced, new = (group, group[0]) if self.dry_run else compaction.rewrite(group)
            except OSError as error:
                raise files.unwritable(self.cache, error) from error
            self.written += new is not None
            for path in replaced:
                self._remove(
                    path, stats[path].st_size, "damaged" if path in damaged else "compacted"
                )

    def _remove(self, path: Path, size: int, reason: str) -> None:
        self._dealt_with.add(path)
        self._has_taken_used_shards |= path.suffix == files.SHARD and reason != "old"
        if self.dry_run or (copies.remove if path.is_dir() else files.remove)(path):
            self.removed[reason] += 1
            self.removed_bytes[reason] += size
        else:
            self.stuck.append(path)
