"""Shards: write-once Arrow IPC files of keys and checksummed values."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from voxmill.dsp.arrays import Array

KEY_BYTES = 16
ENTRY = np.dtype([("prefix", "<u8"), ("shard", "<u4"), ("offset", "<u8"), ("length", "<u8")])
"""Where a value lies. `prefix` is the first half of its key; the checksum vouches for the rest."""

_CHECKSUM_BYTES = 8


class DamagedShardError(Exception):
    pass


def write_shard(folder: Path, values: Mapping[bytes, bytes]) -> Path:
    """Publish under a name that no other writer will choose, so writers need no lock."""
    import pyarrow as pa

    sealed = [_checksum(key, value) + value for key, value in values.items()]
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f"{uuid.uuid4().hex}.part"
    try:
        with unfinished.open("wb") as file, pa.ipc.new_file(file, _schema()) as writer:
            writer.write(pa.record_batch([list(values), sealed], _schema()))
        return unfinished.replace(unfinished.with_suffix(".arrow"))
    finally:
        unfinished.unlink(missing_ok=True)


def list_entries(path: Path, number: int) -> Array:
    """An `ENTRY` for each value, found without reading any of them."""
    import pyarrow as pa

    with pa.memory_map(str(path)) as file:
        whole = file.read_buffer()
        try:
            batch = pa.ipc.open_file(whole).get_batch(0)
            batch.validate(full=True)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise DamagedShardError(str(error)) from None
        if batch.schema != _schema():
            raise DamagedShardError("its columns are not a shard's")
        count = len(batch)
        _, offsets, data = batch["value"].buffers()
        bounds = np.frombuffer(offsets, "<i8", count + 1)
        entries = np.empty(count, ENTRY)
        entries["prefix"] = np.frombuffer(batch["key"].buffers()[1], "<u8", 2 * count)[::2]
        entries["shard"] = number
        entries["offset"] = bounds[:-1] + (data.address - whole.address)
        entries["length"] = np.diff(bounds)
        return entries


def read_value(path: Path, key: bytes, offset: int, length: int) -> bytes:
    # A plain read, not a mapping: memory stays flat, and a file that vanishes is only an error.
    with path.open("rb") as file:
        file.seek(offset)
        checksum, value = file.read(_CHECKSUM_BYTES), file.read(length - _CHECKSUM_BYTES)
    if checksum != _checksum(key, value):
        raise DamagedShardError("a value fails its checksum")
    return value


def _schema() -> Any:
    import pyarrow as pa  # Not at the top: a run that caches nothing is spared the import.

    return pa.schema([("key", pa.binary(KEY_BYTES)), ("value", pa.large_binary())])


def _checksum(key: bytes, value: bytes) -> bytes:
    hasher = xxhash.xxh3_64(key)
    hasher.update(value)
    return hasher.digest()
