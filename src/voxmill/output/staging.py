"""Where files wait, under numbers that no trainer matches, until they get their names."""

# A `Path` for each of millions of files costs more than the system calls do.
# ruff: noqa: PTH103, PTH105, PTH123

import os
import shutil
from pathlib import Path

_TOGETHER = 4096  # In one folder. Some file systems crawl, or stop, at millions.


class Staging:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def place(self, number: int) -> str:
        return f"{self._folder}/{number // _TOGETHER}/{number % _TOGETHER}.part"

    def new_place(self, number: int) -> str:
        """The numbers must come in order, from 0."""
        if not number % _TOGETHER:
            Path(self.place(number)).parent.mkdir(parents=True, exist_ok=True)
        return self.place(number)

    def sync(self, number: int) -> None:
        """Without this, a power cut can leave an empty file under the new name."""
        with open(self.place(number), "r+b", buffering=0) as file:
            os.fsync(file.fileno())

    def rename(self, number: int, final: str) -> None:
        try:
            os.replace(self.place(number), final)
        except FileNotFoundError:
            os.makedirs(final.rpartition("/")[0], exist_ok=True)
            os.replace(self.place(number), final)

    def clear(self) -> None:
        """The folder itself stays, to show that a run is under way or was stopped."""
        self.remove()
        self._folder.mkdir(exist_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
