"""Cuts clips from subtitles, whose times suit reading and only roughly suit cutting."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Cue, Fault
from voxmill.dsp.arrays import Array
from voxmill.reshape.pieces import Lengths, clock, piece
from voxmill.reshape.runs import Said
from voxmill.reshape.turns import text_pieces
from voxmill.voices.turns import Turns

_REACH = 0.4  # Seconds. A pause that is further from an edge has a word in between.
_ADJOINING = 0.3
_SHIFTS = sorted(np.arange(-40, 41) * 0.05, key=abs)
_FEWEST_TO_SHIFT, _FEWEST_TO_COMPARE = 8, 3
_OVERHANG = 1.0  # The last subtitle may stay up this long after the end.
_MID_SENTENCE_COST = 2.0
_STOPS = tuple(".!?…。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}")


def on_sound_track(whole: Clip, delay: float, gaps: Array) -> Clip:
    """Count the cues' times from the first sample, which a player reaches after `delay` seconds.

    Whisper hears only the samples, so its cues count from there already, even if saved as SRT.
    """
    if not delay or any(cue.is_transcribed for cue in whole.cues):
        return whole
    edges = np.array([(cue.start, cue.end) for cue in whole.cues if cue.start < cue.end < np.inf])
    if _fit_better_unmoved(edges, delay, gaps[~gaps["is_forced"]]):
        return whole
    return replace(whole, cues=tuple(_earlier(cue, delay) for cue in whole.cues))


def _earlier(cue: Cue, delay: float) -> Cue:
    is_early = cue.start < delay - _REACH or cue.end <= delay
    if is_early and not any(fault.rejects for fault in cue.faults):
        message = f"It starts at {clock(cue.start, 1)}, and the sound track at {clock(delay, 1)}."
        message += " Export the video again with all of its sound."
        cue = replace(cue, faults=(*cue.faults, Fault("cue-past-end", message)))
    return replace(cue, start=max(cue.start - delay, 0.0), end=max(cue.end - delay, 0.0))


def _fit_better_unmoved(edges: Array, delay: float, pauses: Array) -> bool:
    """Tell whether cues lie nearer to the pauses as they are, by over a standard error."""
    if len(edges) < _FEWEST_TO_COMPARE:
        return False
    moved = edges - delay
    gains = _misses(moved + _lag(moved, pauses), pauses) - _misses(edges, pauses)
    # A cue from before the sound is a sign in itself, so then any gain will do.
    margin = 0 if moved.min() < -_REACH else gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > margin)


def cue_pieces(
    whole: Clip, gaps: Array, seconds: float, lengths: Lengths | None, turns: Turns | None = None
) -> Iterator[Clip]:
    """Yield a clip per subtitle or, with `lengths`, join subtitles so that cuts fall in pauses."""
    is_transcribed = any(cue.is_transcribed for cue in whole.cues)  # They are of one file.
    for clip in _pieces(whole, gaps, seconds, lengths, turns):
        yield replace(clip, is_transcribed=is_transcribed and bool(clip.texts))


def _pieces(
    whole: Clip, gaps: Array, seconds: float, lengths: Lengths | None, turns: Turns | None
) -> Iterator[Clip]:
    cues = []
    for cue in whole.cues:
        if cue.end == np.inf:  # As the last line of an LRC file does.
            cue = replace(cue, end=max(cue.start, seconds))
        if cue.start >= seconds or cue.end > seconds + _OVERHANG:
            message = f"It ends at {clock(cue.end)}, and the recording at {clock(seconds)}."
            message += " Check that the subtitles are of this version."
            cue = replace(cue, faults=(*cue.faults, Fault("cue-past-end", message)))
        if any(fault.rejects for fault in cue.faults):
            yield _as_it_is(whole, cue, seconds)
        else:
            cues.append(cue)
    run: list[Said] = []
    for cue, first, last in _snapped(cues, gaps):
        if first >= last:
            message = "Nobody speaks while it is shown. Check the subtitles' timing."
            yield _as_it_is(whole, replace(cue, faults=(Fault("no-speech", message),)), seconds)
            continue
        if run and (first != run[-1].last or cue.speaker != run[-1].speaker or not lengths):
            yield from text_pieces(whole, gaps, [[said] for said in run], lengths, turns)
            run = []
        cost = 0 if cue.text.rstrip("\"'”»)").endswith(_STOPS) else _MID_SENTENCE_COST
        cost += 5 * _distances(gaps[last : last + 1], cue.end)[0]
        run.append(Said(cue.text, first, last, cost, cue.source, cue.speaker, cue.faults))
    yield from text_pieces(whole, gaps, [[said] for said in run], lengths, turns)


def _as_it_is(whole: Clip, cue: Cue, seconds: float) -> Clip:
    clip = piece(whole, cue.start, end := max(cue.start, min(cue.end, seconds)), *cue.faults)
    audio = clip.audio if cue.start < end else None
    texts, speaker = (cue.text,) if cue.text else (), cue.speaker or clip.speaker
    return replace(clip, source=cue.source, speaker=speaker, texts=texts, audio=audio)


def _snapped(cues: Sequence[Cue], gaps: Array) -> Iterator[tuple[Cue, int, int]]:
    """Yield each cue, with the numbers of the gaps that it starts and ends in."""
    if not cues:
        return
    edges = np.array([(cue.start, cue.end) for cue in cues])
    edges += (shift := _lag(edges, gaps[~gaps["is_forced"]]))
    adjoins = np.flatnonzero(edges[1:, 0] - edges[:-1, 1] < _ADJOINING)
    edges[adjoins, 1] = edges[adjoins + 1, 0] = (edges[adjoins, 1] + edges[adjoins + 1, 0]) / 2
    if abs(shift) > _REACH:
        message = f"All the subtitles were moved by {shift:+.2f} s, where they fit the pauses."
        moved = Fault("cues-moved", message, rejects=False)
        cues = [replace(cues[0], faults=(*cues[0].faults, moved)), *cues[1:]]
    last = 0
    for cue, (start, end) in zip(cues, edges.tolist(), strict=True):
        first = max(last, _nearest(gaps, start))
        last = max(first, _nearest(gaps, end))
        yield replace(cue, end=cue.end + shift), first, last


def _nearest(gaps: Array, time: float) -> int:
    first = max(0, int(np.searchsorted(gaps["middle"], time)) - 6)
    near = gaps[first : first + 12]
    return first + int((_distances(near, time) + _REACH * near["is_forced"]).argmin())


def _distances(gaps: Array, times: Array | float) -> Array:
    distances: Array = np.maximum(np.maximum(gaps["start"] - times, times - gaps["end"]), 0)
    return distances


def _misses(edges: Array, pauses: Array) -> Array:
    """Return how far each edge is from a pause, up to `_REACH`."""
    times = edges.ravel()
    after = np.searchsorted(pauses["middle"], times).clip(1, len(pauses) - 1)
    nearest: Array = np.minimum(*(_distances(pauses[side], times) for side in (after - 1, after)))
    return nearest.clip(max=_REACH)


def _lag(edges: Array, pauses: Array) -> float:
    """Return the seconds to add to subtitles that are clearly all early or all late, or 0."""
    if len(edges) < _FEWEST_TO_SHIFT:
        return 0.0
    misses = np.array([_misses(edges + shift, pauses).mean() for shift in _SHIFTS])
    return float(_SHIFTS[misses.argmin()]) if misses.min() < misses[0] / 2 - 0.02 else 0.0
