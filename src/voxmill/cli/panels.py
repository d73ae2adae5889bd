"""Defines the commands' class, which prints help in titled panels that any console can show."""

import textwrap
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import click

FIRST_PANEL = "Input and output"
_INDENT = " " * 28
# A second of these looks as if it added to the first. Of any other flag, the last counts.
_ONLY_ONE = {
    "--voice": "Join one person's samples into one file. To keep several people, use --speakers.",
    "--where": "Join the conditions with `and`.",
    "--lexicon": "Join the files.",
    "--corrections": "Name one file.",
    "--recipe": "Join the files.",
    "--audio-dir": "Name a folder above them all.",
}


def to_path(word: str) -> Path:
    """Convert a word to a path. An empty one, as from an unset variable, would mean this folder."""
    if not word:
        raise click.BadParameter("the path is empty. For the current folder, write a dot.")
    return Path(word)


class Flag(click.Option):
    """Appears in the panel with this title."""

    def __init__(self, names: list[str], panel: str, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.panel = panel


class Positional(click.Argument):
    """Appears in the first panel, with its text."""

    panel = FIRST_PANEL

    def __init__(self, name: str, text: str, **settings: Any) -> None:
        super().__init__([name], required=False, **settings)
        self.help = text

    def get_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [f"[{self.metavar}]" + ("" if self.nargs == 1 else "...")]


class Command(click.Command):
    """Groups its flags by their `panel`, and shows its `epilog` as an example."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        names = {name for flag in self.get_params(ctx) for name in flag.opts + flag.secondary_opts}
        for flag in given:
            for word in _words(values.get(flag.name)) if isinstance(flag, click.Option) else ():
                # Or a value that was left out would cost the next flag too.
                is_flag = word.startswith("--") and word.partition("=")[0] in names
                if is_flag and word in args:
                    ctx.fail(f"{flag.opts[0]} needs a value, and {word} is the next flag.")
        for flag, count in Counter(given).items():
            if count > 1 and (advice := _ONLY_ONE.get(flag.opts[0])):
                ctx.fail(f"{flag.opts[0]} can be given only once. {advice}")
        return super().parse_args(ctx, args)

    def format_arguments(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write nothing, since the first panel has them."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        panels, title = defaultdict[str, list[str]](list), ""
        for flag in self.get_params(ctx):
            title = getattr(flag, "panel", None) or title  # --help joins the last panel.
            panels[title].append(_row(flag, formatter.width))
        for title, rows in panels.items():
            formatter.write("\n".join([f"\n{title}:", *rows, ""]))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.epilog}\n")  # One line, so that it can be pasted.


def _words(value: object) -> list[str]:
    """List the words in what the parser has collected for one flag."""
    if isinstance(value, list | tuple):
        return [word for each in value for word in _words(each)]
    return [value] if isinstance(value, str) else []


def _row(flag: Any, width: int) -> str:
    names = sorted((name for name in flag.opts if name.startswith("-")), key=len)
    term = "  " + f"{', '.join([*names, *flag.secondary_opts])} {flag.metavar or ''}".strip()
    words = (flag.help or "").replace("[default: ", "[default:\0")  # No line ends there.
    wrapper = textwrap.TextWrapper(width, _INDENT, _INDENT, break_on_hyphens=False)
    text = wrapper.fill(words).replace("\0", " ")
    fits = len(term) + 2 <= len(_INDENT)
    return term + text[len(term) :] if fits else f"{term}\n{text}".rstrip()
