"""The output folder, which changes only once everything is ready.

voxmill's own records live in `.voxmill/`, one set per *owner* (a target), so that several can
share a folder with each other and with the trainer's checkpoints.
"""

# A `Path` for each of millions of files costs more than the system calls do.
# ruff: noqa: PTH103, PTH105, PTH116, PTH123

import fnmatch
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Self, TextIO

import filelock
import msgspec

from voxmill.errors import VoxmillError
from voxmill.formats.names import is_portable
from voxmill.hashing import digest
from voxmill.targets.listing import Listing, read_listing, write_listing
from voxmill.targets.mishaps import explained
from voxmill.targets.register import Register

_RECORDS = ".voxmill"
_REPORT = "voxmill-report"
_SMALL = 4096  # There can be a file this small for every clip: too many to wait on the disk for.
_STAGED_TOGETHER = 4096  # In one folder. Some file systems crawl, or stop, at millions.


class OutputFolder:
    """Files are staged under numbers, which no trainer matches, and named by `publish`."""

    def __init__(self, path: Path, owner: str, *, force: bool = False) -> None:
        self.path = path
        self._force = force
        self._records = path / _RECORDS
        self._listing_file = self._records / f"{owner}.json"
        self._staging = self._records / f"{owner}.staging"
        self._lock = filelock.FileLock(self._records / f"{owner}.lock", blocking=False)
        self._owner = owner
        self._folders: set[str] = set()
        self._spared: set[Path] = set()
        self._editable: dict[str, set[str]] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.push(self._explain)
            self._records.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(self._lock)
            except filelock.Timeout:
                raise VoxmillError(
                    f"Another voxmill run is writing to {self.path}. Wait, or choose another --out."
                ) from None
            self._names = stack.enter_context(closing(Register()))
            self._listing = self._open_listing()
            self.discard()
            stack.callback(shutil.rmtree, self._staging, ignore_errors=True)
            stack.push(self._explain)  # While the staged files still show which disk is full.
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def stage(self, name: str) -> Path:
        """Where to write the file that will be `name`, a relative path with forward slashes."""
        return Path(self._stage(name, self._mode(_portable(name)), is_small=False))

    def write(self, name: str, content: bytes, *, editable: bool = False) -> None:
        """Stage a small file. An `editable` one is left to the user once they have edited it."""
        mode = self._mode(_portable(name))
        is_foreign = stat.S_ISREG(mode) and not self._is_ours(name)
        if is_foreign and (self.path / name).read_bytes() == content:
            return  # It may be the very input that was copied, so it stays the user's.
        with open(self._stage(name, mode, is_small=len(content) < _SMALL), "wb") as file:
            file.write(content)
        if editable:
            self._editable[name] = {digest(content).hex()}

    def open(self, name: str) -> TextIO:
        """Stage a text file, to be written a line at a time."""
        return self.stage(name).open("w", encoding="utf-8", newline="\n")

    def make(self, name: str) -> None:
        """Have this folder exist, though no file may go into it."""
        self._folders.add(name)

    def spare(self, inputs: Iterable[Path]) -> None:
        """Never remove these: the run has read them, though it may no longer write them."""
        self._spared |= {path.resolve() for path in inputs}

    def require_replaceable(self, name: str) -> None:
        self._require_replaceable(name, self._mode(name))

    def strays(self, pattern: str) -> list[str]:
        """The files at any depth that match `pattern`, and that this run will leave as they are."""
        found = _matches(self.path, "", pattern.split("/"), at_any_depth=True)
        return sorted(n for n in found if not self._is_known(n))

    @property
    def report_stem(self) -> str:
        """The name of this owner's report files, less the extension."""
        return self._listing.report

    def other_summaries(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """The reports of the other owners' output, each with its summary."""
        for path in sorted(self.path.glob(f"{_REPORT}*.json")):
            if path.stem != self.report_stem and not path.stem.endswith(".failed"):
                with suppress(OSError, msgspec.DecodeError, LookupError):  # It is being replaced.
                    yield path, msgspec.json.decode(path.read_bytes())["summary"]

    def has_output(self) -> bool:
        return any(
            not name.startswith(self.report_stem) and self._mode(name)
            for name in self._names.listed()
        )

    def discard(self) -> None:
        """Forget what has been staged."""
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(exist_ok=True)
        self._names.unstage()
        self._editable, self._folders = {}, set()

    def publish(self, *, replace_output: bool = True) -> None:
        """Name the staged files, the report last, and remove those that are no longer written."""
        edited, report = self._listing.editable, f"{self.report_stem}.json"
        for number, name, is_small in self._names.staged():
            self.require_replaceable(name)
            if not is_small:
                _sync(self._place(number))
        known_by_hash = [name for name in self._editable if not self._names.is_listed(name)]
        self._names.list_staged()
        self._names.unlist(known_by_hash)
        either = {name: edited.get(name, set()) | new for name, new in self._editable.items()}
        self._save(edited | either)

        if replace_output:
            (self.path / report).unlink(missing_ok=True)
            self._remove(self._names.stale())
            self._remove(name for name in edited if not self._names.is_staged(name))
        for name in self._folders:
            (self.path / name).mkdir(parents=True, exist_ok=True)
        last = None
        for number, name, _ in self._names.staged():
            if name == report:
                last = number
            else:
                self._rename(number, name)
        if replace_output:  # Before the report, which vouches for every file that is listed.
            self._names.unlist_stale()
            self._names.unlist(self._editable)
            self._save(edited | self._editable)
        if last is not None:
            self._rename(last, report)

    def _stage(self, name: str, mode: int, *, is_small: bool) -> str:
        self._require_replaceable(name, mode)
        if (number := self._names.stage(name, is_small=is_small)) is None:
            raise VoxmillError(f"Two output files are named {name!r}, letter case aside.")
        if not number % _STAGED_TOGETHER:
            Path(self._place(number)).parent.mkdir(exist_ok=True)
        return self._place(number)

    def _place(self, number: int) -> str:
        return f"{self._staging}/{number // _STAGED_TOGETHER}/{number % _STAGED_TOGETHER}.part"

    def _mode(self, name: str) -> int:
        """Of what bears that name now; 0 if nothing does."""
        try:
            return os.stat(f"{self.path}/{name}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return 0

    def _require_replaceable(self, name: str, mode: int) -> None:
        if stat.S_ISDIR(mode):
            raise VoxmillError(
                f"{self.path / name} is a folder, where a file must go. Move it away."
            )
        if self._force or not mode or self._is_ours(name):
            return
        reason = "was not written by voxmill"
        if name in self._listing.editable:
            reason = "has been edited since voxmill wrote it"
        raise VoxmillError(
            f"{self.path / name} {reason}. Move it away, or replace it with --force."
        )

    def _is_ours(self, name: str) -> bool:
        if (hashes := self._listing.editable.get(name)) and (self.path / name).is_file():
            return digest((self.path / name).read_bytes()).hex() in hashes
        return self._names.is_listed(name) or name.startswith(f"{self.report_stem}.")

    def _is_known(self, name: str) -> bool:
        try:
            return self._names.is_staged(name) or self._names.is_listed(name)
        except UnicodeEncodeError:  # voxmill writes no name that is not Unicode.
            return False

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.path / name
            if self._is_ours(name) and not (self._spared and path.resolve() in self._spared):
                path.unlink(missing_ok=True)

    def _rename(self, number: int, name: str) -> None:
        staged, final = self._place(number), f"{self.path}/{name}"
        try:
            os.replace(staged, final)
        except FileNotFoundError:
            os.makedirs(final.rpartition("/")[0], exist_ok=True)
            os.replace(staged, final)

    def _open_listing(self) -> Listing:
        with filelock.FileLock(self._records / "owners.lock"):
            if not self._listing_file.exists():
                is_first = not any(self._records.glob("*.json"))
                stem = _REPORT if is_first else f"{_REPORT}-{self._owner}"
                write_listing(self._listing_file, Listing(stem), ())
        return read_listing(self._listing_file, self._names.list_earlier)

    def _save(self, editable: dict[str, set[str]]) -> None:
        self._listing = Listing(self.report_stem, editable)
        write_listing(self._listing_file, self._listing, self._names.listed())

    def _explain(self, _type: object, error: BaseException | None, _trace: object) -> None:
        if plain := explained(error, self.path):
            raise plain from error


def _portable(name: str) -> str:
    if not is_portable(name):
        raise VoxmillError(f"{name!r} is not a file name that every system accepts.")
    return name


def _matches(root: Path, start: str, parts: list[str], *, at_any_depth: bool) -> Iterator[str]:
    """As `Path.rglob`, which would hold all that it has found."""
    with suppress(PermissionError, FileNotFoundError), os.scandir(root / start) as entries:
        for entry in entries:
            name = start + entry.name
            if fnmatch.fnmatch(entry.name, parts[0]):
                if len(parts) == 1:
                    yield name
                elif entry.is_dir():
                    yield from _matches(root, f"{name}/", parts[1:], at_any_depth=False)
            if at_any_depth and entry.name != _RECORDS and entry.is_dir(follow_symlinks=False):
                yield from _matches(root, f"{name}/", parts, at_any_depth=True)


def _sync(path: str) -> None:
    """Without this, a power cut can leave an empty file under the new name."""
    with open(path, "r+b", buffering=0) as file:
        os.fsync(file.fileno())
