"""What `--help` shows: titled panels, plain value names, and an example that parses."""

import contextlib
import io
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from click.testing import CliRunner

import voxmill
from voxmill.cli import compat, prepare
from voxmill.cli.main import app
from voxmill.options import pop_options
from voxmill.targets.registry import TARGETS

COMMANDS = [
    *(f"{verb} {name}" for verb in ("prepare", "check") for name in TARGETS.built_in),
    *(f"compat {name}" for name in compat.names()),
    "review",
    "phonemize",
]


@cache
def help_of(command, columns=80):
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as out:
        patch.setenv("COLUMNS", str(columns))
        app.main([*command.split(), "--help"], "voxmill", standalone_mode=False)
    return out.getvalue()


def panels_of(command, columns=80):
    return dict(re.findall(r"^(\S.*):\n((?: .*\n)+)", help_of(command, columns), re.MULTILINE))


def parse(words):
    """Return the context of the command that the words name. Wrong flags raise."""
    name, *rest = words
    command = app.get_command(None, name)
    if hasattr(command, "get_command"):
        command = command.get_command(None, rest.pop(0))
    return command.make_context(name, rest)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_example_parses_and_every_flag_is_listed_once(command):
    panels = panels_of(command)
    example = panels.pop("Example").strip()
    assert example.startswith(f"voxmill {command} ")
    context = parse(shlex.split(example)[1:])
    terms = re.findall(r"^  (-[-\w]+(?:, -[-\w]+)*)", "".join(panels.values()), re.MULTILINE)
    names = [name for each in context.command.params for name in each.opts + each.secondary_opts]
    expected = ["-h", "--help", *(name for name in names if name.startswith("-"))]
    assert sorted(", ".join(terms).split(", ")) == sorted(expected)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_plain_ascii_that_fits_80_columns(command):
    text = help_of(command)
    assert re.fullmatch(r"[ -~\n]+", text)
    assert not re.search(r"<\w|list\[", text)
    assert max(map(len, text.partition("\nExample:")[0].splitlines())) < 80


def test_a_wider_terminal_gets_the_same_words_on_longer_lines():
    narrow, wide = (help_of("prepare soundstorm", columns) for columns in (80, 100))
    assert narrow.split() == wide.split()
    assert 90 < max(map(len, wide.partition("\nExample:")[0].splitlines())) < 100


@pytest.mark.parametrize("verb", ["prepare", "check"])
def test_the_trainers_options_come_right_after_the_source_and_the_output(verb):
    first, second, *others = panels_of(f"{verb} gpt-sovits").items()
    assert first[0] == "Input and output"
    assert re.search(r"SOURCE .*--out DIR ", first[1], re.DOTALL)
    assert second[0] == "Options for gpt-sovits"
    assert second[1].startswith("  --version v1|v2|")
    assert "--trainer-dir DIR " in second[1]
    assert "--lexicon FILE " in second[1]
    assert "--slice " in dict(others)["Slicing and transcribing"]
    assert "--min-seconds SECONDS " in dict(others)["Choosing and cleaning clips"]


class Colour(Enum):
    RED, BLUE = "red", "blue"


@dataclass(frozen=True)
class PlainOptions:
    shortest: Annotated[float, "The shortest clip."] = 1.5
    bins: Annotated[int, "Bins."] = 0
    model: Annotated[Path | None, "A model."] = None
    tag: Annotated[list[str], "A tag."] = field(default_factory=list)
    mode: Annotated[Literal["a", "b"] | None, "A mode."] = None
    colour: Annotated[Colour, "A colour."] = Colour.RED
    max_seconds: Annotated[int, "The trainer's limit."] = 9
    fast: Annotated[bool, "Hurry."] = True
    suffix: str = ""


class Levels(voxmill.Target):
    options_type = PlainOptions

    def write(self, items, folder):
        raise NotImplementedError


def test_another_packages_target_needs_no_further_declaration(monkeypatch):
    monkeypatch.setattr(TARGETS, "load", lambda name: Levels)
    panels = panels_of("prepare levels")
    assert [" ".join(line.split()) for line in panels["Options for levels"].splitlines()] == [
        "--shortest NUMBER The shortest clip [default: 1.5].",
        "--bins N Bins [default: 0].",
        "--model PATH A model.",
        "--tag TEXT A tag.",
        "--mode a|b A mode.",
        "--colour red|blue A colour [default: red].",
        "--max-seconds SECONDS The trainer's limit [default: 9].",
        "--fast, --no-fast Hurry [default: on].",
        "--suffix TEXT",
    ]
    assert "--max-seconds" not in panels["Choosing and cleaning clips"]
    assert parse(shlex.split(panels["Example"])[1:]).params["out"]


@dataclass(frozen=True)
class TypedOptions:
    colour: Colour = Colour.RED
    rate: Literal[16000, 24000] = 16000
    band: tuple[int, float] | None = None
    ranks: tuple[int, ...] = ()
    since: datetime | None = None
    maybe: bool | None = None
    fast: bool = True
    until: date | None = None
    price: Decimal | None = None
    anything: Any = None
    tags: Sequence[str] = ()


def test_a_flag_of_any_usual_type_reaches_the_options(monkeypatch):
    monkeypatch.setattr(
        TARGETS, "load", lambda name: type("Typed", (Levels,), {"options_type": TypedOptions})
    )
    found = []
    monkeypatch.setattr(prepare, "run", lambda *call: found.append(call[4]))
    words = "--colour blue --rate 24000 --band 1 2.5 --ranks 3 --ranks 4 --since 2020-01-02"
    others = "--until 2021-03-04 --price 1.10 --anything x --tags a --tags b"
    for flags in ("", f"{words} --no-maybe --no-fast {others}"):
        CliRunner().invoke(app, f"prepare typed a --out b --quiet {flags}", catch_exceptions=False)
    given = TypedOptions(Colour.BLUE, 24000, (1, 2.5), (3, 4), datetime(2020, 1, 2), False, False)
    given = replace(given, until=date(2021, 3, 4), price=Decimal("1.10"), anything="x")
    given = replace(given, tags=["a", "b"])
    assert [pop_options(TypedOptions, each) for each in found] == [TypedOptions(), given]


@pytest.mark.parametrize(
    "words", ["check manifest --voice a --voice=b", "review --voice a x --voice b"]
)
def test_a_second_voice_is_refused(words):
    result = CliRunner().invoke(app, words.split())
    assert result.exit_code == 2
    assert "--voice can be given only once" in result.output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("prepare manifest a --out b --speaker --slice", "--speaker needs a value"),
        ("prepare manifest a --out --workers=1", "--out needs a value"),
        ("check manifest a --replace x --no-quality", "--replace needs a value"),
        ("check manifest a --tier x --tier --strict", "--tier needs a value"),
        ("prepare manifest a --out ''", "the path is empty"),
        ("check manifest ''", "the path is empty"),
        ("cache prune --cache=", "the path is empty"),
    ],
)
def test_a_value_that_was_left_out_is_refused(words, cause):
    done = CliRunner().invoke(app, words)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_a_value_may_look_like_a_flag(monkeypatch):
    found = []
    monkeypatch.setattr(prepare, "run", lambda *call: found.append(call[4]))
    CliRunner().invoke(app, "prepare manifest a --out b --speaker=--slice --replace -- - --quiet")
    assert (found[0]["speaker"], found[0]["replace"]) == ("--slice", [("--", "-")])


@pytest.mark.parametrize("group", ["prepare", "check", "compat"])
def test_no_commands_summary_is_cut(group):
    assert "..." not in panels_of(group)["Commands"]
