"""Runs clips a block at a time, so that a block which has not changed costs one look-up.

A block's key covers all that its clips' keys do, with each file's stamp in place of its hash. Any
clip that the block's record lacks, such as one with a fault, goes to the runner as usual.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, tee
from typing import NamedTuple, TypeAlias

from voxmill.audio import DECODER_REVISION
from voxmill.audio.span import Span
from voxmill.cache.block_records import BlockRecord, Shard
from voxmill.cache.digests import shard_of_digest
from voxmill.corpus.blocks import in_blocks
from voxmill.corpus.clip import Clip
from voxmill.engine.runner import Outcome, Runner, size_of
from voxmill.hashing import digest
from voxmill.steps.base import Step, dependencies

_Wanted: TypeAlias = Mapping[str, Step]

_FEWEST_CLIPS = 32
_MOST_BYTES = 1024  # Of one clip's results. Larger ones are not worth storing twice.
_LEAST_SHARE = 0.75  # Of a block's clips. A record is never completed later.


class _Recipe(NamedTuple):
    """Holds what a block's key needs of one clip's steps and their dependencies."""

    identity: bytes
    labelled: list[Step]
    reads_audio: bool
    distinct: tuple[Step, ...]
    """The wanted steps, each once."""


@dataclass
class _Block:
    clips: list[Clip]
    wanted: list[_Wanted]
    recipes: list[_Recipe | None]
    """None for a clip with a step that is not cached."""
    record: BlockRecord | None

    def is_recorded(self) -> bool:
        """Tell whether the block has a record, or wants nothing that one could hold.

        A short one never counts, since the workers run dry before each block that does.
        """
        if self.record:
            return self.record.found is not None
        return len(self.clips) >= _FEWEST_CLIPS and not any(self.wanted)


class Blocks:
    """Gives the outcomes that its runner would."""

    def __init__(self, runner: Runner) -> None:
        self.writes_records = True
        self._runner, self._cache, self._keys = runner, runner.cache, runner.keys
        self._recipe = lru_cache(4096)(self._make_recipe)
        self._shard_of_digest = lru_cache(1)(  # The clips of a recording come together.
            lambda path, stamp: shard_of_digest(Span(path, stamp), runner.cache)
        )

    def run(self, clips: Iterable[Clip], steps: Callable[[Clip], _Wanted]) -> Iterator[Outcome]:
        blocks = (self._look_up(block, list(map(steps, block))) for block in in_blocks(clips))
        for is_recorded, adjacent in groupby(blocks, _Block.is_recorded):
            run = self._recall if is_recorded else self._record
            yield from run(adjacent)

    def _look_up(self, clips: list[Clip], wanted: list[_Wanted]) -> _Block:
        recipes: list[_Recipe | None] = []
        last = recipe = None
        for steps in wanted:
            if steps is not last:
                last, recipe = steps, self._recipe(*steps.values())
            recipes.append(recipe)
        key = _key(clips, recipes)
        record = BlockRecord(self._cache, key) if key else None
        is_of_use = record and (self.writes_records or record.found is not None)
        return _Block(clips, wanted, recipes, record if is_of_use else None)

    def _recall(self, blocks: Iterable[_Block]) -> Iterator[Outcome]:
        for block in blocks:
            if not block.record:
                yield from [Outcome(clip, {}, []) for clip in block.clips]
                continue
            clips, wanted, found = block.clips, block.wanted, block.record.found or {}
            missing = sorted(set(range(len(clips))) - found.keys())
            others = self._run([(clips[row], wanted[row]) for row in missing])
            for row, recipe in enumerate(block.recipes):
                if recipe and row in found:
                    results = dict(zip(wanted[row], found[row]))  # noqa: B905 - a keyword is slow
                    yield Outcome(clips[row], results, [], recipe.distinct)
                else:
                    yield next(others)

    def _record(self, blocks: Iterable[_Block]) -> Iterator[Outcome]:
        """Run all the blocks in one stream, so that the workers never wait for a block's end."""
        started, row = deque[_Block](), 0

        def pairs() -> Iterator[tuple[Clip, _Wanted]]:
            for block in blocks:
                started.append(block)
                yield from zip(block.clips, block.wanted, strict=True)

        for outcome in self._run(pairs()):
            block = started[0]
            if block.record and (recipe := block.recipes[row]) and not outcome.faults:
                results = [outcome.results[name] for name in block.wanted[row]]
                is_small = sum(map(size_of, results)) <= _MOST_BYTES
                if is_small and (shards := self._shards(outcome, recipe)) is not None:
                    block.record.add(row, results, shards)
            if (row := row + 1) == len(block.clips):
                if block.record and block.record.count >= _LEAST_SHARE * row:
                    block.record.write()
                started.popleft()
                row = 0
            yield outcome

    def _run(self, pairs: Iterable[tuple[Clip, _Wanted]]) -> Iterator[Outcome]:
        for_clips, for_steps = tee(pairs)
        return self._runner.run((clip for clip, _ in for_clips), lambda _: next(for_steps)[1])

    def _shards(self, outcome: Outcome, recipe: _Recipe) -> list[Shard] | None:
        """Return the shards that a clip's look-ups read, or None if a later run must look again."""
        clip, shards = outcome.clip, []
        if recipe.reads_audio and clip.audio and not clip.audio.stamp.member:
            if not (shard := self._shard_of_digest(clip.audio.path, clip.audio.stamp)):
                return None
            shards.append(shard)
        for step in recipe.distinct:
            key = outcome.keys.get(step) or self._keys.of(step, clip)
            if not (name := self._cache.shard_of(step.name, key)):
                return None
            shards.append((step.name, name))
        return shards

    def _make_recipe(self, *wanted: Step) -> _Recipe | None:
        if not all(step.cached for step in wanted):
            return None
        steps = list(wanted)
        for step in steps:  # It grows, by each one's dependencies.
            steps += dependencies(step).values()
        return _Recipe(
            digest([(self._keys.identity(step), list(dependencies(step))) for step in steps]),
            [step for step in steps if type(step).labels is not Step.labels],
            any(step.audio_format() for step in steps),
            tuple(dict.fromkeys(wanted)),
        )


def _key(clips: list[Clip], recipes: list[_Recipe | None]) -> bytes | None:
    """Return a block's key, or None if it is not worth a record."""
    if len(clips) < _FEWEST_CLIPS or not any(recipe and recipe.distinct for recipe in recipes):
        return None
    try:
        labels = [
            step.labels(clip)
            for clip, recipe in zip(clips, recipes, strict=True)
            if recipe
            for step in recipe.labelled
        ]
    except Exception:  # The runner knows which errors reject only that clip.
        return None
    identities = [recipe and recipe.identity for recipe in recipes]
    return digest([clip.audio for clip in clips], identities, labels, DECODER_REVISION)
