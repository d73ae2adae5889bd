"""Defines `voxmill review`."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from voxmill.cli.flags import CallOptions, command_of, flags, paths
from voxmill.cli.panels import Command
from voxmill.cli.prepare import SOURCES_HELP
from voxmill.cli.terminal import progress_bars, show_lines
from voxmill.corpus.ledger import Entry
from voxmill.options import DeviceOptions, ReadOptions, RunOptions, pop_options
from voxmill.pipeline.call import REVIEW_OPTIONS, SONG_REVIEW_OPTIONS
from voxmill.quality.options import CurationOptions
from voxmill.reshape.options import USUAL_CORRECTIONS, SpeechOptions
from voxmill.review.access import grant_access, opened_in_browser
from voxmill.review.loading import open_editor
from voxmill.review.server import listen, serve
from voxmill.singing.options import SongOptions
from voxmill.targets.diffsinger.options import DiffSingerOptions

_HELP = """Listen to clips and correct them in a browser, the worst first.

Each change is saved at once to the corrections file, and never to the sources. Give the options
for reading and slicing that you would give `prepare`. Labelled songs are judged as for DiffSinger,
and need its dictionary.
"""
_MOST_STALE = 5


@dataclass(frozen=True)
class _ReviewOptions:
    sources: list[Path] = field(default_factory=list)
    corrections: Annotated[Path, "Where your changes are saved.", "FILE"] = USUAL_CORRECTIONS
    target: Annotated[str | None, "Also flag what this trainer would drop.", "NAME"] = None
    out: Annotated[Path | None, "With --speakers: the output whose names to use.", "DIR"] = None
    port: Annotated[int, "The port on 127.0.0.1. 0 picks any free port."] = 0
    browser: Annotated[bool, "Open the page in your browser."] = True


def command(name: str) -> Command:
    parameters = [
        paths("sources", "SOURCE", SOURCES_HELP),
        *flags(
            _ReviewOptions, only=["corrections", "target", "out", "port", "browser"], panel="Review"
        ),
        *flags(ReadOptions),
        *flags(SpeechOptions, only=REVIEW_OPTIONS),
        *flags(DiffSingerOptions, only=SONG_REVIEW_OPTIONS, panel=SongOptions.panel),
        *flags(SongOptions, only=SONG_REVIEW_OPTIONS),
        *flags(CurationOptions, DeviceOptions, RunOptions, only=REVIEW_OPTIONS),
        *flags(CallOptions),
    ]
    example = "voxmill review recordings --target gpt-sovits"
    return command_of(name, _review, parameters, _HELP, example)


def _review(options: dict[str, Any]) -> None:
    asked, quiet = pop_options(_ReviewOptions, options), pop_options(CallOptions, options).quiet
    target = asked.target or ("diffsinger" if SONG_REVIEW_OPTIONS & options.keys() else None)
    with listen(asked.port) as listener:
        with progress_bars(quiet=quiet) as bars:
            given = options | {"target": target, "out": asked.out}
            editor = open_editor(asked.sources, asked.corrections, given, bars)
        with editor:
            access = grant_access(asked.corrections, listener.getsockname()[1])
            print(access.address, flush=True)
            if not quiet:
                _show_start(asked.corrections, editor.stale)
            with opened_in_browser(access.address) if asked.browser else nullcontext():
                serve(listener, editor, asked.corrections, access)


def _show_start(corrections: Path, stale: Sequence[Entry]) -> None:
    lines = [
        f"{entry.source}: {entry.code}: {entry.message}" for entry in islice(stale, _MOST_STALE)
    ]
    if len(stale) > _MOST_STALE:
        lines.append(f"{len(stale):,} corrections no longer fit. `check` lists them all.")
    name = f'"{corrections}"' if " " in str(corrections) else corrections
    lines.append("Review the clips at that address, and keep it to yourself. Ctrl-C ends.")
    if corrections == USUAL_CORRECTIONS:
        lines.append(f"Each change is saved at once to {name}, which `prepare` applies from here.")
    else:
        lines.append(f"Each change is saved at once. Give `prepare`: --corrections {name}")
    show_lines(lines)
