"""Codec tokens in a `.npy` file: integers, `[codebooks, frames]`."""

import io
import tokenize
from functools import lru_cache
from typing import Any

import numpy as np

from voxmill.dsp.arrays import Ints
from voxmill.errors import ClipError
from voxmill.formats.text import FileError, read_bytes


def read_codes(path: str) -> Ints:
    """A read-only array. Several times quicker than `np.load`, and it never unpickles."""
    try:
        content = read_bytes(path)
    except FileError as error:
        raise ClipError("bad-codes", str(error)) from None
    start = content.find(b"\n", 10, 10_000) + 1
    if not (header := _parse_header(content[:start])):
        raise _bad(path, "is not a .npy file")
    shape, is_fortran, dtype = header
    if dtype.kind not in "iu":
        raise _bad(path, f"holds {dtype} values, not integers")
    if len(shape) != 2 or min(shape) < 1:
        raise _bad(path, f"has the shape {list(shape)}, not [codebooks, frames] with some of each")
    if len(content) < start + (count := shape[0] * shape[1]) * dtype.itemsize:
        raise _bad(path, "is cut short")
    values = np.frombuffer(content, dtype, count, start)
    return values.reshape(shape[::-1]).T if is_fortran else values.reshape(shape)


def require_unsigned(path: str, codes: Ints) -> None:
    # Any value that is negative or too large leaves its mark in the union of the bits.
    if not 0 <= int(np.bitwise_or.reduce(codes, axis=None)) < 2**32:
        raise _bad(path, f"holds values from {codes.min()} to {codes.max()}, which are not codes")


@lru_cache(8192)  # A corpus has as many distinct headers as its clips have lengths.
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]] | None:
    stream, npy = io.BytesIO(header), np.lib.format
    try:
        is_first = npy.read_magic(stream) == (1, 0)
        return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
        return None


def _bad(path: str, problem: str) -> ClipError:
    return ClipError("bad-codes", f"{path} {problem}. Encode the clip again.")
