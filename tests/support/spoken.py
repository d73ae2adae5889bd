"""What a CTC model would hear if a text were read out, with the time of every word."""

import string

import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.dsp.ctc.lattice import BLANK, CHOICES, SPACE, WHOLE_MISS
from voxmill.models.files import Model
from voxmill.steps.aligner import Emissions
from voxmill.steps.model import Samples
from voxmill.text.spelling import Alphabet

STEP = 0.02


def model(letters=string.ascii_uppercase):
    alphabet = Alphabet({name: row for row, name in enumerate(["<pad>", "|", *letters])})
    return Emissions(Samples(AudioFormat()), Model(b"", ()), "float32", alphabet, 16000, 320, True)


ENGLISH = model()


def read_out(words, emissions=ENGLISH, errors=0.0, piece_words=40):
    """The pieces, and each word's middle. A share of the letters, `errors`, is misheard."""
    letters, chance = emissions.alphabet.letters, np.random.default_rng(0)
    pieces, middles, start = [], [], 0.0
    for first in range(0, len(words), piece_words):
        best = [BLANK] * 3
        for word in words[first : first + piece_words]:
            own = [t for c in word.lower() if c in letters for t in (letters[c], BLANK, BLANK)]
            middles.append(start + STEP * (len(best) + len(own) / 2 - 1))
            best += [*own, SPACE, BLANK]
        tokens = np.repeat(np.array(best, np.uint16)[:, None], CHOICES, 1)
        misses = np.zeros(tokens.shape, np.uint8)
        wrong = (tokens[:, 0] > SPACE) & (chance.random(len(best)) < errors)
        tokens[wrong, 0] = chance.choice(list(letters.values()), wrong.sum())
        misses[wrong, 1:] = chance.integers(WHOLE_MISS * 0.6, size=(wrong.sum(), 1))
        sounding = np.ones(len(best), bool)
        pieces.append((start, {"tokens": tokens, "misses": misses, "sounding": sounding}))
        start += STEP * len(best) + 0.5
    return pieces, middles
