"""What a step is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar, TypeAlias

from voxmill.audio.sound import AudioFormat, Sound
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array, Floats
from voxmill.errors import ClipError

Arrays: TypeAlias = dict[str, Array]
Compute: TypeAlias = Callable[[Corpus, "Step", str], Iterator[tuple[Arrays | None, list[Fault]]]]
"""Runs one step on some clips, under a title. It rejects none of them."""


@dataclass(slots=True)
class Inputs:
    """All that a step sees of a clip. Its cache key covers exactly this."""

    audio: Sound
    """In the step's `audio_format`; empty if it has none."""
    labels: Any
    """What the step's `labels` picked."""
    results: Mapping[str, Arrays]
    """Of the steps that it depends on, by field name."""
    blocks: Iterable[Floats] = ()
    """The audio, in place of `audio`, if the format is a `StreamFormat`."""


@dataclass(frozen=True)
class Step(ABC):
    """A computation from a clip to named arrays.

    A step is a value: a frozen dataclass whose fields are its settings. A field that holds another
    step is a dependency. Equal steps give equal results, wherever and whenever they run;
    a field with `compare=False`, such as the path of a file whose hash is a field, is no setting.
    """

    name: ClassVar[str]
    """Its name in the report and in the cache."""
    version: ClassVar[int] = 1
    """Raise it whenever the same inputs would give another result."""
    cached: ClassVar[bool] = True
    """False for a result that costs less to make again than to look up or to store."""
    batch_size: ClassVar[int] = 1
    """How many clips it would like `compute_batch` to get."""

    def audio_format(self) -> AudioFormat | None:
        """How it wants the clip's audio, if it does."""
        return None

    def labels(self, clip: Clip) -> object:
        """The plain data that it reads from the clip, other than audio."""
        return None

    def environment(self) -> object:
        """Whatever else changes the result, such as a library's version or a model's hash.

        Raise `VoxmillError` here if something is missing.
        """
        return None

    @abstractmethod
    def compute(self, inputs: Inputs) -> Arrays:
        """Raise `ClipError` to reject the clip. That verdict is cached like a result."""

    def compute_batch(self, batch: Sequence[Inputs]) -> Sequence[Arrays | ClipError]:
        """Override where clips are cheaper together. If it raises, they are tried one by one."""
        return [self.compute(inputs) for inputs in batch]


def scalars(results: Mapping[str, Arrays]) -> dict[str, float]:
    return {
        name: float(value)
        for arrays in results.values()
        for name, value in arrays.items()
        if value.ndim == 0 and value.dtype.kind in "biuf"
    }


def settings(value: Any) -> dict[str, object]:
    """Of a step. A setting that is a dataclass may have fields that are no settings, too."""
    values = {field.name: getattr(value, field.name) for field in fields(value) if field.compare}
    return {
        name: settings(own) if is_dataclass(own) else own
        for name, own in values.items()
        if not isinstance(own, Step)
    }


def dependencies(step: Step) -> dict[str, Step]:
    return {name: value for name, value in vars(step).items() if isinstance(value, Step)}
