"""Grouping rows by their keys, without keeping an object for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import TypeVar

import numpy as np
import xxhash

from voxmill.dsp.arrays import Array

_Key = TypeVar("_Key", bound=Hashable)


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
