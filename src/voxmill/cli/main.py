"""Defines the `voxmill` command, and turns errors into exit statuses."""

import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from voxmill.cli import cache
from voxmill.cli.stopping import stoppable
from voxmill.errors import UsageError, VoxmillError


class _LazyGroup(click.Group):
    """Takes its commands from the module of its name, which it imports when one is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_module_of(self).names())

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        return _module_of(self).command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List each command's whole summary, where click would cut it at the line's end."""
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(n, each.get_short_help_str(200)) for n, each in commands.items()])


class _LazyCommand(click.Command):
    """Appears in the list of commands, and imports the real one only when it is called."""

    def make_context(self, *arguments: Any, **named: Any) -> Any:
        return _module_of(self).command(self.name).make_context(*arguments, **named)


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with stoppable():  # Here, or click would take Ctrl-C for an error.
            return super().invoke(ctx)


def _module_of(command: click.Command) -> Any:
    return importlib.import_module(f"voxmill.cli.{command.name}")


@click.group(
    cls=_Root,
    commands=[
        _LazyGroup("prepare", help="Write a trainer's data, with an account of every clip."),
        _LazyGroup("check", help="Say what a trainer would drop, and which clips would hurt it."),
        _LazyCommand("review", help="Listen to clips and correct them in a browser."),
        _LazyCommand("phonemize", help="Turn lines of text into lines of phonemes."),
        _LazyGroup("compat", help="Stand in for a trainer's own preparation script."),
        cache.commands,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="voxmill", message="%(prog)s %(version)s")
def app() -> None:
    """Turn recordings and labels into training data for voice models."""


def main() -> None:
    # This process does no linear algebra, and starting the threads for it takes 0.1 s of CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A corpus is many small objects and no cycles: the default rate of collection only costs.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A path need not fit the console's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="voxmill")
    except (VoxmillError, OSError) as error:
        from voxmill.cli.terminal import show_error

        show_error(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # Or the interpreter walks every object once more on its way out.
