"""Makes speech with a planted fault, and follows a verdict's commands as a user would."""

import json
import shlex
from pathlib import Path

import numpy as np
import soundfile
from click.testing import CliRunner

from voxmill.cli.main import app

RATE = 16000
TEXT = "Some words are said here."


def utterance(number, seconds=2.0):
    """Return syllables that no check of quality flags, different for each number."""
    random = np.random.default_rng(number)
    time = np.arange(RATE // 5) / RATE
    syllables = [
        np.hanning(len(time))
        * sum(
            random.random() * np.sin(2 * np.pi * harmonic * pitch * time)
            for harmonic in range(1, int(7800 / pitch))
        )
        for pitch in random.uniform(110, 220, round(seconds * 5) - 2)
    ]
    samples = np.pad(np.concatenate(syllables), len(time))
    return 0.5 * samples / np.abs(samples).max()


def say(name, samples, text=TEXT):
    """Add a clip to the folder `in`, which lies in the current one."""
    Path("in").mkdir(exist_ok=True)
    soundfile.write(f"in/{name}.wav", samples, RATE)
    if text:
        Path(f"in/{name}.txt").write_text(text, encoding="utf-8")


def clean_clips(count=4):
    for number in range(count):
        say(f"c{number}", utterance(number))


def words_of(lines):
    """Return the arguments of a command's one line to paste."""
    (line,) = (line for line in lines if line.startswith("  "))
    program, *words = shlex.split(line)
    assert program == "voxmill"
    return words


def checked(*words):
    """Run `voxmill check`, given in `words`, and return its JSON report."""
    result = CliRunner().invoke(app, [*words, "--json", "--quiet"], catch_exceptions=False)
    return json.loads(result.stdout)
