"""Reports what a cache holds and whether it is intact, without changing it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voxmill.cache import copies, files, shards
from voxmill.cache.catalogue import Catalogue, open_index
from voxmill.cache.index import DamagedIndexError
from voxmill.cache.store import FORMAT


class Usage(NamedTuple):
    entries: int
    shards: int
    bytes: int
    """The size of the shards and their indexes together."""


class Finding(NamedTuple):
    path: Path
    damage: str | None


def stores(cache: Path) -> list[Path]:
    root = cache / FORMAT
    return sorted(path for path in root.iterdir() if path.is_dir()) if root.is_dir() else []


def read_catalogue(folder: Path) -> Catalogue:
    return Catalogue(folder, lambda _path, _cause: None, writes=False)


def usage_by_kind(cache: Path) -> dict[str, Usage]:
    """Return the entries, shards and bytes of each kind of result, and of the copies."""
    found = {}
    for folder in stores(cache):
        if stats := files.stats(folder, files.SHARD):
            indexes = files.stats(folder / files.INDEX_FOLDER, files.INDEX)
            size = sum(stat.st_size for stat in (stats | indexes).values())
            entries = sum(read_catalogue(folder).counts().values())
            found[folder.name] = Usage(entries, len(stats), size)
    if sizes := copies.sizes(cache):
        found[copies.COPIES] = Usage(len(sizes), 0, sum(sizes.values()))
    return found


def verify(cache: Path) -> Iterator[Finding]:
    for folder in stores(cache):
        yield from check_shards(folder)
        yield from check_indexes(folder)


def check_shards(folder: Path) -> Iterator[Finding]:
    for path in files.stats(folder, files.SHARD):
        try:
            intact, bad = shards.read_shard(path)
        except shards.ForeignFileError:
            continue
        except shards.DamagedShardError as error:
            yield Finding(path, f"it is no longer a shard ({error})")
        except OSError as error:
            if not files.has_vanished(error):
                yield Finding(path, f"it cannot be read ({error.strerror})")
        else:
            failing = f"{bad} of {bad + len(intact)} values fail their checksum"
            yield Finding(path, failing if bad else None)


def check_indexes(folder: Path) -> Iterator[Finding]:
    for path in files.stats(folder / files.INDEX_FOLDER, files.INDEX):
        try:
            is_intact = is_intact_index(path)
        except OSError as error:
            if not files.has_vanished(error) and path.exists():  # Or a job has merged it away.
                yield Finding(path, f"it cannot be read ({error.strerror})")
        else:
            yield Finding(path, None if is_intact else "the index fails its checksum")


def is_intact_index(path: Path) -> bool:
    """Say whether an index passes its checksum. Raise OSError if it cannot be read."""
    try:
        open_index(path).check()
    except DamagedIndexError:
        return False
    return True
