"""Holds the two things that the label checks compare: the labels, and what is sung."""

import re
from dataclasses import dataclass, replace
from typing import Self, TypeAlias, TypeVar

import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array, Bools, Floats, Ints
from voxmill.dsp.pitch import to_midi
from voxmill.singing.contour import STEP
from voxmill.singing.phonemes import PAUSES, PhonemeSet, boundaries

PAUSE, CONSONANT, VOWEL, FREE = range(4)
"""The kinds of phoneme. A free one, such as `cl` or an unknown one, may be silent or long."""

# Closures, glottal stops, fry and noises, as voicebanks name them.
_NOISES = re.compile(
    r"cl|ct|[?\u0294]|gs|glottalstop|edge|vf|fry|ep|[ae]xh|br(eath)?\d?|trash|spn", re.IGNORECASE
)
_VOICE_PERCENTILE, _RANGE_PERCENTILE = 90, 95
_WHISTLE_SEMITONES, _WHISTLE_DB = 7, -6

_Name = TypeVar("_Name")
_Seconds: TypeAlias = tuple[float, ...]
Fields: TypeAlias = tuple[tuple[str, ...], _Seconds, tuple[float | None, ...], _Seconds, float]
"""A clip's phonemes and notes, each with their lengths, and its start: plain data, for a step."""


@dataclass(frozen=True)
class Labels:
    """Holds phonemes and notes with their boundaries, in seconds from the clip's start."""

    phonemes: tuple[str, ...]
    kinds: Ints
    times: Floats
    """`[phonemes + 1]`"""
    notes: Floats
    """MIDI numbers, and NaN for a rest."""
    note_times: Floats
    """`[notes + 1]`"""
    offset: float = 0.0
    """When the clip starts in its recording."""
    are_aligned: bool = False
    """True if they were made from lyrics, so that the user has no labels to correct."""

    @staticmethod
    def fields_of(clip: Clip) -> Fields:
        offset = clip.audio.start if clip.audio else 0.0
        return clip.phonemes, clip.phoneme_seconds, clip.notes, clip.note_seconds, offset

    @classmethod
    def of(cls, fields: Fields, phoneme_set: PhonemeSet, *, are_aligned: bool = False) -> Self:
        """Take a clip's labels. Lengths that make no sense are left for the rules to report."""
        phonemes, times = _timed(*fields[:2])
        notes, note_times = _timed(*fields[2:4])
        kinds = {phoneme: _kind(phoneme, phoneme_set) for phoneme in set(phonemes)}
        by_row = np.array([kinds[phoneme] for phoneme in phonemes], np.int8)
        pitches = np.array(notes, float)
        return cls(phonemes, by_row, times, pitches, note_times, fields[4], are_aligned)

    def moved(self, times: Floats) -> Self:
        """Give the phonemes other boundaries. The notes move with them."""
        return replace(self, times=times, note_times=np.interp(self.note_times, self.times, times))

    def within(self, floor: float, ceiling: float) -> Self:
        """Leave out the notes beyond a tracker's range in Hz, since it cannot judge them."""
        lowest, highest = to_midi(np.array([floor, ceiling]))
        is_beyond = (self.notes < lowest) | (self.notes > highest)
        return replace(self, notes=np.where(is_beyond, np.nan, self.notes))

    def kinds_by_frame(self, frames: int) -> Ints:
        """Return the kind of phoneme in each frame, `[frames]`. After the labels, it is unknown."""
        return by_frame(self.kinds, self.times, frames, FREE)

    def advice(self, on_labels: str) -> str:
        """Return the advice if the user wrote the labels, and otherwise advice on the lyrics."""
        if self.are_aligned:
            return "The timing was made from the lyrics: check that they say what is sung there."
        return on_labels

    def at(self, seconds: float) -> str:
        return f"{self.offset + seconds:.2f} s"

    def between(self, start: float, end: float) -> str:
        return f"from {self.offset + start:.2f} to {self.at(end)}"

    def name(self, row: int) -> str:
        return f"{self.phonemes[row][:40]!r} at {self.at(self.times[row])}"


@dataclass(frozen=True)
class Sung:
    """Holds curves of `[frames]`, `STEP` seconds apart."""

    pitch: Floats
    """MIDI numbers, and NaN where unvoiced."""
    level: Floats
    """The level of `band_level`, in decibels against the singer's loud vowels."""

    @classmethod
    def of(cls, pitch: Floats, band: Floats) -> Self:
        """Take the results of `semitones` and `band_level`, which may differ in length."""
        pitch = np.append(pitch, np.full(len(band), np.nan))[: len(band)]
        if not (is_voiced := pitch > 0).any():
            return cls(pitch, band - band.max())
        level = band - np.percentile(band[is_voiced], _VOICE_PERCENTILE)
        # A breath's resonances can pass for a quiet pitch above the singer's range.
        highest = np.percentile(pitch[is_voiced & (level > _WHISTLE_DB)], _RANGE_PERCENTILE)
        pitch[(pitch > highest + _WHISTLE_SEMITONES) & (level < _WHISTLE_DB)] = np.nan
        return cls(pitch, level)

    @property
    def is_voiced(self) -> Bools:
        return ~np.isnan(self.pitch)


def semitones(f0: Floats, step: float) -> Floats:
    """Turn a track in Hz, `step` seconds apart, into MIDI numbers or NaN, `STEP` seconds apart."""
    # Interpolation would hide the jumps.
    nearest = f0[np.arange(0.5, len(f0), STEP / step).astype(np.int64).clip(max=len(f0) - 1)]
    return to_midi(np.where(nearest > 0, nearest, np.nan))


def frame_at(times: Floats) -> Ints:
    return np.round(times / STEP).astype(np.int64)


def by_frame(values: Array, times: Floats, frames: int, outside: float) -> Array:
    """Spread values that lie between `times` over the frames, `[frames]`."""
    rows = frame_at(times).searchsorted(np.arange(frames), "right") - 1
    spread: Array = np.append(values, outside)[rows]
    return spread


def _timed(names: tuple[_Name, ...], seconds: _Seconds) -> tuple[tuple[_Name, ...], Floats]:
    if len(names) == len(seconds) and all(0 <= length < 1e6 for length in seconds):
        return names, boundaries(seconds)
    return (), np.zeros(1)


def _kind(phoneme: str, phoneme_set: PhonemeSet) -> int:
    name = phoneme.rpartition("/")[2]
    if name in PAUSES:
        return PAUSE
    if _NOISES.fullmatch(name):
        return FREE
    if not phoneme_set.is_vowel(phoneme):
        return CONSONANT if name in phoneme_set.names else FREE
    if phoneme_set.names <= phoneme_set.vowels and not set(name.lower()) & set("aeiou"):
        return FREE  # A dictionary that lists each phoneme alone shows no consonants.
    is_devoiced = name in set("AIUEO") and phoneme_set.is_vowel(name.lower())
    return FREE if is_devoiced or name == "q" else VOWEL  # As a vowel, q is a glottal stop.
