"""Chooses the validation clips of a run, and warns where the config's choice fails."""

from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import VoxmillError
from voxmill.formats.diffsinger.config import Config
from voxmill.targets.diffsinger import split
from voxmill.targets.diffsinger.places import successors


class Chosen(NamedTuple):
    keys: list[str]
    are_picked: bool
    """True if the keys differ from what `test_prefixes` selects, so a config must name them."""


class Validation(msgspec.Struct, frozen=True):
    config: Config
    config_file: Path | None
    ledger: Ledger
    may_pick: bool
    """False where the split must be the trainer's own."""
    of_songs: Collection[int]
    """The numbers of the datasets whose cuts move when a label changes."""

    def key(self, clip_id: str) -> str:
        """Name a clip as the trainer does: with its dataset's number, even if there is one."""
        return clip_id if len(self.config.datasets) > 1 else f"0:{clip_id}"

    def choose(self, keys: list[str], corpus: Corpus, too_long: Collection[str]) -> Chosen:
        """Follow `test_prefixes`, or else pick. No validation batch holds those `too_long`."""
        if len(keys) < 2:
            raise VoxmillError("The trainer needs two clips: one to train on, one to validate.")
        (matched, has_moved), kept = self._matched(keys), set(keys)
        named = [key for key in matched if key in kept]
        if unfit := [key for key in named if key in too_long]:
            self._warn_of_length(unfit)
        takes = {key: take for key, take in zip(keys, corpus.stream("take"), strict=True) if take}
        too_long = set(_with_copies(list(too_long), takes))
        if valid := [key for key in named if key not in too_long or not self.may_pick]:
            whole = _with_copies(valid, takes)
            if whole == valid or len(whole) < len(keys):
                self._warn_of_copies(whole[len(valid) :])
                return Chosen(whole, are_picked=has_moved or whole != named)
        if not matched and (self.config.validation_rules() or not self.may_pick):
            raise VoxmillError("test_prefixes selects no clip for validation. Name one there.")
        picked = self._picked(keys, corpus, too_long, takes)
        if self.config_file:
            names = ", ".join(map(split.name_of, picked))
            message = f"test_prefixes selects no usable clip, so validation uses {names}."
            self.ledger.warn("validation-picked", message, self.config_file)
        return Chosen(picked, are_picked=True)

    def _matched(self, keys: list[str]) -> tuple[list[str], bool]:
        """Return the keys that the rules select, and whether any rule names a clip that moved."""
        # Rejected clips take part, or a rule that names one would go on to match by prefix.
        rejected = {self.key(entry.id) for entry in self.ledger.rejected}
        matched, unused = split.match_rules({*keys, *rejected}, self.config.validation_rules())
        moved = self._moved(unused, {*keys, *rejected}) if unused else {}
        matched = list(dict.fromkeys(chain(matched, *moved.values())))
        if unused := [rule for rule in unused if rule not in moved]:
            message = f"These test_prefixes match no clip: {', '.join(unused)}. Correct them."
            self.ledger.warn("unmatched-prefix", message, self.config_file)
        if self.config.has_numeric_prefix and any(":0" in key for key in keys):
            message = "YAML reads 001 as 1 and 010 as 8. Put the names in test_prefixes in quotes."
            self.ledger.warn("unquoted-prefix", message, self.config_file)
        return matched, bool(moved)

    def _moved(self, rules: list[str], keys: Collection[str]) -> dict[str, list[str]]:
        """Return the keys that have taken the place of each rule's clip, if it was a song's."""
        cut = [key for key in keys if split.by_dataset(key)[0] in self.of_songs]
        moved = {rule: found for rule in rules if (found := successors(rule, cut))}
        if names := ", ".join(map(split.name_of, chain(*moved.values()))):
            self.ledger.note(
                f"Cuts have moved since test_prefixes was written. Its singing is in {names}."
            )
        return moved

    def _picked(
        self, keys: list[str], corpus: Corpus, too_long: Collection[str], takes: Mapping[str, str]
    ) -> list[str]:
        speakers = dict(zip(keys, corpus.stream("speaker"), strict=True))
        if not (fitting := [key for key in keys if key not in too_long]):
            raise VoxmillError(f"Every clip is {self._over_the_limit}. Raise it, or cut a clip.")
        # Copies validate together, which costs training more, so a clip without any comes first.
        single = [key for key in fitting if key not in takes]
        candidates = single or {takes[key]: key for key in sorted(fitting)}.values()
        picked = split.pick(
            {key: speakers[key] for key in candidates},
            dict(zip(keys, corpus.stream("phonemes"), strict=True)),
            self.of_songs,
        )
        if len(whole := _with_copies(picked, takes)) == len(keys):
            raise VoxmillError(
                "Every clip is a copy of one take, and the trainer needs two: one to train on, one "
                "to validate. Add another."
            )
        return sorted(whole, key=split.by_dataset)

    def _warn_of_copies(self, keys: list[str]) -> None:
        if keys:
            names = ", ".join(map(split.name_of, keys[:10]))
            message = f"These are copies of what test_prefixes selects, so validate too: {names}."
            self.ledger.warn("validation-picked", message, self.config_file)

    def _warn_of_length(self, keys: list[str]) -> None:
        names = ", ".join(map(split.name_of, keys[:10]))
        found = f"test_prefixes selects {names}, {self._over_the_limit}"
        if self.may_pick:
            message = f"{found}. Such a clip is trained on instead."
            self.ledger.warn("validation-picked", message, self.config_file)
        else:
            message = f"{found}, which stops the trainer. Raise it, or name other clips."
            self.ledger.warn("cannot-train", message, self.config_file, strict=True)

    @property
    def _over_the_limit(self) -> str:
        frames = self.config.longest_valid_item
        return f"over the {frames} frames of a validation batch (max_val_batch_frames)"


def _with_copies(keys: list[str], takes: Mapping[str, str]) -> list[str]:
    """Append the other copies of these clips. `takes` has the take of each clip that has copies."""
    wanted = {takes[key] for key in keys if key in takes}
    return list(dict.fromkeys([*keys, *sorted(key for key in takes if takes[key] in wanted)]))
