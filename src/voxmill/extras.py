"""Optional packages."""

from functools import cache
from importlib import metadata

from voxmill.errors import VoxmillError


@cache
def require(package: str, *, extra: str, purpose: str) -> str:
    """The installed version of `package`, found without importing it."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        raise VoxmillError(
            f"{purpose} needs {package}, from voxmill's `{extra}` extra. Run: pip install {package}"
        ) from None
