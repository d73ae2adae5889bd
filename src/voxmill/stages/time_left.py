"""Tells the user how long a slow pass will take, before it starts and then from its pace."""

import logging
from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from voxmill.corpus.clip import Clip
from voxmill.engine.runner import Outcome, expected_seconds
from voxmill.report.units import counted, duration

_FIRST_SECONDS, _REPEAT_SECONDS = 15.0, 600.0
_TOGETHER_SECONDS = 1.0  # Outcomes that come within this time are of one task.
_log = logging.getLogger("voxmill")


def with_time_left(
    outcomes: Iterable[Outcome],
    title: str,
    uncached: Iterable[Clip],
    foresee: Callable[[float], float | None],
    clock: Callable[[], float] = monotonic,
) -> Iterator[Outcome]:
    """Pass on outcomes in the order of computing, and log how long the `uncached` clips take.

    Given the clips' mean length, `foresee` estimates the time for each, or returns None.
    """
    count, total = 0, 0.0
    for clip in uncached:
        count, total = count + 1, total + expected_seconds(clip)
    if count and _log.isEnabledFor(logging.INFO):
        _log.info(f"{title} {counted(count, 'clip')}, with {duration(total)} of audio.")
        if each := foresee(total / count):
            _log.info(f"{title} should take about {duration(count * each)}.")
    done, first_task, start, due = 0.0, 0.0, None, _FIRST_SECONDS
    for outcome in outcomes:
        if outcome.stored:
            # Outcomes come a task at a time. The first task, which also waits for the model to
            # load, goes untimed, and its audio stands in for that of the task that has just come.
            start = clock() if start is None else start
            elapsed, left = clock() - start, total - done - first_task
            if elapsed >= due and done > 0 and left > 0:
                _log.info(f"{title} will take about {duration(left * elapsed / done)} more.")
                due = elapsed + _REPEAT_SECONDS
            done += expected_seconds(outcome.clip)
            if elapsed < _TOGETHER_SECONDS:
                first_task = done
        yield outcome
