"""Caches of numbered values."""

from voxmill.cache.store import Cache
from voxmill.hashing import digest


def value(number):
    return b"value %d;" % number * 10


def opened(folder):
    """A cache that must find no damage."""

    def fail(path, cause):
        raise AssertionError(f"{path}: {cause}")

    return Cache(folder, fail)


def fill(folder, numbers, kind="kind"):
    """As one run does. Gives its shard."""
    before = set(folder.rglob("*.arrow"))
    with opened(folder) as cache:
        for number in numbers:
            cache.put(kind, digest(number), value(number))
    return (set(folder.rglob("*.arrow")) - before).pop()


def held(cache, numbers, kind="kind"):
    """Which of them it has. None may be wrong."""
    found = {number: cache.get(kind, digest(number)) for number in numbers}
    assert all(stored in (None, value(number)) for number, stored in found.items())
    return [number for number, stored in found.items() if stored]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
