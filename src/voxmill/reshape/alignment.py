"""A transcript of a whole recording, laid against what is said in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxmill.corpus.clip import Word
from voxmill.dsp.arrays import Bools
from voxmill.dsp.ctc.edges import word_times
from voxmill.dsp.ctc.fit import Fit
from voxmill.dsp.ctc.runs import find_runs
from voxmill.dsp.ctc.search import search
from voxmill.errors import ClipError
from voxmill.steps.aligner import Emissions
from voxmill.steps.base import Arrays
from voxmill.text import sentences
from voxmill.text.languages import normalise_language


@dataclass(frozen=True)
class Alignment:
    runs: list[list[list[Word]]]
    """Each holds sentences, or the parts of them that are said, with nothing else between."""
    unspoken: list[str]
    """The passages of the text that are not said."""


def align_transcript(
    text: str, language: str, emissions: Emissions, pieces: Iterable[tuple[float, Arrays]]
) -> Alignment:
    """`pieces` are the start and the emissions of each stretch of speech, in order."""
    if not emissions.alphabet.covers(text):
        raise ClipError(
            "unsupported-language",
            f"The aligner does not know the letters of {text.strip()[:20]!r}. "
            "Give --aligner a CTC model for this language.",
        )
    language, written = normalise_language(language), sentences.split_words(text)
    frames = emissions.frames(pieces)
    if not frames or not written:
        return Alignment([], _unspoken(written, []))

    labels = emissions.alphabet.spell((word.text for word in written), language)
    stops = np.array([True, *sentences.sentence_ends(text, written, language)])
    fit = Fit(frames, labels, search(frames, labels, stops))
    runs = find_runs(frames, labels, fit)
    kept = np.array([row for run in runs for row in run], np.intp)
    times = word_times(frames, fit.first[kept], fit.end[kept]).tolist()
    words = {
        row: Word(written[row].text, *own) for row, own in zip(kept.tolist(), times, strict=True)
    }

    return Alignment(
        [[[words[row] for row in range(*span)] for span in _sentences(run, stops)] for run in runs],
        _unspoken(written, runs),
    )


def _sentences(run: range, stops: Bools) -> Iterable[tuple[int, int]]:
    return pairwise([run.start, *(row for row in run[1:] if stops[row]), run.stop])


def _unspoken(written: list[sentences.Written], runs: list[range]) -> list[str]:
    around = pairwise([range(0), *runs, range(len(written), len(written))])
    passages = (written[before.stop : after.start] for before, after in around)
    return [sentences.join(word.text for word in words) for words in passages if words]
