"""What a source is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.options import ReadOptions


class Source(ABC):
    """Reads one input layout into clips, and never changes it."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path) -> bool:
        """Whether `path` looks like this layout."""

    @abstractmethod
    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        """Every clip, a bad one with its `faults`. `ledger` takes warnings about the whole."""
