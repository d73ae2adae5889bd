"""Defines `voxmill prepare`, with a command for each target."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from voxmill.cli.flags import CallOptions, command_of, flag, flags, paths
from voxmill.cli.panels import Command, Flag
from voxmill.cli.terminal import show_run
from voxmill.errors import UsageError
from voxmill.options import pop_options
from voxmill.pipeline.api import run
from voxmill.pipeline.options import option_groups
from voxmill.targets.base import Target
from voxmill.targets.registry import TARGETS

names = TARGETS.names
SOURCES_HELP = "What to read: folders, audio files or lists of clips, here or at URLs."


@dataclass(frozen=True)
class Places:
    sources: list[Path] = field(default_factory=list)
    out: Path | None = None


def command(name: str) -> Command:
    target = TARGETS.load(name)

    def prepare(options: dict[str, Any]) -> None:
        places, quiet = pop_options(Places, options), pop_options(CallOptions, options).quiet
        if (out := places.out) is None:
            raise UsageError("Name the output folder with --out DIR.")
        show_run(lambda bars: run(name, target, places.sources, out, options, bars), quiet=quiet)

    parameters = [
        paths("sources", "SOURCE", SOURCES_HELP),
        flag("out", Annotated[Path | None, "The output folder, or its URL [required].", "DIR"]),
        *target_flags(name, target),
    ]
    example = f"voxmill prepare {name} {target.example_arguments}"
    return command_of(name, prepare, parameters, target.__doc__, example)


def target_flags(name: str, target: type[Target]) -> list[Flag]:
    """Declare the flags that `prepare` and `check` share, the target's own first."""
    first, *shared = option_groups(target)
    named = {each.name: each for each in flags(first, panel=f"Options for {name}")}
    for each in flags(*shared, CallOptions):
        named.setdefault(each.name, each)  # A target may have a --max-seconds of its own.
    return list(named.values())
