"""Defines `voxmill cache`. Each command imports its work late, so that help stays quick."""

import json
import sys
from pathlib import Path

import click

from voxmill.cli.panels import to_path
from voxmill.errors import UsageError
from voxmill.report.units import counted, parse_age, parse_size, show_size

_folder_option = click.option(
    "--cache",
    type=to_path,
    metavar="DIR",
    help="The cache [default: VOXMILL_CACHE, or your user cache].",
)
_REASONS = {
    "old": "not used for that long",
    "over-size": "over the size",
    "damaged": "damaged",
    "abandoned": "left unfinished",
    "compacted": "compacted",
    "outdated": "shortcuts to files that have gone",
}


@click.group("cache")
def commands() -> None:
    """Look into the cache, check it, or make it smaller."""


@commands.command()
@_folder_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(cache: Path | None, as_json: bool) -> None:
    """Show the folder, and each step's entries, shards and bytes."""
    from voxmill.cache.contents import Usage, usage_by_kind

    steps = usage_by_kind(folder := _folder(cache))
    total = Usage(*map(sum, zip(Usage(0, 0, 0), *steps.values(), strict=True)))
    if as_json:
        listed = {name: step._asdict() for name, step in steps.items()}
        click.echo(
            json.dumps({"folder": str(folder), **total._asdict(), "steps": listed}, indent=2)
        )
        return
    width = max(map(len, ["Total", *steps]))
    click.echo(f"Cache: {folder}\n{'Step':<{width}} {'Entries':>13} {'Shards':>9} {'Size':>10}")
    for name, (entries, shards, size) in [*steps.items(), ("Total", total)]:
        click.echo(f"{name:<{width}} {entries:>13,} {shards:>9,} {show_size(size):>10}")


@commands.command()
@_folder_option
def verify(cache: Path | None) -> None:
    """Check every checksum. Exits 1 if anything is damaged."""
    from voxmill.cache import contents

    checked = damaged = 0
    for path, damage in contents.verify(folder := _folder(cache)):
        checked += 1
        if damage:
            damaged += 1
            click.echo(f"{path}: {damage}.")
    click.echo(f"Checked {counted(checked, 'file')} in {folder}: {damaged or 'none'} damaged.")
    if damaged:
        click.echo("`voxmill cache prune` removes what is damaged and keeps the rest.")
        sys.exit(1)


@commands.command()
@_folder_option
@click.option("--older-than", metavar="AGE", help="Remove what was last used before, as in 30d.")
@click.option(
    "--max-size", metavar="SIZE", help="Remove the longest unused, down to a size like 20GB."
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def prune(cache: Path | None, older_than: str | None, max_size: str | None, dry_run: bool) -> None:
    """Compact, and remove what is damaged or over a limit. Safe beside a running job."""
    from voxmill.cache.pruning import Pruning

    seconds = None if older_than is None else parse_age("--older-than", older_than)
    size = None if max_size is None else parse_size("--max-size", max_size)
    pruning = Pruning(_folder(cache), dry_run)
    pruning.run(seconds, size)
    removed, wrote = ("Would remove", "Would write") if dry_run else ("Removed", "Wrote")
    for reason, count in pruning.removed.items():
        freed = show_size(pruning.removed_bytes[reason])
        click.echo(f"{removed} {counted(count, 'file')} ({freed}): {_REASONS[reason]}.")
    if pruning.written:
        click.echo(
            f"{wrote} {counted(pruning.written, 'file')} in place of those compacted or damaged."
        )
    if pruning.stuck:
        click.echo(
            f"Could not remove {counted(len(pruning.stuck), 'file')}, such as {pruning.stuck[0]}. "
            "Prune again when no job is running, or check the folder's permissions."
        )
    elif not pruning.removed:
        click.echo(f"Nothing to prune in {pruning.cache}.")


def _folder(given: Path | None) -> Path:
    from voxmill.cache.store import default_folder
    from voxmill.storage.urls import refuse_url

    refuse_url("--cache", folder := given or default_folder())
    if folder.is_file():
        raise UsageError(f"--cache: {folder} is a file. Name the cache's folder.")
    return folder.absolute()
