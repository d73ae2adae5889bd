"""Assigns clips to the training, validation and test splits."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from voxmill.corpus.grouping import first_rows, numbered
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.stable_random import uniform, uniforms
from voxmill.corpus.table import Column, Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import UsageError

VALID_SHARE = 0.01
QUALIFIER = "::"
"""The mark after a source's name, in an id that two sources use. Only the rest is hashed."""

_RANKED = ("", "train", "valid", "test")  # Copies share the first of the splits that they had.
_NONE, _TRAIN, _VALID = range(3)
_NAMES = {"train": "train", "dev": "valid", "val": "valid", "test": "test", "eval": "test"}
_NAMED = re.compile(r"(train|dev|val|test|eval)(ing|id|idation)?($|[-_.\d])")


def named_split(name: str) -> str:
    """Return the split that a name such as `dev-clean` means, or an empty string."""
    match = _NAMED.match(name.strip().lower())
    return _NAMES[match[1]] if match else ""


def split_in_names(*names: str) -> str:
    """Return the first split that a word means, in names such as `cuts_dev-clean.jsonl`."""
    words = (word for name in names for word in re.split(r"[-_. ]", name))
    return next(filter(None, map(named_split, words)), "")


def require_share(share: float) -> None:
    if not 0 <= share < 1:
        raise UsageError(f"--valid-share must be from 0 to under 1, not {share}.")


def split_chance(clip_id: str) -> float:
    """Return a clip's fixed number from 0 to 1. Under the share, it goes to validation."""
    return uniform("split", clip_id.rpartition(QUALIFIER)[2])


def split_chances(ids: Iterable[str]) -> Array:
    """Return `split_chance` of each id."""
    return uniforms("split", (clip_id.rpartition(QUALIFIER)[2] for clip_id in ids))


def split_corpus(corpus: Corpus, share: float, ledger: Ledger) -> list[str]:
    """Return each clip's split. Copies of a take share one, so none validates on another.

    The list refers to the same few strings throughout, so it takes 8 bytes a clip.
    """
    if not corpus.any("take"):
        splits = corpus.stream("split") if corpus.may_have("split") else repeat("", len(corpus))
        return assign_splits(corpus.stream("id"), splits, share, ledger)
    firsts = first_rows(_takes(corpus))
    is_first = firsts == np.arange(len(firsts), dtype=np.uint32)
    takes, take_of = _takes(corpus.take(np.flatnonzero(is_first))), is_first.cumsum()[firsts] - 1
    del firsts
    names, given = numbered(corpus.stream("split"), _RANKED)
    stated = np.zeros((len(names), len(takes)), bool)
    stated[given, take_of] = True
    stated[_NONE] = False
    if len(divided := np.flatnonzero(stated.sum(axis=0, dtype=np.uint8) > 1)):
        some = ", ".join(map(takes.__getitem__, divided[:10].tolist()))
        ledger.warn("split-ignored", f"Copies of {some} were in several splits, and now share one.")
    agreed = map(names.__getitem__, stated.argmax(axis=0).astype(given.dtype).data)
    return list(map(assign_splits(takes, agreed, share, ledger).__getitem__, take_of.data))


def assign_splits(
    ids: Sequence[str], given: Iterable[str], share: float, ledger: Ledger
) -> list[str]:
    """Return each clip's `given` split, or else one that follows from its id alone.

    So adding clips moves no old one, except one that was moved to fill an empty split.
    """
    names, splits = numbered(given, _RANKED)
    if ids and splits.all() and _TRAIN not in splits:
        message = "The sources put no clip in training, so the clips were split by their ids."
        ledger.warn("split-ignored", message)
        splits[:] = _NONE
    is_free = splits == _NONE
    splits[is_free] = _TRAIN
    if share:
        chances = split_chances(ids)
        splits[is_free & (chances < share)] = _VALID
        for empty, other in ((_TRAIN, _VALID), (_VALID, _TRAIN)):
            donors = splits == other
            if empty not in splits and donors.sum() > (empty == _VALID):
                free = donors & is_free
                row = int(np.where(free if free.any() else donors, chances, np.inf).argmin())
                splits[row] = empty
                if not is_free[row]:
                    message = f"{ids[row]} was moved to {names[empty]}, which was empty."
                    ledger.warn("split-filled", message)
    return list(map(names.__getitem__, splits.data))


def _takes(corpus: Corpus) -> Column:
    """Return each clip's take, or its id if it has no copies."""
    return replace(corpus.stream("take", "id"), value=lambda clip: clip.take or clip.id)
