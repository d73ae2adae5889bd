"""Measures edited clips again, on a thread of its own so that no save waits long for it."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeAlias

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault
from voxmill.errors import VoxmillError
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.voices import confirmed
from voxmill.stages.admit import drop_rejected_audio

Judge: TypeAlias = Callable[[Sequence[Clip]], list[Clip]]
_Pieces: TypeAlias = Mapping[int, Sequence[Piece]]
_Faults: TypeAlias = dict[tuple[int, str], tuple[Fault, ...]]


class Verdicts:
    def __init__(self, judge: Judge, of_comparing: Collection[str], *, transcribes: bool) -> None:
        """Take the codes that only the whole corpus can give, which an unchanged clip keeps."""
        self._judge, self._of_comparing, self._transcribes = judge, of_comparing, transcribes
        self._thread = ThreadPoolExecutor(1)
        self._jobs = deque[tuple[Future[_Faults], list[int]]]()
        self._awaited: dict[int, Future[_Faults]] = {}
        """The job that is about each row's present pieces."""

    def ask(self, changed: _Pieces, sources: Mapping[int, Clip]) -> None:
        """Start on the pieces of these rows. `sources` are the rows as they were first judged."""
        if changed:
            job = self._thread.submit(self._faults, changed, sources)
            self._jobs.append((job, list(changed)))
            self._awaited.update(dict.fromkeys(changed, job))

    def withdraw(self, row: int) -> None:
        self._awaited.pop(row, None)

    def is_awaited(self, row: int) -> bool:
        return row in self._awaited

    def collect(self, timeout: float | None) -> Iterator[tuple[int, _Faults]]:
        """Yield each row that has been judged, with faults by row and tag. None waits for all."""
        if self._jobs:
            wait([self._jobs[-1][0]], timeout)
        while self._jobs and self._jobs[0][0].done():
            job, rows = self._jobs.popleft()
            for row in rows:
                if self._awaited.get(row) is job:
                    del self._awaited[row]
                    yield row, {} if job.cancelled() else job.result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _faults(self, changed: _Pieces, sources: Mapping[int, Clip]) -> _Faults:
        pieces = [piece for of_row in changed.values() for piece in of_row]
        try:
            judged = self._judge([drop_rejected_audio(piece.clip) for piece in pieces])
        except (VoxmillError, OSError) as error:
            failure = Fault("step-failed", f"It could not be measured again: {error}", False)
            judged = [
                replace(clip, faults=(*clip.faults, failure))
                for clip in (presumed(piece.clip, sources[piece.home]) for piece in pieces)
            ]
        return {
            (piece.home, piece.tag): self._shown(piece.clip, clip.faults, sources[piece.home])
            for piece, clip in zip(pieces, judged, strict=True)
        }

    def _shown(self, clip: Clip, faults: Sequence[Fault], source: Clip) -> tuple[Fault, ...]:
        if self._transcribes and not clip.texts:  # The run will give it one.
            faults = [fault for fault in faults if fault.code != "missing-text"]
        if (clip.audio, clip.texts) == (source.audio, source.texts):
            before = confirmed(source).faults
            faults = [*faults, *(old for old in before if old.code in self._of_comparing)]
        return tuple(dict.fromkeys(faults))


def presumed(clip: Clip, source: Clip) -> Clip:
    """Let an edited clip keep its source's faults, but those of voice, until it is measured."""
    return replace(clip, faults=tuple(dict.fromkeys([*confirmed(source).faults, *clip.faults])))
