"""Splits a voice into its harmonic part and its noise."""

from functools import cache

import numpy as np

from voxmill.dsp.arrays import Floats
from voxmill.dsp.framing import blocks
from voxmill.dsp.world.aperiodicity import noise_share
from voxmill.dsp.world.envelope import spectral_envelope
from voxmill.dsp.world.pulses import place_pulses
from voxmill.dsp.world.synthesis import synthesize

ENVELOPE_FLOOR = 1e-16
"""The harmonic part's least power. The faint noise it leaves sets tension in unvoiced stretches."""


def dither(signal: Floats) -> Floats:
    """Add noise at -100 dB, the same for every signal: D4C is undefined on digital silence."""
    return signal + np.resize(_faint_noise(), len(signal))


@cache
def _faint_noise() -> Floats:
    return 1e-5 * np.random.default_rng(0).standard_normal(2**19, np.float32)


def separate(
    signal: Floats, f0: Floats, *, rate: int, hop: int, size: int
) -> tuple[Floats, Floats]:
    """Resynthesise the harmonic part and the noise, each of `len(f0) * hop` samples.

    `f0` has a value in hertz for each hop of `signal`, 0 where it is unvoiced.
    `size` is the length of the transforms.
    """
    signal, f0 = dither(signal), f0.astype(np.float64)
    harmonic = spectral_envelope(signal, f0, rate=rate, hop=hop, size=size)
    noise = noise_share(signal, f0, rate=rate, hop=hop, size=size)
    for block in blocks(*harmonic.shape):  # In place: these are a long clip's largest arrays.
        whole = harmonic[block]
        noise[block] *= whole
        # Where all is noise, WORLD's aperiodicity is 1 - 1e-12, which float32 cannot hold.
        least = (whole * 2e-12).clip(ENVELOPE_FLOOR, np.inf)
        whole -= noise[block]
        np.maximum(whole, least, out=whole)
    del signal, whole
    pulses = place_pulses(f0, rate=rate, hop=hop, size=size)
    harmonic = synthesize(harmonic, pulses, hop=hop, harmonic=True)
    return harmonic, synthesize(noise, pulses, hop=hop, harmonic=False)
