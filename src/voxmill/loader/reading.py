"""Reads rows of a packed dataset with their prompts, a batch or an item at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxmill.dsp.arrays import Floats, Ints
from voxmill.errors import UsageError
from voxmill.formats.packed import Packed
from voxmill.loader import splitmix
from voxmill.loader.pieces import Pieces
from voxmill.loader.selection import lengths

_MOST_PROMPTS = 1000
_SAMPLE_SCALE = 2.0**-15


@dataclass(frozen=True)
class Prompting:
    max_prompts: int
    p_additional_prompt: float
    max_prompt_frames: int | None

    def __post_init__(self) -> None:
        if not 0 <= self.max_prompts <= _MOST_PROMPTS:
            raise UsageError(f"max_prompts must be from 0 to {_MOST_PROMPTS}.")
        if not 0 <= self.p_additional_prompt <= 1:
            raise UsageError("p_additional_prompt must be from 0 to 1.")
        if self.max_prompt_frames is not None and self.max_prompt_frames < 1:
            raise UsageError("max_prompt_frames must be at least 1, or None.")


class Groups:
    """Groups rows by speaker. It holds only arrays, which a forked worker never has to copy."""

    def __init__(self, rows: Ints, speakers: Ints) -> None:
        """Group `rows`, given the speaker id of every row of the dataset."""
        row_speakers = speakers[rows]
        self.rows = rows[np.argsort(row_speakers, kind="stable")]
        self.sizes = np.bincount(row_speakers)
        self.starts = np.cumsum(self.sizes) - self.sizes


class PooledKey(tuple[int, int]):
    """Holds an index and a ticket, with the rows that the item's prompt may be made of."""

    pool: Groups

    @classmethod
    def of(cls, key: tuple[int, int], pool: Groups) -> Self:
        pooled = cls(key)
        pooled.pool = pool
        return pooled


class Reader:
    """Finds a batch's pieces with NumPy, and one item's without: its calls would cost more."""

    def __init__(self, packed: Packed, speakers: Ints, pool: Ints, prompting: Prompting) -> None:
        """Prepare to read. `pool` must hold the possible prompts, and every row to be read."""
        self.packed, self.speakers, self.prompting = packed, speakers, prompting
        self.pool = Groups(pool, speakers)

    def codes(self, rows: Ints) -> Pieces:
        return _whole(self.packed.codes, self.packed.frame_bounds, rows)

    def phones(self, rows: Ints) -> Pieces:
        return _whole(self.packed.phones, self.packed.phone_bounds, rows)

    def waveforms(self, rows: Ints) -> Pieces:
        return _whole(self.packed.waveforms, self.packed.sample_bounds, rows, _SAMPLE_SCALE)

    def prompts(self, rows: Ints, tickets: Ints, pool: Groups | None = None) -> Pieces:
        """Join clips of each row's speaker into a prompt `[P, Q]`. The row's ticket picks them."""
        most, bounds = self.prompting.max_prompts, self.packed.frame_bounds
        if not most:
            return Pieces(self.packed.codes, *np.zeros((2, len(rows), 0), np.int64))
        drawn = splitmix.draws(tickets[:, None], np.arange(2 * most))
        speakers, pool = self.speakers[rows, None], pool or self.pool
        first, others = pool.starts[speakers], pool.sizes[speakers] - 1
        # The speaker's last clip is never drawn, and stands in where the target is.
        picks = pool.rows[first + drawn[:, :most] % others]
        picks = np.where(picks == rows[:, None], pool.rows[first + others], picks)
        goes_on = drawn[:, most:] / splitmix.LIMIT < self.prompting.p_additional_prompt
        goes_on[:, 0] = True
        sizes = lengths(bounds, picks) * np.logical_and.accumulate(goes_on, axis=1)
        if cap := self.prompting.max_prompt_frames:
            sizes = np.minimum(sizes, np.maximum(cap - (sizes.cumsum(1) - sizes), 0))
        return Pieces(self.packed.codes, bounds[picks], sizes)

    def codes_of(self, row: int) -> Ints:
        return _one(self.packed.codes, self.packed.frame_bounds, row).astype(np.int64)

    def phones_of(self, row: int) -> Ints:
        return _one(self.packed.phones, self.packed.phone_bounds, row).astype(np.int64)

    def waveform_of(self, row: int) -> Floats:
        samples = _one(self.packed.waveforms, self.packed.sample_bounds, row)
        scaled: Floats = np.multiply(samples, _SAMPLE_SCALE, dtype=np.float32)
        return scaled

    def prompt_of(self, row: int, ticket: int, pool: Groups | None = None) -> Ints:
        """Return the prompt that `prompts` gives this row and ticket."""
        prompting, codes, bound = self.prompting, self.packed.codes, self.packed.frame_bounds.item
        if not (most := prompting.max_prompts):
            return codes[:0].astype(np.int64)
        speaker, pool = self.speakers.item(row), pool or self.pool
        first, others = pool.starts.item(speaker), pool.sizes.item(speaker) - 1
        parts, chance, draw = [], prompting.p_additional_prompt, splitmix.draw
        for turn in range(most):
            if turn and draw(ticket, most + turn) / splitmix.LIMIT >= chance:
                break
            if (pick := pool.rows.item(first + draw(ticket, turn) % others)) == row:
                pick = pool.rows.item(first + others)
            parts.append(codes[bound(pick) : bound(pick + 1)])
        if cap := prompting.max_prompt_frames:
            return np.concatenate(parts)[:cap].astype(np.int64)
        return np.concatenate(parts, dtype=np.int64)


def _whole(values: Ints, bounds: Ints, rows: Ints, scale: float | None = None) -> Pieces:
    return Pieces(values, bounds[rows, None], lengths(bounds, rows)[:, None], scale)


def _one(values: Ints, bounds: Ints, row: int) -> Ints:
    return values[bounds.item(row) : bounds.item(row + 1)]
