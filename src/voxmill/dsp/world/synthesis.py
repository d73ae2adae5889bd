"""Resynthesises sound from an envelope, with far fewer filters than WORLD uses."""

import numpy as np

from voxmill.dsp.arrays import Floats, Ints, Spectra
from voxmill.dsp.framing import groups
from voxmill.dsp.world.knots import Tolerance, choose_knots
from voxmill.dsp.world.pulses import TAPS, Pulses

_VOICED_NOISE = 0.001  # WORLD lets no aperiodicity fall below this.
_VOICED_FLOOR = 1e-12  # And adds this power to every voiced pulse.
_DC_GRID = 16  # The DC correction is smooth enough to be worked out at every 16th sample.

_HARMONIC = Tolerance(colour=0.001, level=0.05)
_NOISE = Tolerance(colour=0.04, level=np.inf)  # Breathiness is noisier by nature.


def synthesize(envelope: Floats, pulses: Pulses, *, hop: int, harmonic: bool) -> Floats:
    """Filter pulses or noise by `envelope`, `[frames, bins]`, into `frames * hop` samples.

    `harmonic` chooses pulses. Unvoiced stretches hold noise in either case.
    """
    size = 2 * (envelope.shape[1] - 1)
    signal = np.zeros(len(envelope) * hop + 2 * size, np.float32)  # With a margin at each end.
    if len(pulses.sample) < 2:
        return signal[size:-size]
    # The level is set pulse by pulse, so that the filters need follow only the colour.
    levels, tolerance = envelope.mean(axis=1), _HARMONIC if harmonic else _NOISE
    knots, place, kept = choose_knots(envelope, levels, pulses, hop, tolerance)
    level = np.interp(pulses.sample / hop, np.arange(len(levels)), levels)
    gain = np.sqrt(level / kept)
    strength = np.sqrt(pulses.period) * pulses.voiced * harmonic * gain
    noise_gain = np.where(strength, _VOICED_NOISE, 1) * gain
    lanes = _excitation(pulses, place, strength, noise_gain, margin=size)

    widths, spans = _rows(pulses, knots, size, harmonic)
    dc_gain = np.empty(len(knots))
    for width, group in groups(widths):
        pulse = knots[group]
        times = pulses.sample[pulse] / hop
        spectra = _envelope_at(envelope[:, :: size // width], times, 1 / level[pulse])
        if harmonic:
            floor = _VOICED_FLOOR * pulses.voiced[pulse] / level[pulse]
            spectra += floor.astype(np.float32)[:, None]
        dc_gain[group] = np.sqrt(spectra[:, 0])
        _add_filtered(signal, lanes, spans[group], _minimum_phase(spectra))
    if harmonic:
        dc = strength * np.interp(place, np.arange(len(knots)), dc_gain)
        _remove_dc(signal, pulses.sample + size, dc, size)
    return signal[size:-size]


def _rows(pulses: Pulses, knots: Ints, size: int, harmonic: bool) -> tuple[Ints, Ints]:
    """Give each knot a row for the pulses between its neighbours, and for their ringing.

    Return the rows' widths, and their spans: the lane, the row's start, where its input begins
    and ends, and the onset of its output.
    """
    last = np.append(knots[1:] - 1, knots[-1])
    earliest, latest = pulses.sample[[np.append(0, knots[:-1] + 1), last]] + size
    lead, ring = latest - earliest - TAPS[0], pulses.ring[knots]
    needed = ring + np.maximum(lead, ring)  # A filter's cepstrum is twice as long as its ringing.
    if harmonic:  # It falls by 100 dB where voicing stops, so the faintest ringing is heard.
        needed[pulses.at_edge[knots]] = size
    widths = np.where(needed <= size // 2, size // 2, size)
    starts = latest - np.where(widths < size, lead, size // 2)
    begins = np.maximum(earliest + TAPS[0], starts)
    ends = np.minimum(latest + pulses.period[last], starts + widths)
    # WORLD drops whatever a voiced pulse rings before its time.
    onsets = np.where(pulses.voiced[knots] & harmonic, np.maximum(earliest, starts), starts)
    return widths, np.column_stack([np.arange(len(knots)) % 2, starts, begins, ends, onsets])


def _add_filtered(signal: Floats, lanes: Floats, spans: Ints, filters: Spectra) -> None:
    """Pass each span of the lanes through its filter, and add the results into `signal`."""
    width, listed = 2 * (filters.shape[1] - 1), spans.tolist()
    rows = np.zeros((len(spans), width), np.float32)
    for row, (lane, start, begin, end, _) in zip(rows, listed, strict=True):
        row[begin - start : end - start] = lanes[lane, begin:end]
    filters *= np.fft.rfft(rows, norm="ortho")  # NumPy's fast path needs a scale both ways.
    np.fft.irfft(filters, norm="ortho", out=rows)
    for row, (_, start, _, _, onset) in zip(rows, listed, strict=True):
        signal[onset + 1 : start + width + 1] += row[onset - start :]


def _excitation(
    pulses: Pulses, place: Floats, strength: Floats, noise_gain: Floats, margin: int
) -> Floats:
    """Return the input to the even knots' filters and to the odd ones', `[2, samples]`."""
    odd = np.abs(place - 2 * np.round(place / 2))
    start = pulses.sample[0] + margin
    lanes = np.zeros((2, start + len(pulses.noise) + margin), np.float32)
    heard = np.flatnonzero(strength)
    offsets = (TAPS - pulses.delay[heard, None]).astype(np.float32)
    sincs = np.sinc(offsets) * np.cos(offsets * (np.pi / len(TAPS))) ** 2
    taps = pulses.sample[heard, None] + (margin + TAPS)
    for lane, share in zip(lanes, (1 - odd, odd), strict=True):
        gain = np.repeat((share * noise_gain).astype(np.float32), pulses.period)
        np.multiply(gain, pulses.noise, out=lane[start:-margin])
        lane[taps] += sincs * (share * strength)[heard, None].astype(np.float32)
    return lanes


def _envelope_at(envelope: Floats, times: Floats, scales: Floats) -> Floats:
    """Interpolate the envelope at fractional frame numbers, and scale it, as `[times, bins]`."""
    frame, part = times.astype(np.intp), times % 1
    pairs = envelope[np.minimum(frame[:, None] + [0, 1], len(envelope) - 1)]
    weights = np.column_stack([(1 - part) * scales, part * scales]).astype(np.float32)
    blend: Floats = (weights[:, None] @ pairs)[:, 0]
    return blend


def _minimum_phase(spectra: Floats) -> Spectra:
    """Return the causal filters with these power spectra. Their phase comes from the cepstrum."""
    cepstra = np.fft.irfft(np.log(spectra).astype(np.complex64), norm="ortho")
    cepstra[:, spectra.shape[1] - 1 :] = 0
    phase = np.fft.rfft(cepstra, norm="ortho").imag.copy()
    gain = np.sqrt(spectra)
    filters = np.empty(spectra.shape, np.complex64)
    np.multiply(gain, np.cos(phase), out=filters.real)
    np.multiply(gain, np.sin(phase), out=filters.imag)
    return filters


def _remove_dc(signal: Floats, at: Ints, dc: Floats, size: int) -> None:
    """Cancel each pulse's offset with a Hann bump of equal area, `size` samples wide."""
    cell, part = np.divmod((at + 0.5) / _DC_GRID, 1)
    cells = len(signal) // _DC_GRID
    offsets = np.bincount(cell.astype(np.intp), dc * (1 - part), cells + 1)
    offsets += np.bincount(cell.astype(np.intp) + 1, dc * part, cells + 1)
    bump = np.hanning(size // _DC_GRID + 1)
    coarse = np.convolve(offsets, bump / (bump.sum() * _DC_GRID), mode="same").astype(np.float32)
    ramp = np.arange(_DC_GRID, dtype=np.float32) / _DC_GRID
    fine = np.column_stack([coarse[:-1], coarse[1:]]) @ np.stack([1 - ramp, ramp])
    signal[: fine.size] -= fine.ravel()
