"""Declares options once, for the command line, recipe files and Python.

A group of options is a dataclass whose fields are `Annotated[type, "help text"]`. A third item,
such as "FILE", names the value in `--help`. A shared group's `panel` is its title there.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_type_hints

import msgspec

from voxmill.errors import UsageError
from voxmill.storage.urls import refuse_url, url_of

_Group = TypeVar("_Group")
_MAY_BE_URLS = {"sources", "out", "audio_dir", "symbols"}


@dataclass(frozen=True)
class ReadOptions:
    panel: ClassVar[str] = "Reading the sources"
    speaker: Annotated[str | None, "The speaker, for clips whose labels give none.", "NAME"] = None
    language: Annotated[
        str | None, "The language, such as en, for clips that give none.", "CODE"
    ] = None
    encoding: Annotated[str, "The label files' encoding, such as cp932.", "NAME"] = "utf-8-sig"
    format: Annotated[str | None, "The sources' layout, if it is not recognised.", "NAME"] = None
    audio_dir: Annotated[Path | None, "Look here for the audio that a list names."] = None
    text_extension: Annotated[
        list[str],
        "The ending of the transcripts beside the audio. Repeat it for several texts per clip "
        "[default: the first found of .normalized.txt, .lab and .txt].",
        "ENDING",
    ] = field(default_factory=list)
    columns: Annotated[
        list[str],
        "A list's columns in order, such as path,text,speaker (- skips a column). Or the header "
        "or key that holds a field, such as text=caption.",
        "NAMES",
    ] = field(default_factory=list)
    tier: Annotated[
        list[str], "The TextGrid tier that holds the utterances. Repeat it for several.", "NAME"
    ] = field(default_factory=list)
    replace: Annotated[
        list[tuple[str, str]],
        "Replace a regular expression in every text, before markup is removed. Repeatable.",
        "PATTERN TEXT",
    ] = field(default_factory=list)
    keep_markup: Annotated[bool, "Leave markup in the texts. --replace still applies."] = False
    directions: Annotated[
        Literal["remove", "markers", "keep"] | None,
        "What to do with stage directions such as (laughs). markers keeps only those in ASCII () "
        "and [] [default: remove; for fish-speech, markers].",
    ] = None

    def __post_init__(self) -> None:
        for pattern, text in self.replace:
            _check_replacement(pattern, text)
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise UsageError(f"--encoding: {self.encoding!r} is not a text encoding.") from None
        if self.audio_dir and not (url_of(self.audio_dir) or self.audio_dir.is_dir()):
            raise UsageError(f"--audio-dir: {self.audio_dir} is not a folder.")

    def text_endings(self) -> list[str]:
        return ["." + ending.lower().lstrip(".") for ending in self.text_extension]


def _check_replacement(pattern: str, text: str) -> None:
    if not pattern:
        raise UsageError("--replace: the pattern is empty. Give a pattern, and then its text.")
    if re.fullmatch(r"\[\w+\]", pattern):  # Meant as a tag, it would eat letters of every text.
        raise UsageError(
            f"--replace: {pattern} matches each of those characters. For the brackets too, write "
            f"{re.escape(pattern)}; if you do mean each character, write ({pattern})."
        )
    try:
        compiled = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(
            f"--replace: {pattern[:200]} is not a regular expression: {error}. "
            f"To match it as it stands, write {re.escape(pattern[:200])}"
        ) from None
    try:
        compiled.sub(text, "")
    except (re.error, IndexError) as error:
        raise UsageError(
            f"--replace: the text {text[:200]} is not usable: {error}. "
            "Write \\1 for the pattern's first group, and \\\\ for a backslash."
        ) from None


@dataclass(frozen=True)
class RunOptions:
    """Holds the options that say how to run. None of them changes the data."""

    panel: ClassVar[str] = "Running"
    cache: Annotated[
        Path | None, "The cache [default: VOXMILL_CACHE, or your user cache folder].", "DIR"
    ] = None
    workers: Annotated[int | None, "Worker processes [default: one per core]."] = None
    shard: Annotated[
        str | None, "Only fill the cache, for part R of N of the recordings. R starts at 0.", "R/N"
    ] = None
    ray: Annotated[str | None, "Compute on this Ray cluster, such as auto.", "ADDRESS"] = None
    dry_run: Annotated[bool, "Write nothing; estimate the time and the disk space."] = False
    table: Annotated[
        Path | None, "Write each clip's verdict and measurements, as .parquet or .csv.", "FILE"
    ] = None
    strict: Annotated[bool, "Write nothing if a clip is rejected or coverage has gaps."] = False
    force: Annotated[bool, "Replace files that voxmill did not write, or that you edited."] = False

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"--workers must be at least 1, not {self.workers}.")
        if self.shard is not None:
            self.rank_and_count()

    def rank_and_count(self) -> tuple[int, int]:
        match = re.fullmatch(r" *(\d{1,9}) */ *(\d{1,9}) *", self.shard or "", re.ASCII)
        if not match or int(match[1]) >= int(match[2]):
            raise UsageError(f"--shard takes R/N, such as 0/3, 1/3 and 2/3, not {self.shard!r}.")
        return int(match[1]), int(match[2])


@dataclass(frozen=True)
class DeviceOptions:
    panel: ClassVar[str] = "Where models run"
    device: Annotated[
        Literal["auto", "cpu", "cuda", "mps"], "auto picks cuda if it can, else mps, else cpu."
    ] = "auto"
    device_id: Annotated[str, "The CUDA devices to use, such as 0,1.", "N,N"] = "0"
    workers_per_device: Annotated[int, "Processes per device, each with the models loaded."] = 1

    def __post_init__(self) -> None:
        if not re.fullmatch(r" *\d{1,3}( *, *\d{1,3})* *", self.device_id, re.ASCII):
            raise UsageError(f"--device-id takes numbers such as 0,1, not {self.device_id!r}.")
        if self.device in ("cpu", "mps") and self._numbers() != [0]:
            raise UsageError(f"--device-id is for CUDA. There is only one {self.device} device.")
        if not 1 <= self.workers_per_device <= 256:
            raise UsageError(
                f"--workers-per-device must be from 1 to 256, not {self.workers_per_device}."
            )

    def per_worker(self) -> list[str]:
        """List each worker's device. Devices alternate, so that a few tasks reach them all."""
        is_single = self.device in ("cpu", "mps")
        names = [self.device if is_single else f"{self.device}:{n}" for n in self._numbers()]
        return names * self.workers_per_device

    def _numbers(self) -> list[int]:
        return list(dict.fromkeys(map(int, self.device_id.split(","))))


def pop_options(group: type[_Group], given: dict[str, Any]) -> _Group:
    """Remove the group's options from `given`, and check their types."""
    names = [each.name for each in fields(group)]  # type: ignore[arg-type]
    taken = {name: given.pop(name) for name in names if name in given}
    for name, kind in get_type_hints(group).items() if taken else ():
        if type(taken.get(name)) is int and kind in (str, str | None):  # TOML's `speaker = 19`.
            taken[name] = str(taken[name])
    _refuse_urls(group, taken)
    try:
        plain = msgspec.to_builtins(taken, enc_hook=str)
        return msgspec.convert(plain, group, dec_hook=lambda kind, value: kind(value))
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad option: {str(error).replace('$.', '')}.") from None


def _refuse_urls(group: type, taken: Mapping[str, Any]) -> None:
    """Raise if an option that names a local file, folder or model is a URL."""
    for name, hint in get_type_hints(group, include_extras=True).items() if taken else ():
        if name in taken and name not in _MAY_BE_URLS and _names_files(hint):
            for value in taken[name] if isinstance(taken[name], list | tuple) else [taken[name]]:
                refuse_url(f"--{name.replace('_', '-')}", str(value))


def _names_files(hint: object) -> bool:
    return hint in (Path, "FILE", "DIR", "MODEL") or any(map(_names_files, get_args(hint)))


def refuse_unknown(left_over: Mapping[str, Any]) -> None:
    if left_over:
        raise UsageError(f"Unknown option: {', '.join(left_over)}.")
