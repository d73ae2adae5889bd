"""The corpus: clips held as Arrow columns, and made into objects a batch at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import msgspec
import pyarrow as pa
from msgspec import inspect

from voxmill.corpus.clip import Clip

_BATCH = 256
_SCALARS = {
    inspect.BoolType: pa.bool_(),
    inspect.BytesType: pa.large_binary(),
    inspect.FloatType: pa.float64(),
    inspect.IntType: pa.int64(),
    inspect.StrType: pa.large_string(),
}


def _arrow_type(kind: inspect.Type) -> pa.DataType:
    match kind:
        case inspect.StructType():
            return pa.struct([(field.name, _arrow_type(field.type)) for field in kind.fields])
        case inspect.VarTupleType():
            return pa.list_(_arrow_type(kind.item_type))
        case inspect.DictType():
            return pa.map_(_arrow_type(kind.key_type), _arrow_type(kind.value_type))
        case inspect.UnionType():  # Always with None, which any Arrow column can hold.
            return _arrow_type(kind.types[0])
    return _SCALARS[type(kind)]


_SCHEMA = pa.schema(_arrow_type(inspect.type_info(Clip)))


class Corpus:
    """An immutable sequence of clips."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @classmethod
    def of(cls, clips: Iterable[Clip]) -> Self:
        remaining, batches = iter(clips), []
        while batch := list(itertools.islice(remaining, _BATCH)):
            rows = msgspec.to_builtins(batch, builtin_types=(bytes,))
            batches.append(pa.RecordBatch.from_pylist(rows, _SCHEMA))
        return cls(pa.Table.from_batches(batches, _SCHEMA))

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Clip]:
        for batch in self._table.to_batches(_BATCH):
            yield from msgspec.convert(batch.to_pylist(maps_as_pydicts="strict"), list[Clip])

    def column(self, field: str) -> list[Any]:
        """One field of every clip, which is far cheaper than the clips."""
        values: list[Any] = self._table[field].to_pylist()
        return values

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(self._table.take(pa.array(rows, pa.int64())))
