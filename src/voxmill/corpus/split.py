"""Train, validation and test."""

import re
from collections.abc import Sequence

from voxmill.corpus.chance import uniform
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError

VALID_SHARE = 0.01
QUALIFIER = "::"
"""Follows a source's name in an id that two sources use. Only what comes after it is hashed."""

_ORDER = ("train", "valid", "test")
_NAMES = {"train": "train", "dev": "valid", "val": "valid", "test": "test", "eval": "test"}
_NAMED = re.compile(r"(train|dev|val|test|eval)(ing|id|idation)?($|[-_.\d])")


def named_split(name: str) -> str:
    """The split that a name such as `dev-clean` means; empty if none."""
    match = _NAMED.match(name.strip().lower())
    return _NAMES[match[1]] if match else ""


def require_share(share: float) -> None:
    if not 0 <= share < 1:
        raise UsageError(f"--valid-share must be from 0 to under 1, not {share}.")


def split_chance(clip_id: str) -> float:
    """A clip is for validation if this is under the share."""
    return uniform("split", clip_id.rpartition(QUALIFIER)[2])


def split_corpus(corpus: Corpus, share: float, ledger: Ledger) -> list[str]:
    """Each clip's split. Copies of a take count as one clip, so that none validates on another."""
    ids, given = corpus.column("id"), corpus.column("split")
    if not any(takes := corpus.column("take")):
        return assign_splits(ids, given, share, ledger)
    keys = [take or own for take, own in zip(takes, ids, strict=True)]
    stated: dict[str, set[str]] = {}
    for key, split in zip(keys, given, strict=True):
        stated.setdefault(key, set()).update(filter(None, [split]))
    if torn := [key for key, splits in stated.items() if len(splits) > 1]:
        message = f"Copies of {', '.join(torn[:10])} were in several splits, and now share one."
        ledger.warn("split-ignored", message)
    agreed = [min(splits, key=_ORDER.index, default="") for splits in stated.values()]
    chosen = dict(zip(stated, assign_splits(list(stated), agreed, share, ledger), strict=True))
    return list(map(chosen.__getitem__, keys))


def assign_splits(
    ids: Sequence[str], given: Sequence[str], share: float, ledger: Ledger
) -> list[str]:
    """The `given` split of each clip, or one that follows from its id alone.

    So adding clips moves no old one, except the one that stood in for an empty split.
    """
    if ids and all(given) and "train" not in given:
        message = "The sources put no clip in training, so the clips were split by their ids."
        ledger.warn("split-ignored", message)
        given = [""] * len(ids)
    chances = list(map(split_chance, ids))
    splits = [
        split or ("valid" if chance < share else "train")
        for split, chance in zip(given, chances, strict=True)
    ]
    for empty, other in (("train", "valid"), ("valid", "train")):
        donors = [row for row, split in enumerate(splits) if split == other]
        if empty not in splits and share and len(donors) > (empty == "valid"):
            row = min(donors, key=lambda row: (bool(given[row]), chances[row]))
            splits[row] = empty
            if given[row]:
                ledger.warn("split-filled", f"{ids[row]} was moved to {empty}, which was empty.")
    return splits
