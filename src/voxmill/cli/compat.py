"""`voxmill compat`: the replaced scripts' own flags."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from voxmill.cli.flags import CallOptions, command_of, flags, parameter
from voxmill.cli.terminal import show_run
from voxmill.errors import UsageError
from voxmill.options import ReadOptions, RunOptions

_SHARED = ("encoding", "cache", "workers", "strict", "quiet")


def _diffsinger_binarize() -> Callable[..., None]:
    from voxmill.compat.diffsinger import binarize
    from voxmill.targets.diffsinger.options import DiffSingerOptions

    def call(options: dict[str, Any]) -> None:
        config, quiet = options.pop("config"), options.pop("quiet", False)
        show_run(lambda bars: binarize(config, options, bars), quiet=quiet)

    config = typer.Option("--config", help="The trainer's config, of v2.4 or v2.5.")
    parameters = [
        parameter("config", Path, config, inspect.Parameter.empty),
        *flags(DiffSingerOptions, only=("engine", "length_tolerance", "seed")),
        *flags(ReadOptions, RunOptions, CallOptions, only=_SHARED),
    ]
    return command_of(call, parameters, "In place of DiffSinger's scripts/binarize.py.")


_COMMANDS = {"diffsinger-binarize": _diffsinger_binarize}
names = _COMMANDS.keys


def command(name: str) -> Callable[..., None]:
    if name not in _COMMANDS:
        raise UsageError(f"Unknown command {name!r}. Use one of: {', '.join(_COMMANDS)}")
    return _COMMANDS[name]()
