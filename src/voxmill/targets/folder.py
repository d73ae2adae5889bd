"""The output folder, which changes only once everything is ready.

voxmill's own records live in `.voxmill/`, one set per *owner* (a target), so that several can
share a folder with each other and with the trainer's checkpoints.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TextIO

import filelock
import msgspec

from voxmill.errors import VoxmillError
from voxmill.formats.names import is_portable
from voxmill.hashing import digest

_FORMAT = 1
_REPORT = "voxmill-report"
_SMALL = 4096  # There can be a file this small for every clip: too many to wait on the disk for.


class _Listing(msgspec.Struct):
    """The files that an owner has written, or was about to."""

    version: int
    report: str
    """The stem of its report's name."""
    files: set[str] = set()
    editable: dict[str, set[str]] = {}
    """The hashes that each such file has if the user has left it alone."""


class OutputFolder:
    """Files are staged under numbers, which no trainer matches, and named by `publish`."""

    def __init__(self, path: Path, owner: str, *, force: bool = False) -> None:
        self.path = path
        self._force = force
        self._records = path / ".voxmill"
        self._listing_file = self._records / f"{owner}.json"
        self._staging = self._records / f"{owner}.staging"
        self._lock = filelock.FileLock(self._records / f"{owner}.lock", blocking=False)
        self._owner = owner
        self._staged: dict[str, Path] = {}
        self._folded: set[str] = set()
        self._small: set[str] = set()
        self._folders: set[str] = set()
        self._spared: set[Path] = set()
        self._editable: dict[str, set[str]] = {}

    def __enter__(self) -> Self:
        self._records.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise VoxmillError(
                f"Another voxmill run is writing to {self.path}. Wait, or choose another --out."
            ) from None
        try:
            self._listing = self._open_listing()
            self.discard()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        self._lock.release()

    def stage(self, name: str) -> Path:
        """Where to write the file that will be `name`, a relative path with forward slashes."""
        if not is_portable(name):
            raise VoxmillError(f"{name!r} is not a file name that every system accepts.")
        if name.casefold() in self._folded:
            raise VoxmillError(f"Two output files are named {name!r}, letter case aside.")
        self.require_replaceable(name)
        self._folded.add(name.casefold())
        self._staged[name] = self._staging / f"{len(self._staged)}.part"
        return self._staged[name]

    def write(self, name: str, content: bytes, *, editable: bool = False) -> None:
        """Stage a small file. An `editable` one is left to the user once they have edited it."""
        existing = self.path / name
        is_foreign = existing.is_file() and not self._is_ours(name)
        if is_foreign and existing.read_bytes() == content:
            return  # It may be the very input that was copied, so it stays the user's.
        self.stage(name).write_bytes(content)
        if len(content) < _SMALL:
            self._small.add(name)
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
        existing = self.path / name
        if existing.is_dir():
            raise VoxmillError(f"{existing} is a folder, where a file must go. Move it away.")
        if self._force or not existing.exists() or self._is_ours(name):
            return
        reason = "was not written by voxmill"
        if name in self._listing.editable:
            reason = "has been edited since voxmill wrote it"
        raise VoxmillError(f"{existing} {reason}. Move it away, or replace it with --force.")

    def strays(self, pattern: str) -> list[str]:
        """The files at any depth that match `pattern`, and that this run will leave as they are."""
        names = (path.relative_to(self.path).as_posix() for path in self.path.rglob(pattern))
        return sorted(set(names) - self._staged.keys() - self._listing.files)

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
            not name.startswith(self.report_stem) and (self.path / name).exists()
            for name in self._listing.files
        )

    def discard(self) -> None:
        """Forget what has been staged."""
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(exist_ok=True)
        self._staged, self._folded, self._small, self._editable = {}, set(), set(), {}
        self._folders = set()

    def publish(self, *, replace_output: bool = True) -> None:
        """Name the staged files, the report last, and remove those that are no longer written."""
        old, report = self._listing, f"{self.report_stem}.json"
        for name, staged in self._staged.items():
            self.require_replaceable(name)
            if name not in self._small:
                _sync(staged)
        files = self._staged.keys() - self._editable.keys()
        either = {name: old.editable.get(name, set()) | new for name, new in self._editable.items()}
        self._save(old.files | files, old.editable | either)

        if replace_output:
            (self.path / report).unlink(missing_ok=True)
            for name in (old.files | old.editable.keys()) - self._staged.keys():
                if self._is_ours(name) and (self.path / name).resolve() not in self._spared:
                    (self.path / name).unlink(missing_ok=True)
        for name in self._folders:
            (self.path / name).mkdir(parents=True, exist_ok=True)
        for name in sorted(self._staged, key=lambda name: name == report):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            self._staged[name].replace(self.path / name)
        if replace_output:
            self._save(files, old.editable | self._editable)

    def _is_ours(self, name: str) -> bool:
        if (hashes := self._listing.editable.get(name)) and (self.path / name).is_file():
            return digest((self.path / name).read_bytes()).hex() in hashes
        return name in self._listing.files or name.startswith(f"{self.report_stem}.")

    def _open_listing(self) -> _Listing:
        with filelock.FileLock(self._records / "owners.lock"):
            if not self._listing_file.exists():
                is_first = not any(self._records.glob("*.json"))
                stem = _REPORT if is_first else f"{_REPORT}-{self._owner}"
                self._listing = _Listing(_FORMAT, stem)
                self._save(set(), {})
        try:
            listing = msgspec.json.decode(self._listing_file.read_bytes(), type=_Listing)
        except msgspec.DecodeError as error:
            raise self._bad_listing(f"is damaged ({error})") from None
        if listing.version != _FORMAT:
            raise self._bad_listing("comes from a newer voxmill")
        names = [listing.report, *listing.files, *listing.editable]
        if not all(map(is_portable, names)):
            raise self._bad_listing("names a file outside the folder")
        return listing

    def _bad_listing(self, problem: str) -> VoxmillError:
        return VoxmillError(f"{self._listing_file} {problem}. Delete it, and run with --force.")

    def _save(self, files: set[str], editable: dict[str, set[str]]) -> None:
        self._listing = _Listing(_FORMAT, self.report_stem, files, editable)
        unfinished = self._listing_file.with_suffix(".part")
        unfinished.write_bytes(msgspec.json.encode(self._listing, order="deterministic"))
        _sync(unfinished)
        unfinished.replace(self._listing_file)


def _sync(path: Path) -> None:
    """Without this, a power cut can leave an empty file under the new name."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
