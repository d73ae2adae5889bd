"""Decodes all clips of a long lossy recording in one process.

Such a file is decoded only forwards, so each worker that got one of its clips would otherwise
decode all that comes before.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from voxmill.audio.sound import AudioFormat
from voxmill.audio.span import Span
from voxmill.audio.stream import StreamFormat
from voxmill.corpus.stable_random import uniform
from voxmill.engine.jobs import Job
from voxmill.engine.workers.processes import ProcessPool, with_threads

_NEAR_THE_START = 10.0  # Seconds. Up to here, decoding twice is cheaper than sharing a decoder.
_LARGE = 2**24  # Bytes. Even opening such a file is slow: a video's index is 10 MB an hour.


class Decoders:
    """Sends each recording to one decoding process, which starts when it is first needed."""

    def __init__(self, count: int) -> None:
        self.pools = [ProcessPool([with_threads(1)]) for _ in range(count)]

    def start(self, jobs: Sequence[Job]) -> Callable[[], list[Job]] | None:
        """Start decoding. Return a function that waits for the jobs, or None if none needs it."""
        spans: dict[str, dict[int, tuple[Span, bool]]] = {}
        for place, job in enumerate(jobs if self.pools else ()):
            if job.audio and _is_part(job.audio) and (formats := _formats_of_sound(job)):
                is_mixed = all(type(form) is AudioFormat for form in formats)
                spans.setdefault(job.audio.path, {})[place] = job.audio, is_mixed
        started = [
            (group, self._pool(path).decode([*group.values()])) for path, group in spans.items()
        ]

        def finish() -> list[Job]:
            sounds = {
                p: s for group, done in started for p, s in zip(group, done.result(), strict=True)
            }
            return [replace(job, sound=sounds.get(place)) for place, job in enumerate(jobs)]

        return finish if started else None

    def _pool(self, path: str) -> ProcessPool:
        return self.pools[int(uniform(path) * len(self.pools))]


def _is_part(span: Span) -> bool:
    is_of_long = span.start > _NEAR_THE_START or bool(span.duration and span.stamp.size > _LARGE)
    return is_of_long and not span.seems_seekable()


def _formats_of_sound(job: Job) -> list[AudioFormat]:
    forms = (step.audio_format() for step in job.labels)
    return [form for form in forms if form and not isinstance(form, StreamFormat)]
