"""Making a cache smaller: what is old, what is over a size, what is damaged and what is spare."""

import os
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from voxmill.cache import copies, files, shards, survey
from voxmill.cache.catalogue import Catalogue
from voxmill.cache.compaction import Compaction
from voxmill.cache.index import size_of

# A writer holds a part for seconds. The rest is for a suspended job, and for clocks that differ.
_ABANDONED_SECONDS = 3600


@dataclass
class Pruning:
    """One prune, and its account. A dry run counts what would be done."""

    cache: Path
    dry_run: bool = False
    removed: Counter[str] = field(default_factory=Counter)
    """Files, by reason: old, over-size, damaged, abandoned or compacted."""
    removed_bytes: Counter[str] = field(default_factory=Counter)
    written: int = 0
    """Shards that replace the compacted and the damaged."""
    stuck: list[Path] = field(default_factory=list)
    """The files that could not be removed."""
    _dealt_with: set[Path] = field(default_factory=set)

    def run(self, older_than: float | None, max_size: int | None) -> None:
        """In seconds and bytes. Limits come first: they make room, and ages are still exact."""
        shelves = survey.shelves(self.cache)
        for shelf in shelves:
            for folder in (shelf, shelf / files.INDEX_FOLDER):
                for path, stat in files.stats(folder, files.PART).items():
                    if time.time() - stat.st_mtime > _ABANDONED_SECONDS:
                        self._remove(path, stat.st_size, "abandoned")
        if older_than is not None or max_size is not None:
            self._evict(shelves, older_than, max_size)
        for shelf in shelves:
            self._mend(shelf)

    def _evict(self, shelves: list[Path], older_than: float | None, max_size: int | None) -> None:
        held: list[tuple[float, Path, int, int]] = []
        for shelf in shelves:
            stats = files.stats(shelf, files.SHARD)
            counts = survey.read_catalogue(shelf).counts()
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

    def _mend(self, shelf: Path) -> None:
        for path, damage in survey.check_indexes(shelf):
            if damage:
                self._remove(path, 0, "damaged")
        stats: dict[Path, os.stat_result] = {}
        damaged = set()
        for path, stat in files.stats(shelf, files.SHARD).items():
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
            self._compact(Compaction(survey.read_catalogue(shelf), stats, damaged), stats, damaged)
        if not self.dry_run:
            Catalogue(shelf, lambda _path, _cause: None).consolidate()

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
        if self.dry_run or (copies.remove if path.is_dir() else files.remove)(path):
            self.removed[reason] += 1
            self.removed_bytes[reason] += size
        else:
            self.stuck.append(path)
