"""Reads codes that a source already stores, and checks that they stay the same during a run.

Codes in shards are read a block of clips at a time. One such clip costs less than a look-up in the
cache, so it is a block's checks that are cached. Loose files are read a few at a time too, since
a tight loop of system calls is quicker than calls that are spread among other work.

Stored codes are read twice, to be judged and then to be written, and their file may be rewritten in
between. `changed_codes` catches that.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, repeat
from operator import attrgetter

import numpy as np

from voxmill.audio.span import Stamp
from voxmill.cache.store import Store
from voxmill.corpus.clip import Clip, Fault
from voxmill.engine.jobs import Result, run_here
from voxmill.formats.fish_speech.batches import inspect_many, read_many
from voxmill.hashing import digest
from voxmill.steps.base import Arrays, Step
from voxmill.steps.codes import CheckCodes, EncodedCodes, StoredCodes, code_facts, with_rows

_BLOCK = 2048
_STEPS = (StoredCodes(), CheckCodes(), EncodedCodes())
_KIND = "shard-checks"
_DECODED_TOGETHER = 256
_FILES_TOGETHER, _BYTES_TOGETHER = 128, 2**16
_place = attrgetter("codes", "codes_offset")

_Wanted = Mapping[str, Step]
_Places = Sequence[tuple[str, int]]


def read_ahead(
    clips: Iterable[Clip], steps: Callable[[Clip], _Wanted], cache: Store
) -> Iterator[tuple[Clip, _Wanted, Result | None]]:
    """Yield each clip with its steps, and with the result if their one step reads stored codes."""

    def kind(clip: Clip) -> tuple[_Wanted, bool, bool]:
        return steps(clip), not clip.codes, clip.codes_offset is None

    for (wanted, has_none, is_loose), run in groupby(clips, kind):
        if has_none or len(wanted) != 1 or (step := next(iter(wanted.values()))) not in _STEPS:
            yield from zip(run, repeat(wanted), repeat(None))
        elif is_loose:
            while block := list(islice(run, _FILES_TOGETHER)):
                yield from zip(block, repeat(wanted), _from_files(step, block))
        else:
            while block := list(islice(run, _BLOCK)):
                places = list(map(_place, block))
                yield from zip(block, repeat(wanted), _results(step, places, cache))


def changed_codes(clip: Clip, results: Mapping[str, Arrays]) -> list[Fault]:
    """Return a fault if stored codes differ from the measurements that a writer relies on."""
    measured = clip.measured
    if not (clip.codes and "largest" in measured and (read := results.get("codes"))):
        return []
    found: tuple[int, ...]
    if "rows" in read:
        found = read["codebooks"].item(), read["frames"].item(), read["largest"].item()
    else:
        found = *read["codes"].shape, int(np.bitwise_or.reduce(read["codes"], axis=None))
    if found == (measured["codebooks"], measured["frames"], measured["largest"]):
        return []
    message = f"{clip.codes} changed during the run. Let whatever writes it finish, and run again."
    return [Fault("bad-codes", message)]


def _from_files(step: Step, clips: Sequence[Clip]) -> Iterator[Result]:
    """Yield a step's result for each clip, and hold only a few results if they are large.

    A result's first array is its only large one.
    """
    results, size = [], 0
    for clip in clips:
        results.append(result := run_here(step, (clip.codes, None)))
        size += next(iter(result.values())).nbytes if isinstance(result, dict) else 0
        if size > _BYTES_TOGETHER:
            yield from results
            results, size = [], 0
    yield from results


def _results(step: Step, places: _Places, cache: Store) -> Iterator[Result]:
    """Yield a step's result for each place in a shard. Equal results may be the same object."""
    if isinstance(step, CheckCodes):
        for place, facts in zip(places, _checks(step, places, cache), strict=True):
            yield code_facts(*facts) if facts[0] else run_here(step, place)
        return
    for few in _in_parts(places):
        if isinstance(step, EncodedCodes):  # From shard to shard, the bytes need no decoding.
            parts, checks = inspect_many(few)
            found = [
                with_rows(code_facts(*facts), rows) if facts[0] else None
                for rows, facts in zip(parts, checks.tolist(), strict=True)
            ]
        else:
            found = [None if codes is None else {"codes": codes} for codes in read_many(few)]
        for place, result in zip(few, found, strict=True):
            yield result or run_here(step, place)


def _in_parts(places: _Places) -> Iterator[_Places]:
    return (places[at : at + _DECODED_TOGETHER] for at in range(0, len(places), _DECODED_TOGETHER))


def _checks(step: Step, places: _Places, cache: Store) -> list[list[int]]:
    """Return each clip's codebooks, frames and bitwise OR of codes; zeros if it is unreadable."""
    key = _key(step, places)
    if not (key and (stored := cache.get(_KIND, key))):
        facts = [inspect_many(few)[1] for few in _in_parts(places)]
        stored = np.concatenate(facts).astype("<u2").tobytes()
        if key and key == _key(step, places):
            cache.put(_KIND, key, stored)
    rows: list[list[int]] = np.frombuffer(stored, "<u2").reshape(-1, 3).tolist()
    return rows


def _key(step: Step, places: _Places) -> bytes | None:
    """Return the key of a block's checks, or None if a shard's stamp may not show a change."""
    try:
        stamps = {path: Stamp.of(path) for path in {path for path, _ in places}}
        if not all(map(Stamp.is_settled, stamps.values())):
            return None
        here = "" if all(map(os.path.isabs, stamps)) else os.getcwd()  # noqa: PTH109
        return digest(step.name, step.version, here, stamps, places)
    except (OSError, ValueError, OverflowError):  # The last is of an offset beyond 64 bits.
        return None
