"""Small speech corpora, and reading back what voxmill made of them."""

import json

import av
import numpy as np
import soundfile

RATE = 16000


def tone(seconds=0.5, hz=440, rate=RATE):
    return (0.3 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype("f4")


def make(root, files):
    """Text and bytes are written as they are, an array as codes, and a number as so long a tone."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            soundfile.write(path, tone(content), RATE)
    return root


def encode(path, samples, codec, *, video=False, bit_rate=None, **options):
    """Mono at 48 kHz, through FFmpeg."""
    with av.open(str(path), "w", options=options) as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        sound = container.add_stream(codec, 48000, layout="mono") if codec else None
        if bit_rate:
            sound.bit_rate = bit_rate
        if picture:
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            container.mux([*picture.encode(frame), *picture.encode()])
        if sound:
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = 48000, 0
            container.mux([*sound.encode(frame), *sound.encode()])
    return path


def manifest(out):
    lines = (out / "clips.jsonl").read_text(encoding="utf-8").split("\n")[:-1]
    return {entry["id"]: entry for entry in map(json.loads, lines)}


def brief(clips):
    """Each clip's first grave fault, or else its speaker and texts."""
    return [
        (clip.id, *([f.code for f in clip.faults if f.rejects][:1] or [clip.speaker, *clip.texts]))
        for clip in clips
    ]
