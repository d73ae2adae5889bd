"""Makes a command's flags from dataclasses of options, and collects the options of a call."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import MISSING, Field, dataclass, fields
from datetime import datetime
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin, get_type_hints

import click
from click.core import ParameterSource

from voxmill.cli.panels import FIRST_PANEL, Command, Flag, Positional, to_path
from voxmill.errors import UsageError
from voxmill.formats.documents import parse_toml
from voxmill.formats.text import FileError, read_text
from voxmill.options import RunOptions
from voxmill.pipeline.undecodable import names_explained
from voxmill.storage.urls import refuse_url

_VALUE_NAMES = {"dir": "DIR", "seconds": "SECONDS", int: "N", float: "NUMBER", Path: "PATH"}
_REPEATABLE = list, set, frozenset, Sequence
_CONVERTERS: dict[Any, Any] = {kind: kind for kind in (int, float, bool)}
_CONVERTERS |= {Path: to_path, datetime: click.DateTime(), bytes: str.encode}


@dataclass(frozen=True)
class CallOptions:
    """Holds the options that only the command line has."""

    panel: ClassVar[str] = RunOptions.panel
    recipe: Annotated[Path | None, "Read options from a TOML file. Flags override it.", "FILE"] = (
        None
    )
    quiet: Annotated[bool, "Print errors only."] = False


def paths(name: str, value_name: str, text: str, *, many: bool = True) -> Positional:
    """Declare a command's positional paths."""
    return Positional(name, text, metavar=value_name, type=to_path, nargs=-1 if many else 1)


def flag(
    name: str, hint: Any, default: Any = None, panel: str = FIRST_PANEL, underscores: bool = False
) -> Flag:
    """Declare the flag of one option. With `underscores`, `--a_b` is accepted for `--a-b`."""
    kind, text, *declared = get_args(hint) if get_origin(hint) is Annotated else (hint, "")
    dashed = name.replace("_", "-")
    has_opposite = default is True or kind == bool | None
    names = [name, f"--{dashed}/--no-{dashed}" if has_opposite else f"--{dashed}"]
    if underscores and dashed != name:
        names.append(f"--{name}")
    if default is MISSING:
        text = f"{text.rstrip('.')} [required]."
    elif default is not False and default not in (None, ""):
        shown = "on" if default is True else getattr(default, "value", default)
        text = f"{text.rstrip('.')} [default: {shown}]."
    if (kind := _without_none(kind)) is bool:
        return Flag(names, panel, help=text.strip(), is_flag=True)
    if is_repeatable := get_origin(kind) in _REPEATABLE or ... in get_args(kind):
        kind = get_args(kind)[0]
    return Flag(
        names,
        panel,
        help=text.strip(),
        type=_value_type(kind),
        metavar=declared[0] if declared else _value_name(name, kind),
        multiple=is_repeatable,
        required=default is MISSING,
    )


def flags(
    *groups: type[Any],
    only: Collection[str] | None = None,
    panel: str = "",
    underscores: bool = False,
) -> Iterator[Flag]:
    """Declare a flag for each field of the dataclasses, in `panel` or else in the group's."""
    for group in groups:
        hints = get_type_hints(group, include_extras=True)
        inherited = [getattr(base, "__dataclass_fields__", ()) for base in group.__mro__]
        # A trainer's own fields come before those that it inherits.
        for field in sorted(fields(group), key=lambda f: sum(f.name in each for each in inherited)):
            if only is None or field.name in only:
                title = panel or group.panel
                yield flag(field.name, hints[field.name], _default(field), title, underscores)


def _without_none(kind: Any) -> Any:
    if get_origin(kind) not in (Union, UnionType):
        return kind
    return next(each for each in get_args(kind) if each is not NoneType)


def _choices(kind: Any) -> list[Any]:
    members = getattr(kind, "__members__", {}).values()  # An enum has them.
    return list(get_args(kind)) if get_origin(kind) is Literal else [m.value for m in members]


def _value_type(kind: Any) -> Any:
    """Return what click converts a flag's words with. `pop_options` converts any other type."""
    if get_origin(kind) is tuple:
        return tuple(map(_value_type, get_args(kind)))
    if choices := _choices(kind):
        return click.Choice(choices)
    return _CONVERTERS.get(kind, str)


def _value_name(name: str, kind: Any) -> str:
    """Name a flag's value by its choices, by the last word of its name, or by its type."""
    if get_origin(kind) is tuple:
        return " ".join(_value_name(name, each) for each in get_args(kind))
    by_choices, by_name = "|".join(map(str, _choices(kind))), name.rpartition("_")[2]
    return by_choices or _VALUE_NAMES.get(by_name) or _VALUE_NAMES.get(kind, "TEXT")


def _default(field: Field[Any]) -> Any:
    return field.default if field.default_factory is MISSING else None


def command_of(
    name: str,
    run: Callable[[dict[str, Any]], None],
    parameters: Iterable[click.Parameter],
    text: str | None,
    example: str,
    flags_only: Collection[str] = (),
) -> Command:
    """Build a command that passes `run` the options that the user gave, and no others.

    A recipe's values for `flags_only` are ignored: they are meant for another command.
    """

    def command(**values: Any) -> None:
        source_of = click.get_current_context().get_parameter_source
        given: dict[str, Any] = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if source_of(name) is ParameterSource.COMMANDLINE
        }
        recipe = given.pop("recipe", None)
        stated = _read_recipe(recipe) if recipe else {}
        options = {name: value for name, value in stated.items() if name not in flags_only} | given
        with names_explained(dict(options)):
            run(options)

    return Command(name, callback=command, params=list(parameters), help=text, epilog=example)


def _read_recipe(path: Path) -> dict[str, Any]:
    refuse_url("--recipe", path)
    try:
        recipe = parse_toml(read_text(path), path)
    except FileError as error:
        raise UsageError(f"The recipe {error}") from None
    return {name.replace("-", "_"): value for name, value in recipe.items()}
