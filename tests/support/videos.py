"""Videos whose sound starts late, or that have several sound tracks."""

import av
import numpy as np
from av.stream import Disposition

RATE = 48000


def film(path, *tracks, codec="aac", start=0, delay=0, default=None):
    """Write a picture at `start` seconds, and mono tracks at 48 kHz from `delay` seconds later."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream("mpeg2video", 25, width=32, height=32)
        sounds = [container.add_stream(codec, RATE, layout="mono") for _ in tracks]
        for number, sound in enumerate(sounds):
            sound.disposition = (Disposition.default if number == default else Disposition(0)).value
        for number in range(25):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            frame.pts = 25 * start + number
            container.mux(picture.encode(frame))
        container.mux(picture.encode())
        for sound, samples in zip(sounds, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, round((start + delay) * RATE)
            container.mux([*sound.encode(frame), *sound.encode()])
    return path
