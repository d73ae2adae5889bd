"""Keeps the compiled templates in `__pycache__`, as Python keeps its modules.

To compile them takes a sixth of a short run. They are code, so they stay out of voxmill's cache,
which others may be able to write to.
"""

import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from voxmill.cache.files import publishing
from voxmill.hashing import digest


class CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Keeps them beside the module that sets up their environment, if its folder allows that."""

    def __init__(self, module: Path) -> None:
        folder = Path(cache_from_source(module)).parent
        super().__init__(str(folder), f"template-%s.{sys.implementation.cache_tag}.pyc")
        self._settings = module.read_bytes(), jinja2.__version__

    def get_source_checksum(self, source: str) -> str:
        return digest(source, *self._settings).hex()

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            # Jinja's own uses `tempfile`, which on Windows retries a forbidden folder for hours.
            path = Path(self.directory, self.pattern % bucket.key)
            with suppress(OSError), publishing(path) as file:
                bucket.write_bytecode(file)
