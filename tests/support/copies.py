"""Copies of a recording, as they come about in real corpora."""

import av
import numpy as np
import soundfile
import soxr

# Suffix, codec, sample rate (or the original's), bit rate. Bare streams keep the codec's delay.
KINDS = {
    "identical": (".wav", "FLOAT", None, None),
    "gain -20 dB": (".wav", "PCM_16", None, None),
    "8 kHz": (".wav", "PCM_16", 8000, None),
    "48 kHz": (".flac", "PCM_16", 48000, None),
    "MP3 128k": (".mp3", "libmp3lame", 44100, 128_000),
    "MP3 64k, bare": (".mp3", "libmp3lame", 44100, 64_000),
    "MP3 32k": (".mp3", "libmp3lame", 22050, 32_000),
    "MP3 16k at 8 kHz, bare": (".mp3", "libmp3lame", 8000, 16_000),
    "AAC 64k": (".m4a", "aac", 44100, 64_000),
    "AAC 24k, bare": (".aac", "aac", 16000, 24_000),
    "Opus 32k": (".opus", "libopus", 48000, 32_000),
    "Opus 12k": (".opus", "libopus", 48000, 12_000),
}


def write_copy(stem, samples, rate, kind):
    suffix, codec, new_rate, bit_rate = KINDS[kind]
    path = stem.with_suffix(suffix)
    if new_rate:
        samples, rate = soxr.resample(samples, rate, new_rate), new_rate
    if not bit_rate:
        soundfile.write(path, samples * (0.1 if "gain" in kind else 1), rate, codec)
        return path
    options = {"write_xing": "0"} if suffix == ".mp3" and "bare" in kind else {}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return path
