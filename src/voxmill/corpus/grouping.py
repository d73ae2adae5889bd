"""Grouping and sorting rows by their keys, without keeping an object for each."""

import heapq
import pickle
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count, islice, pairwise
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import xxhash

from voxmill.corpus.spool import Spool
from voxmill.dsp.arrays import Array

_Key = TypeVar("_Key", bound=Hashable)
_RUN, _BLOCK = 2**16, 256


def numbered(keys: Iterable[_Key], first: Iterable[_Key] = ()) -> tuple[list[_Key], Array]:
    """The distinct keys in order of appearance, after those `first`, and each row's among them.

    For keys that repeat, such as speakers: the distinct ones are held.
    """
    known: defaultdict[_Key, int] = defaultdict(count().__next__)
    for key in first:
        known[key]
    numbers = np.fromiter(map(known.__getitem__, keys), np.uint32)
    return list(known), numbers.astype(np.min_scalar_type(len(known)))


def grouped(keys: Iterable[Hashable]) -> Array:
    """The rows, with equal keys together in order of first appearance, and otherwise unmoved."""
    return numbered(keys)[1].argsort(kind="stable")


def first_rows(keys: Iterable[str]) -> Array:
    """For each row, the first one with its key. For keys that seldom repeat: 128 bits stand in."""
    digests = bytearray()
    for key in keys:
        digests += xxhash.xxh3_128_digest(key.encode(errors="surrogatepass"))
    halves = np.frombuffer(digests, np.uint64).reshape(-1, 2).T
    order = np.lexsort(halves).astype(np.uint32)
    is_new = np.zeros(len(order), bool)
    is_new[:1] = True
    for half in halves:
        half[:] = half[order]
        is_new[1:] |= half[1:] != half[:-1]
    del digests, halves, half
    firsts = np.empty_like(order)
    firsts[order] = order[is_new][is_new.cumsum(dtype=np.uint32) - 1]
    return firsts


def are_repeated(keys: Iterable[str]) -> Array:
    """For each row, whether another has its key."""
    firsts = first_rows(keys)
    repeated: Array = firsts != np.arange(len(firsts), dtype=np.uint32)
    repeated[firsts[repeated]] = True
    return repeated


def sorted_rows(keys: Iterable[tuple[Any, ...]]) -> Array:
    """The rows in order of their keys, by merging sorted runs that wait in a spool."""
    spool, runs = Spool(), list[Iterator[tuple[Any, ...]]]()
    rows, end = ((*key, row) for row, key in enumerate(keys)), 0

    def read(bounds: Iterable[int]) -> Iterator[tuple[Any, ...]]:
        for start, stop in pairwise(bounds):
            yield from pickle.loads(spool.read(start, stop))

    while len(run := sorted(islice(rows, _RUN))) == _RUN:
        bounds = array("q", [end])
        for start in range(0, _RUN, _BLOCK):
            bounds.append(end := spool.append(pickle.dumps(run[start : start + _BLOCK])))
        runs.append(read(bounds))
        run.clear()
    return np.fromiter(map(itemgetter(-1), heapq.merge(*runs, run)), np.uint32)
