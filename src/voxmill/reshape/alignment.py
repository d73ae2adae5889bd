"""A transcript of a whole recording, laid against what is said in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxmill.corpus.clip import Word
from voxmill.dsp.arrays import Bools
from voxmill.dsp.ctc.edges import word_times
from voxmill.dsp.ctc.fit import Fit
from voxmill.dsp.ctc.lattice import Frames
from voxmill.dsp.ctc.runs import STRAY_LETTERS, find_runs
from voxmill.dsp.ctc.search import search
from voxmill.errors import ClipError
from voxmill.steps.aligner import Emissions
from voxmill.steps.base import Arrays
from voxmill.text import sentences
from voxmill.text.languages import normalise_language


@dataclass(frozen=True)
class Sentence:
    """Or the part of one that was said."""

    words: list[Word]
    score: float


@dataclass(frozen=True)
class Passage:
    text: str
    line: int


@dataclass(frozen=True)
class Alignment:
    runs: list[list[Sentence]]
    """Each holds sentences that are said one after another, with nothing else between them."""
    unspoken: list[Passage]
    unwritten: list[tuple[float, float]]
    """The start and end of each stretch of speech that is not in the text."""


def join(words: Iterable[Word]) -> str:
    return sentences.join(word.text for word in words)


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
        return Alignment([], _unspoken(text, written, []), _unwritten(frames, []))

    labels = emissions.alphabet.spell((word.text for word in written), language)
    stops = np.array([True, *sentences.sentence_ends(text, written, language)])
    fit = Fit(frames, labels, search(frames, labels, stops))
    runs = find_runs(frames, labels, fit)
    kept = np.array([row for run in runs for row in run], np.intp)
    times = word_times(frames, fit.first[kept], fit.end[kept]).tolist()
    words = {
        row: Word(written[row].text, *own) for row, own in zip(kept.tolist(), times, strict=True)
    }

    def sentence(start: int, end: int) -> Sentence:
        score = fit.score(fit.first[start], fit.end[end - 1])
        return Sentence([words[row] for row in range(start, end)], score)

    return Alignment(
        [[sentence(*span) for span in _sentences(run, stops)] for run in runs],
        _unspoken(text, written, runs),
        _unwritten(frames, [(fit.first[run[0]], fit.end[run[-1]]) for run in runs]),
    )


def _sentences(run: range, stops: Bools) -> Iterable[tuple[int, int]]:
    return pairwise([run.start, *(row for row in run[1:] if stops[row]), run.stop])


def _unspoken(text: str, written: list[sentences.Written], runs: list[range]) -> list[Passage]:
    passages, line, place = [], 1, 0
    for before, after in pairwise([range(0), *runs, range(len(written), len(written))]):
        if words := written[before.stop : after.start]:
            line, place = line + text.count("\n", place, words[0].start), words[0].start
            passages.append(Passage(sentences.join(word.text for word in words), line))
    return passages


def _unwritten(frames: Frames | None, runs: list[tuple[int, int]]) -> list[tuple[float, float]]:
    """`runs` are the first frame and the end of each."""
    if not frames:
        return []
    edges = np.searchsorted(frames.onsets, [0, *(row for run in runs for row in run), len(frames)])
    low, high = edges.reshape(-1, 2)[edges[1::2] - edges[::2] >= STRAY_LETTERS].T
    times = word_times(frames, frames.onsets[low], frames.onsets[high - 1] + 1)
    return [(start, end) for start, end in times.tolist()]
