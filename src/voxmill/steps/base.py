"""Defines `Step`, a cached computation on one clip, and the `Inputs` that it receives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from voxmill.audio.sound import AudioFormat, Sound
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array, Floats
from voxmill.errors import ClipError, UsageError
from voxmill.steps.users_code import is_built_in

Arrays: TypeAlias = dict[str, Array]
Compute: TypeAlias = Callable[[Corpus, "Step", str], Iterator[tuple[Arrays | None, list[Fault]]]]
"""Runs one step on some clips, under a progress title. It rejects none of them."""
UNKEYED_DEFAULT = {"keyed_by_default": False}
"""The metadata of a field that enters the key only when it differs from its default."""


@dataclass(slots=True)
class Inputs:
    """Holds everything that a step may read of one clip. The cache key covers exactly this."""

    audio: Sound
    """The audio in the step's `audio_format`, as float32 `[time]`. Empty if it has no format."""
    labels: Any
    """The value that the step's `labels` returned for the clip."""
    results: Mapping[str, Arrays]
    """The results of the steps that this one depends on, by the name of their field."""
    blocks: Iterable[Floats] = ()
    """The audio as consecutive blocks, in place of `audio`, if the format is a `StreamFormat`."""


@dataclass(frozen=True)
class Step(ABC):
    """Computes named arrays from one clip. Subclass it, and write `compute`.

    A step is a value: a frozen dataclass whose fields are its settings. A field that holds another
    step is a dependency. Equal steps must give equal results, wherever and whenever they run. The
    key ignores a field with `compare=False`, such as the path of a file whose hash is a field.
    """

    name: ClassVar[str]
    """The step's name in the report and in the cache."""
    version: ClassVar[int] = 1
    """The version of the algorithm. Raise it whenever the same inputs would give another result."""
    cached: ClassVar[bool] = True
    """True to cache the result. Set it False if computing is cheaper than storing and reading."""
    batch_size: ClassVar[int] = 1
    """The preferred number of clips for `compute_batch`, which may get more or fewer."""

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls):
            raise UsageError(
                f"{cls.__name__} has an __init__, and the cache sees only a step's fields. Declare "
                "its settings as the fields of a @dataclass(frozen=True)."
            )
        if not (is_built_in(cls) or hasattr(cls, "name")):
            cls.name = cls.__name__

    def is_users(self) -> bool:
        """Say whether the step runs code that is not voxmill's."""
        return not is_built_in(type(self))

    def audio_format(self) -> AudioFormat | None:
        """Return the format in which the step needs the clip's audio, or None if it needs none."""
        return None

    def labels(self, clip: Clip) -> object:
        """Return the plain data, other than audio, that the step reads from the clip."""
        return None

    def environment(self) -> object:
        """Return anything else that changes the result, such as a library's version.

        Raise `VoxmillError` here if something is missing.
        """
        return None

    @abstractmethod
    def compute(self, inputs: Inputs) -> Arrays:
        """Return one clip's arrays, or raise `ClipError` to reject it. Either outcome is cached."""

    def compute_batch(self, batch: Sequence[Inputs]) -> Sequence[Arrays | ClipError]:
        """Return each clip's arrays or `ClipError`. If this raises, clips are retried singly."""
        return [self.compute(inputs) for inputs in batch]


class SharedScalars(Arrays):
    """Holds a result of scalars that many clips share, and converts them to floats only once."""

    def __init__(self, **values: float) -> None:
        super().__init__({name: np.asarray(value) for name, value in values.items()})
        for array in self.values():
            array.flags.writeable = False
        self.floats = {name: float(value) for name, value in values.items()}


def scalars(results: Mapping[str, Arrays]) -> dict[str, float]:
    found: dict[str, float] = {}
    for arrays in results.values():
        if type(arrays) is SharedScalars:
            found |= arrays.floats
            continue
        for name, value in arrays.items():
            if not value.ndim and value.dtype.kind in "biuf":
                found[name] = float(value)
    return found


def settings(value: Any) -> dict[str, object]:
    """Return the fields of a step or nested dataclass, except dependencies and `compare=False`."""
    values = {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if field.compare
        and (field.metadata != UNKEYED_DEFAULT or getattr(value, field.name) != field.default)
    }
    return {
        name: settings(setting) if is_dataclass(setting) else setting
        for name, setting in values.items()
        if not isinstance(setting, Step)
    }


def has_users_code(step: Step) -> bool:
    return step.is_users() or any(map(has_users_code, dependencies(step).values()))


def dependencies(step: Step) -> dict[str, Step]:
    return {name: value for name, value in vars(step).items() if isinstance(value, Step)}
