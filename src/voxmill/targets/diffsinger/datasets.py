"""Finds the datasets among a run's sources, raw folders or whole songs, and reads their clips."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.formats.diffsinger.config import Config
from voxmill.options import ReadOptions
from voxmill.sources.base import require_exists
from voxmill.sources.combine import reject_repeats
from voxmill.sources.diffsinger import CLIPS, TABLE, DiffSingerRaw, Needs
from voxmill.targets.diffsinger.given import GivenClips


@dataclass(frozen=True)
class Datasets:
    """Holds the folder of each dataset that the command names."""

    folders: Sequence[Path]
    files: Sequence[Path]
    """The songs that are named one by one. They make one dataset, that of the last folder."""
    given: GivenClips | None = None

    @classmethod
    def of(cls, sources: Sequence[Path], reading: ReadOptions, clips: Corpus | None = None) -> Self:
        if clips is not None:
            return cls((given := GivenClips(clips)).folders, [], given)
        if reading.format not in (None, "diffsinger", "songs"):
            raise UsageError("--format: DiffSinger reads raw folders and songs, and nothing else.")
        places = [require_exists(p.parent if p.name == TABLE else p) for p in sources]
        for place in places:
            _require_readable(place)
        files = list({path.resolve(): path for path in places if not path.is_dir()}.values())
        folders = [*filter(Path.is_dir, places), *([_common_folder(files)] if files else [])]
        if len({folder.resolve() for folder in folders}) < len(folders):
            raise UsageError("The same folder is named twice, or with one of its songs.")
        return cls(folders, files)

    def raw_folders(self) -> list[Path]:
        return [folder for folder in self.folders if self._is_raw(folder)]

    def of_songs(self, config: Config) -> set[int]:
        """Return the numbers of the datasets that voxmill cuts, or has cut, from songs."""
        folders = enumerate(Path(dataset.raw_data_dir) for dataset in config.datasets)
        return {n for n, path in folders if not self._is_raw(path) or (path / CLIPS).is_file()}

    def clips(
        self, config: Config, reading: ReadOptions, needs: Needs, ledger: Ledger
    ) -> Iterator[Clip]:
        """Yield the clips of the config's datasets. Of several, each id starts with its number."""
        if self.given:
            yield from self.given.clips(config, needs, ledger)
            return
        for number, dataset in enumerate(config.datasets):
            voice = dataclasses.replace(
                reading, speaker=str(dataset.speaker), language=dataset.language
            )
            prefix = f"{number}:" if len(config.datasets) > 1 else ""
            for clip in self._read(Path(dataset.raw_data_dir), voice, needs, ledger):
                yield replace(clip, id=prefix + clip.id, dataset=number)

    def _read(
        self, folder: Path, voice: ReadOptions, needs: Needs, ledger: Ledger
    ) -> Iterator[Clip]:
        if self._is_raw(folder):
            return DiffSingerRaw(folder, voice, needs).clips(ledger)
        from voxmill.sources.songs.source import Songs  # A raw folder needs none of its readers.

        places = self._files_in(folder) or [_require_readable(require_exists(folder))]
        songs = chain.from_iterable(Songs(place, voice).clips(ledger) for place in places)
        return reject_repeats(
            replace(song, speaker=voice.speaker or "", language=voice.language or "")
            for song in songs
        )

    def _files_in(self, folder: Path) -> Sequence[Path]:
        return self.files if self.files and folder.resolve() == self.folders[-1] else ()

    def _is_raw(self, folder: Path) -> bool:
        return (folder / TABLE).is_file() and not self._files_in(folder)


def _require_readable(place: Path) -> Path:
    if (place / TABLE).is_file():
        return place
    from voxmill.sources.songs.source import Songs

    if not Songs.holds_songs(place):
        raise UsageError(
            f"{place} has no {TABLE}, and no recording with labels, a score or lyrics of the same "
            "name. Name a folder of such songs, or the folder that holds the table and wavs/."
        )
    return place


def _common_folder(files: Sequence[Path]) -> Path:
    folders = [file.parent.resolve() for file in files]
    return Path(os.path.commonpath([f for f in folders if f.drive == folders[0].drive]))
