"""The two sides of an alignment: the frames that a model heard, and the labels of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from voxmill.dsp.arrays import Bools, Floats, Ints

BLANK, SPACE, WILD, FIRST_LETTER = range(4)
"""The tokens. `WILD` stands for writing that gives no letters to listen for, such as a number."""

CHOICES = 8
"""Tokens kept for each frame. Any other is a whole miss."""
WHOLE_MISS = 250
_NATS = 10.0  # How far below the best token a whole miss lies. Beyond it, a model is merely sure.


def best_few(log_odds: Floats) -> tuple[Ints, Ints]:
    """Of each frame, the likeliest tokens in order, and how far each is from being the best."""
    tokens = np.argsort(-log_odds, axis=1, kind="stable")[:, :CHOICES]
    kept = np.take_along_axis(log_odds, tokens, 1)
    misses = np.minimum((kept[:, :1] - kept) / _NATS, 1) * WHOLE_MISS
    return tokens.astype(np.uint16), misses.round().astype(np.uint8)


@dataclass(frozen=True)
class Frames:
    tokens: Ints
    misses: Ints
    sounding: Bools
    times: Floats
    """When each starts. They jump where audio was left out."""
    step: float

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def is_letter(self) -> Bools:
        return self.tokens[:, 0] >= FIRST_LETTER

    @cached_property
    def onsets(self) -> Ints:
        """The first frame of each letter of the greedy decoding."""
        best = self.tokens[:, 0]
        return np.flatnonzero(self.is_letter & np.r_[True, best[1:] != best[:-1]])

    def take(self, rows: Ints) -> "Frames":
        arrays = self.tokens[rows], self.misses[rows], self.sounding[rows]
        return Frames(*arrays, self.times[rows], self.step)

    def table(self, wanted: Ints) -> Floats:
        """The miss, from 0 to 1, of each of the sorted `wanted` tokens at each frame."""
        table = np.ones((len(self), len(wanted)), np.float32)
        columns = np.minimum(np.searchsorted(wanted, self.tokens), len(wanted) - 1)
        rows, choices = np.nonzero(wanted[columns] == self.tokens)
        table[rows, columns[rows, choices]] = self.misses[rows, choices] / WHOLE_MISS
        return table


@dataclass(frozen=True)
class Labels:
    tokens: Ints
    """The letters of all the words, with nothing between them."""
    edges: Ints
    """Where each word starts, and where the last one ends."""
    room: Ints
    """How many letters each word's wildcards may stand for."""

    @classmethod
    def of(cls, words: Sequence[Sequence[int]], room: Sequence[int]) -> Self:
        tokens = np.fromiter((token for word in words for token in word), np.int32)
        return cls(tokens, np.cumsum([0, *map(len, words)]), np.array(room, np.int32))

    def __len__(self) -> int:
        return len(self.room)

    @cached_property
    def owners(self) -> Ints:
        """The word of each token."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    def take(self, words: Ints) -> "Labels":
        spelt = [self.tokens[self.edges[word] : self.edges[word + 1]].tolist() for word in words]
        return Labels.of(spelt, self.room[words].tolist())
