"""A long recording joined from real clips, with the truth about what is said when."""

from dataclasses import dataclass

import numpy as np
import soundfile
from praatio import textgrid

from voxmill.audio.decode import decode
from voxmill.audio.sound import AudioFormat
from voxmill.audio.span import Span

RATE = 16000


@dataclass
class Talk:
    samples: np.ndarray
    parts: list
    """The start, end and text of each clip."""
    words: list
    """The start and end of the words that are aligned in the shared data."""

    def save(self, path):
        soundfile.write(path, self.samples, RATE)
        return path


def joined(shared, pattern="*/*", pauses=(0.6,), rate=RATE):
    data = shared / "data"
    paths = sorted(path for path in (data / "speech").glob(pattern) if path.suffix != ".lab")
    pieces, parts, words, time = [], [], [], 0.0
    for number, path in enumerate(paths):
        samples = AudioFormat(rate).convert(decode(Span.of(path))).samples
        text = path.with_suffix(".lab").read_text(encoding="utf-8").strip()
        parts.append((time, time + len(samples) / rate, text))
        if (grid := data / "alignments" / f"{path.stem}.TextGrid").exists():
            entries = textgrid.openTextgrid(str(grid), False).getTier("words").entries
            words += [(time + start, time + end) for start, end, _ in entries]
        pieces.append(np.pad(samples, (0, round(pauses[number % len(pauses)] * rate))))
        time += len(pieces[-1]) / rate
    return Talk(np.concatenate(pieces), parts, words)


def spans(entries):
    return {name: (e["offset"], e["offset"] + e["duration"]) for name, e in entries.items()}


def kept_share(words, clips):
    kept = sum(max(0, min(b, d) - max(a, c)) for a, b in words for c, d in clips)
    return kept / sum(end - start for start, end in words)


def cuts_in_words(words, clips):
    return [t for clip in clips for t in clip if any(start < t < end for start, end in words)]


def srt(cues):
    def stamp(seconds):
        minutes, rest = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02d}:{minutes % 60:02d}:{rest // 1000:02d},{rest % 1000:03d}"

    blocks = (f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    return "\n".join(blocks)
