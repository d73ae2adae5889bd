"""Finds the peaks of sampled curves between their samples, by sinc interpolation."""

from collections.abc import Callable
from functools import cache

import numpy as np

from voxmill.dsp.arrays import Array, Ints
from voxmill.dsp.framing import frames

_TERMS = 10  # From one sample to the next, a polynomial follows the sincs to 1e-7.
_GOLDEN = (3 - 5**0.5) / 2
_STEPS, _LEAST_STEP = 12, 2e-5  # Of the search. The second is in samples.


def around(curves: Array, rows: Ints, places: Ints, depth: int) -> Array:
    """Interpolate even curves, `[curves, samples]`, on both sides of each row's place.

    `depth` samples to each side count, or fewer near the curves' end. Return polynomials in the
    offset from the place, `[terms, side, places]`.
    """
    mirrored = np.pad(curves, ((0, 0), (depth, depth)), "reflect")
    near = frames(mirrored.ravel(), 2 * depth + 1, 1)[rows * mirrored.shape[1] + places]
    room = np.minimum(curves.shape[1] - 1 - places, depth)
    terms = near @ _weights(depth, depth)
    for short in set(room[room < depth].tolist()):
        terms[room == short] = near[room == short] @ _weights(depth, short)
    return np.ascontiguousarray(terms.T).reshape(_TERMS, 2, -1)


def value_at(polynomials: Array, offsets: Array) -> Array:
    """Evaluate the polynomials of `around`, at offsets from -1 to 1."""
    terms = np.where(offsets < 0, polynomials[:, 0], polynomials[:, 1])
    values: Array = np.polynomial.polynomial.polyval(offsets, terms, tensor=False)
    return values


def climb(height: Callable[[Array], Array], count: int) -> Array:
    """Find a maximum from -1 to 1 of each of `count` functions. Return `[offsets, heights]`.

    This is Brent's search. A broad interpolated peak has a top on each side of a sample, and
    another search would not always end on the same one.
    """

    def point(offsets: Array) -> Array:
        return np.array([offsets, height(offsets)])

    low, high = np.full(count, -1.0), np.ones(count)
    best = point(low + 2 * _GOLDEN)
    second = third = np.full_like(best, -np.inf)
    for _ in range(_STEPS):
        golden = _GOLDEN * (np.where(2 * best[0] < low + high, high, low) - best[0])
        with np.errstate(all="ignore"):  # Without three distinct points, the step is not a number.
            (near, near_drop), (far, far_drop) = second - best, third - best
            one, other = near * far_drop, far * near_drop
            step = (one * near - other * far) / (2 * (one - other))
        is_safe = (abs(step) < abs(golden)) & (low < best[0] + step) & (best[0] + step < high)
        step = np.where(is_safe, step, golden)
        new = point(best[0] + np.copysign(np.maximum(abs(step), _LEAST_STEP), step))
        beats_best, beats_second, beats_third = (new[1] >= old[1] for old in (best, second, third))
        best, loser = np.where(beats_best, new, best), np.where(beats_best, best, new)
        third = np.where(beats_second, second, np.where(beats_third, new, third))
        second = np.where(beats_second, loser, second)
        low = np.where(loser[0] < best[0], loser[0], low)
        high = np.where(loser[0] > best[0], loser[0], high)
    return best


@cache
def _weights(depth: int, room: int) -> Array:
    """Return the matrix from the samples around a place to its two polynomials.

    `room` samples follow the place, up to `depth`.
    """
    part = (1 + np.polynomial.chebyshev.chebpts1(_TERMS)[:, None]) / 2
    sides = []
    for offsets, count in (part - 1, min(room + 1, depth)), (part, room):
        away = np.arange(-depth, depth + 1) - offsets
        # Each side's window ends on the first sample that is left out.
        turn = abs(away) / (count + np.where(away < 0, part, 1 - part))
        sincs = np.sinc(away) * np.cos(np.pi / 2 * turn.clip(max=1)) ** 2
        sides.append(np.linalg.solve(offsets ** np.arange(_TERMS), sincs))
    return np.stack(sides, axis=1).reshape(2 * _TERMS, -1).T
