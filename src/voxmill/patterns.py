"""Defers compiling a regular expression. One with a range of Han takes 2 ms of every start."""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, source: str) -> None:
        self.pattern = source

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(re.compile(self.pattern), name)
        return value


def compiled_on_use(source: str) -> re.Pattern[str]:
    """Return a pattern that is compiled when one of its methods is first used."""
    return cast(re.Pattern[str], _Deferred(source))
