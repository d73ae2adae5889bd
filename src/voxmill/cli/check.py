"""Defines `voxmill check`, with a command for each target."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from voxmill.cli.flags import CallOptions, command_of, flag, paths
from voxmill.cli.panels import Command
from voxmill.cli.prepare import Places, target_flags
from voxmill.cli.terminal import show_run
from voxmill.options import pop_options
from voxmill.pipeline.api import run_check
from voxmill.report.account import json_pieces
from voxmill.targets.registry import TARGETS

names = TARGETS.names

_HELP = """Say what {} would drop, and which clips would hurt it.

Name sources, with the options that you would give `prepare`, or a finished folder. None of the
trainer's models is loaded. The exit status is 1 if any stage of the trainer would lose a clip.
"""


def command(name: str) -> Command:
    target = TARGETS.load(name)

    def check(options: dict[str, Any]) -> None:
        places, quiet = pop_options(Places, options), pop_options(CallOptions, options).quiet
        as_json = options.pop("json", False)
        report = show_run(
            lambda bars: run_check(name, places.sources, places.out, options, bars), quiet=quiet
        )
        if as_json:
            sys.stdout.buffer.writelines(json_pieces(report))
            sys.stdout.buffer.flush()
        sys.exit(0 if report.summary["passed"] else 1)

    parameters = [
        paths("sources", "SOURCE", "Sources, or finished folders."),
        flag(
            "out",
            Annotated[Path | None, "The folder or URL for the report and its page.", "DIR"],
        ),
        flag("json", Annotated[bool, "Print the report as JSON."], False),
        *target_flags(name, target),
    ]
    words = re.sub(r"--out \S+", "--out report", target.example_arguments)
    example = f"voxmill check {name} {words}"
    return command_of(name, check, parameters, _HELP.format(name), example, flags_only=["out"])
