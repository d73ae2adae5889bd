"""Parses JSON, TOML and YAML that a user wrote, and refuses extreme nesting or aliasing."""

from typing import Any, TypeVar

import msgspec

from voxmill.formats.text import FileError

_Kind = TypeVar("_Kind")

_MOST_LEVELS = 64
_MOST_FROM_ALIASES = 2**18  # Values and characters, were every alias spelled out.
_TOO_DEEP = f"its values are nested more than {_MOST_LEVELS} deep"


def decode_json(content: bytes | str, kind: type[_Kind]) -> _Kind:
    """Decode as `msgspec.json.decode` does, but raise only `msgspec.DecodeError`."""
    try:
        return msgspec.json.decode(content, type=kind)
    except RecursionError:
        raise msgspec.DecodeError(_TOO_DEEP) from None
    except UnicodeError as error:
        raise msgspec.DecodeError(str(error)) from None


def parse_toml(text: str, name: object) -> dict[str, Any]:
    """Parse the text of the file `name`, or raise `FileError`."""
    import tomllib

    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise FileError(
            f"{name} is not valid TOML: {error}. A path with backslashes goes in single quotes."
        ) from None
    level: list[Any] = [document]
    for _ in range(_MOST_LEVELS):
        containers = (node.values() if isinstance(node, dict) else node for node in level)
        level = [value for items in containers for value in items if isinstance(value, dict | list)]
    if level:
        raise _too_deep(name)
    return document


def parse_yaml(text: str, name: object, *, as_strings: bool = False) -> Any:
    """Parse the text of the file `name`, or raise `FileError`.

    With `as_strings`, every scalar stays as it is written, so that `no` is not false.
    """
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader) if as_strings else yaml.SafeLoader
    try:
        _require_yaml_limits(text, name, loader)
        return yaml.load(text, loader)
    # The last three come of a tag that does not fit its value, such as `!!bool maybe`.
    except (yaml.YAMLError, ValueError, OverflowError, LookupError, AttributeError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise FileError(f"{name} is not valid YAML: {problem}") from None


def _require_yaml_limits(text: str, name: object, loader: Any) -> None:
    """Raise if the YAML is too deep or too aliased, without expanding aliases or recursing."""
    import yaml

    anchored: dict[str | None, tuple[int, int]] = {}  # The size and the depth of each value.
    unfinished: list[tuple[str | None, int]] = []  # Anchors, with the size so far at their starts.
    depths, size, from_aliases = [0], 0, 0
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1 + len(event.value), 0
            size += 1 + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, size))
            depths.append(0)
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start), depth = unfinished.pop(), depths.pop() + 1
            anchored[anchor] = size - start, depth
            depths[-1] = max(depths[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            where = f"{name}:{event.start_mark.line + 1}" if event.start_mark else name
            if any(anchor == event.anchor for anchor, _ in unfinished):
                raise FileError(f"{where}: *{event.anchor} lies inside its own value. Remove it.")
            more, depth = anchored.get(event.anchor, (0, 0))
            size += more
            from_aliases += more
            depths[-1] = max(depths[-1], depth)
            if from_aliases > _MOST_FROM_ALIASES:
                raise FileError(
                    f"{where}: the aliases up to *{event.anchor} stand for over "
                    f"{_MOST_FROM_ALIASES:,} values and characters. Write out what is needed."
                )
        if len(unfinished) + depths[-1] > _MOST_LEVELS:
            raise _too_deep(name)


def _too_deep(name: object) -> FileError:
    return FileError(f"{name} cannot be read: {_TOO_DEEP}. Check that it is the right file.")
