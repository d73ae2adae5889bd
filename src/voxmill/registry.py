"""Finds classes by name, and imports each when it is first asked for."""

import pkgutil
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from voxmill.errors import UsageError

_T = TypeVar("_T")


@cache
def _entry_points() -> Any:
    """List them once for all registries, since that reads a file of every installed package."""
    from importlib.metadata import entry_points

    return entry_points()


@dataclass
class Registry(Generic[_T]):
    """Lists built-in classes, and those in other packages' `voxmill.<kind>s` entry points."""

    kind: str
    built_in: dict[str, str]

    @cached_property
    def _paths(self) -> dict[str, str]:
        points = _entry_points().select(group=f"voxmill.{self.kind}s")
        return {point.name: point.value for point in points} | self.built_in

    def names(self) -> list[str]:
        """List the registered names, with other packages' before the built-in ones."""
        return list(self._paths)

    def name_of(self, kind: type[_T]) -> str | None:
        """Return the name under which a class is registered, if it is."""
        path = f"{kind.__module__}:{kind.__qualname__}"
        paths = self.built_in if path in self.built_in.values() else self._paths
        return next((name for name, known in paths.items() if known == path), None)

    def load(self, name: str) -> type[_T]:
        if not (path := self.built_in.get(name) or self._paths.get(name)):
            raise UsageError(f"Unknown {self.kind} {name!r}. Use one of: {', '.join(self.names())}")
        loaded: type[_T] = pkgutil.resolve_name(path)
        return loaded
