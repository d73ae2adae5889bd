"""Finds the cheapest path through a text. One wholly missed frame costs 1."""

import msgspec
import numpy as np

from voxmill.dsp.arrays import Floats, Ints
from voxmill.dsp.ctc.lattice import BLANK, SPACE, WILD, Frames, Labels

ASTRAY = -1
"""The state of a frame that is not in the text. State 2n + 1 is label n; 2n the blank before it."""

_ASTRAY_COST = 0.5  # For each letter: halfway between the right one and a wrong one.
_WILD_COST = 0.45  # Just less, so that a number is preferred to leaving the text.
_LINGERING = 0.002  # For a blank inside a word, so that a letter that was not heard stays near.
_PAUSE_SECONDS, _PAUSE_COST = 0.3, 3.0  # No word goes on after so much audio was left out.
_MID_WORD_COST = 1.5  # For leaving or joining the text inside what the model took for one word.


class Path(msgspec.Struct, frozen=True):
    states: Ints
    misses: Floats
    """The miss at each frame, from 0 (the model's best token) to 1."""


def best_path(frames: Frames, labels: Labels, tolls: Floats | None = None) -> Path | None:
    """Return the cheapest path by Viterbi's algorithm, or None if the text has too many letters.

    With `tolls`, the path may leave the text at the edge of a word and join it at the same or a
    later one, paying the toll of each.
    """
    wanted = np.union1d(labels.tokens, [BLANK, SPACE, WILD])
    misses = frames.table(wanted)
    misses[:, BLANK] = misses[:, SPACE] = misses[:, [BLANK, SPACE]].min(1)
    misses[:, WILD] = 0
    # A space is never required: writers and models differ over where words end.
    columns = np.full(2 * len(labels.tokens) + 1, BLANK)
    columns[1::2], columns[2 * labels.edges] = np.searchsorted(wanted, labels.tokens), SPACE

    trellis = _Trellis(frames, labels, _costs(frames, misses), columns, tolls)
    if (states := trellis.trace()) is None:
        return None
    on_text = misses[np.arange(len(frames)), columns[states]]
    return Path(states, np.where(states == ASTRAY, frames.is_letter, on_text))


def _costs(frames: Frames, misses: Floats) -> Floats:
    costs = misses.copy()
    costs[:, WILD] = _WILD_COST * frames.is_letter + _LINGERING
    costs[:, BLANK] += _LINGERING
    costs[1:, BLANK] += _PAUSE_COST * (np.diff(frames.times) > _PAUSE_SECONDS)
    return costs


def _mid_word(frames: Frames) -> Floats:
    """Return the extra toll, `[frames]`, for leaving or joining the text inside a heard word."""
    best, rows = frames.tokens[:, 0], np.arange(len(frames))
    if not (best == SPACE).any():
        return np.zeros(len(frames), np.float32)
    before = np.maximum.accumulate(np.where(best != BLANK, rows, 0))
    after = np.minimum.accumulate(np.where(best != BLANK, rows, rows[-1])[::-1])[::-1]
    is_inside = frames.is_letter[before] & frames.is_letter[after]
    return np.where(is_inside, _MID_WORD_COST, 0).astype(np.float32)


class _Trellis:
    """Row t holds the least cost of each state after t frames."""

    def __init__(
        self, frames: Frames, labels: Labels, costs: Floats, columns: Ints, tolls: Floats | None
    ) -> None:
        self._gaps = 2 * labels.edges
        self._leaps = np.full(len(columns), np.inf, np.float32)  # Over a blank, into each state.
        self._leaps[3::2][labels.tokens[1:] != labels.tokens[:-1]] = 0
        # Two more columns in front let every state look back by two.
        self._on = np.full((len(frames) + 1, len(columns) + 2), np.inf, np.float32)
        self._on[0, 2] = 0
        self._off = np.full((len(frames) + 1, len(self._gaps)), np.inf, np.float32)
        self._tolls = None if tolls is None else (tolls + _mid_word(frames)[:, None]).astype("f4")
        self._fill(costs, columns, (_ASTRAY_COST * frames.is_letter).tolist())

    def _fill(self, costs: Floats, columns: Ints, astray: list[float]) -> None:
        on, off, gaps, tolls = self._on, self._off, self._gaps, self._tolls
        stay, step, leap = on[:, 2:], on[:, 1:-1], on[:, :-2]
        for t, cost in enumerate(costs):
            best = np.minimum(stay[t], step[t])
            np.minimum(best, leap[t] + self._leaps, out=best)
            if tolls is not None:
                between = best[gaps]
                left = np.minimum.accumulate(np.minimum(off[t], between + tolls[t]))
                np.add(left, astray[t], out=off[t + 1])
                best[gaps] = np.minimum(between, off[t] + tolls[t])
            np.add(best, cost[columns], out=stay[t + 1])

    def trace(self) -> Ints | None:
        on, off, gaps, tolls = self._on, self._off, self._gaps, self._tolls
        edge_at = {gap: edge for edge, gap in enumerate(gaps.tolist())}
        leaps, states = self._leaps.tolist(), np.full(len(on) - 1, ASTRAY, np.int32)
        state, edge = int(gaps[-1]), 0  # As if a last blank came after the frames.
        if min(on[-1, -2:].min(), off[-1, -1]) == np.inf:
            return None
        for t in range(len(states), 0, -1):
            if state != ASTRAY:
                leap, step, stay = on[t, state : state + 3].tolist()
                cost, back = min((stay, 0), (step, 1), (leap + leaps[state], 2))
                edge, state = edge_at.get(state, -1), state - back
                if tolls is not None and edge >= 0:
                    is_joining = off[t, edge] + tolls[min(t, len(tolls) - 1), edge] < cost
                    state = ASTRAY if is_joining else state
            elif tolls is not None:
                step_in, stay_in = on[t, gaps[: edge + 1] + 1], on[t, gaps[: edge + 1] + 2]
                leaving = np.minimum(step_in, stay_in) + tolls[t, : edge + 1]
                if leaving.min() < off[t, edge]:
                    edge = int(leaving.argmin())
                    state = int(gaps[edge]) - int(step_in[edge] < stay_in[edge])
            states[t - 1] = state
        return states
