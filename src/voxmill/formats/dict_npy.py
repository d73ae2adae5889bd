"""SoundStorm's tables: a dict, pickled inside a `.npy` file."""

import io
import pickle
import tokenize
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxmill.formats.text import FileError, read_bytes

_MAX_BYTES = 2**30


def read_dict(path: Path) -> dict[Any, Any]:
    """Nothing that the file names is imported or called: NumPy's own classes get stand-ins."""
    stream = io.BytesIO(read_bytes(path, _MAX_BYTES))
    try:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        table = _Unpickler(stream).load().state[-1][0] if dtype.hasobject and not shape else None
    except _ForeignNameError as name:
        raise FileError(
            f"{path} is refused: its pickle names {name}, and opening it could run code. "
            "Save a plain dict of strings with np.save."
        ) from None
    except (pickle.UnpicklingError, tokenize.TokenError, *_MALFORMED):
        table = None
    if not isinstance(table, dict):
        raise FileError(f"{path} is damaged, or is not a dict that np.save wrote. Save it again.")
    return table


def dict_bytes(table: Mapping[str, object]) -> bytes:
    """As `np.save` writes it, but under the module name that NumPy 1 can import too."""
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "|O", "fortran_order": False, "shape": ()}
    )
    # Protocol 3 spells a name as a line of text, and this one comes before any of the data.
    pickled = pickle.dumps(np.array(dict(table), dtype=object), protocol=3)
    return stream.getvalue() + pickled.replace(b"numpy._core.", b"numpy.core.", 1)


_MALFORMED = (
    *(AttributeError, EOFError, LookupError, MemoryError),
    *(OverflowError, SyntaxError, TypeError, ValueError),
)


class _ForeignNameError(Exception):
    pass


class _Inert:
    """In place of an array or a dtype: it keeps what it is given, and does nothing."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _scalar(dtype: _Inert, raw: bytes = b"") -> object:
    is_text = dtype.arguments[0].startswith("U")
    return raw.decode("utf-32-le").rstrip("\0") if is_text else _Inert()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "numpy" and name in ("ndarray", "dtype"):
            return _Inert
        if module in ("numpy.core.multiarray", "numpy._core.multiarray"):
            if name == "_reconstruct":
                return _Inert
            if name == "scalar":
                return _scalar
        raise _ForeignNameError(f"{module}.{name}")
