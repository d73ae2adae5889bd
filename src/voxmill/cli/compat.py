"""Defines `voxmill compat`, whose commands take the flags of the scripts that they replace."""

import importlib
from typing import Any

from voxmill.cli.flags import CallOptions, command_of, flags
from voxmill.cli.panels import Command
from voxmill.cli.terminal import show_run
from voxmill.errors import UsageError
from voxmill.options import ReadOptions, RunOptions, pop_options

# Each command's module in `voxmill.compat`, which has `Flags` and `call`, and an example.
_SCRIPTS = {
    "diffsinger-binarize": ("diffsinger", "--config my_voice.yaml"),
    "fish-build-dataset": ("fish_speech", "--input data --output data/protos"),
    "gpt-sovits-semantic": (
        "gpt_sovits",
        "--inp-list a.list --opt logs/a --pretrained-s2g s2G.pth",
    ),
    "soundstorm-phones": ("soundstorm", "--dump_dir dump --nshard 3 --rank 0"),
}
_SHARED = ("encoding", "cache", "strict", "quiet")

names = _SCRIPTS.keys


def command(name: str) -> Command:
    if name not in _SCRIPTS:
        raise UsageError(f"Unknown command {name!r}. Use one of: {', '.join(_SCRIPTS)}")
    module, words = _SCRIPTS[name]
    script = importlib.import_module(f"voxmill.compat.{module}")

    def call(options: dict[str, Any]) -> None:
        quiet = pop_options(CallOptions, options).quiet
        show_run(lambda bars: script.call(options, bars), quiet=quiet)

    parameters = [
        *flags(script.Flags, panel=f"Options for {name}", underscores=module == "soundstorm"),
        *flags(ReadOptions, RunOptions, CallOptions, only=_SHARED),
    ]
    example = f"voxmill compat {name} {words}"
    return command_of(name, call, parameters, script.Flags.__doc__, example)
