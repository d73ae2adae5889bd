"""SoundStorm's phonemes by plain gruut: the oracle, and the benchmark's baseline."""

import sys
from pathlib import Path

import gruut
import regex

MARK = "[.;:,!?—…«»]"


def phonemize(text):
    text = regex.sub(rf"\pZ+(?={MARK})", "", text)
    text = regex.sub(rf"(?<={MARK})(?=\pL)", " ", text)
    text = regex.sub(r"\pZ+", " ", text).strip()
    words = [word for sentence in gruut.sentences(text, lang="en-us") for word in sentence]
    said = (w.text.strip() if w.is_break else "".join(w.phonemes or ()) for w in words)
    return regex.sub("[\u02c8\u02cc\u02d0\u0361]", "", " ".join(said))


if __name__ == "__main__":
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        sys.stdout.buffer.write(phonemize(line).encode() + b"\n")
