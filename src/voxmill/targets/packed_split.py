"""Splits a packed dataset so that `voxmill.loader.Dataset` leaves out as few clips as can be.

The loader leaves out a clip whose speaker has no other for a prompt, and an evaluation clip with a
phone that training lacks. Evaluation may take its prompts from training, but not the reverse.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from voxmill.corpus.clip import Fault
from voxmill.corpus.grouping import numbered
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.split import split_chances, split_corpus
from voxmill.corpus.table import Corpus
from voxmill.formats.packed import SPLITS

_TRAIN, _VALID = SPLITS.index("train"), SPLITS.index("valid")
_NO_PROMPT = (
    "The loader leaves it out unless max_prompts is 0, since {speaker!r} has no other clip for a "
    "prompt. Add more, or put it with its speaker's others."
)
_UNSEEN = (
    "The loader leaves it out of evaluation, since no training clip has {phones}. Add clips with "
    "that sound, or train on this one."
)


def split_for_loader(
    corpus: Corpus, share: float, ledger: Ledger, has_prompts: bool
) -> Iterator[str]:
    """Return each clip's split, and warn of the clips that the loader will still leave out."""
    split = _Split(corpus, split_corpus(corpus, share, ledger), has_prompts)
    had_validation = _VALID in split.numbers
    split.return_needed_clips()
    if had_validation and _VALID not in split.numbers and not split.hold_out_unneeded_clip():
        message = "Training needs every clip for its prompts or phones, so none will validate."
        ledger.warn("small-corpus", message)
    split.warn_of_unusable_clips(ledger)
    return map(SPLITS.__getitem__, split.numbers.data)


class _Split:
    """Moves only the clips that have no copies, and whose source names no split."""

    def __init__(self, corpus: Corpus, splits: list[str], has_prompts: bool) -> None:
        self._least = 2 if has_prompts else 0  # The clips that a speaker needs.
        self._corpus, self.numbers = corpus, numbered(splits, SPLITS)[1]
        self._speakers = numbered(corpus.stream("speaker"))[1]
        self._clip_counts = np.bincount(self._speakers)
        self._train_counts = self._counts(_TRAIN)
        self._phones = set(chain.from_iterable(self._clips(_TRAIN).stream("phonemes")))

    def return_needed_clips(self) -> None:
        """Move to training the validation clips that it needs for a phone or for a prompt."""
        for row, phones in self._movable(_VALID):
            if not self._phones.issuperset(phones):
                self._train_on(row, phones)
        for row, phones in self._movable(_VALID):
            speaker = self._speakers[row]
            if self._train_counts[speaker] < self._least <= self._clip_counts[speaker]:
                self._train_on(row, phones)

    def hold_out_unneeded_clip(self) -> bool:
        """Move a clip that training can do without to validation, and say whether there was one."""
        uses = Counter(chain.from_iterable(map(set, self._clips(_TRAIN).stream("phonemes"))))
        unneeded = np.zeros(len(self._corpus), bool)
        for row, phones in self._movable(_TRAIN):
            has_prompts = self._train_counts[self._speakers[row]] > self._least
            unneeded[row] = has_prompts and all(uses[phone] > 1 for phone in phones)
        if unneeded.any():
            chances = split_chances(self._corpus.stream("id"))
            self.numbers[np.where(unneeded, chances, np.inf).argmin()] = _VALID
        return bool(unneeded.any())

    def warn_of_unusable_clips(self, ledger: Ledger) -> None:
        for split in range(len(SPLITS)):
            prompts = self._counts(split) + (0 if split == _TRAIN else self._counts(_TRAIN))
            in_split, is_lone = self.numbers == split, (prompts < self._least)[self._speakers]
            rows = np.flatnonzero(in_split & is_lone if split == _TRAIN else in_split)
            for row, clip in zip(rows.data, self._corpus.take(rows), strict=True):
                if is_lone[row]:
                    message = _NO_PROMPT.format(speaker=clip.speaker)
                elif unseen := set(clip.phonemes) - self._phones:
                    message = _UNSEEN.format(phones=" ".join(sorted(unseen)))
                else:
                    continue
                ledger.judge(clip, [Fault("partly-dropped", message, rejects=False)])

    def _counts(self, split: int) -> np.ndarray:
        """Count each speaker's clips in a split."""
        return np.bincount(self._speakers[self.numbers == split], minlength=len(self._clip_counts))

    def _clips(self, split: int) -> Corpus:
        return self._corpus.take(np.flatnonzero(self.numbers == split))

    def _movable(self, split: int) -> Iterator[tuple[int, tuple[str, ...]]]:
        rows = np.flatnonzero(self.numbers == split)
        columns = self._corpus.take(rows).stream("split", "take", "phonemes")
        for row, (stated, take, phones) in zip(rows.data, columns, strict=True):
            if not (stated or take):
                yield row, phones

    def _train_on(self, row: int, phones: tuple[str, ...]) -> None:
        self.numbers[row] = _TRAIN
        self._train_counts[self._speakers[row]] += 1
        self._phones.update(phones)
