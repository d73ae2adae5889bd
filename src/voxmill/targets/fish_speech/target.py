"""Training shards for fishaudio/fish-speech."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.grouping import grouped, numbered
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.lookup import ById
from voxmill.corpus.split import VALID_SHARE, require_share, split_corpus
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import UsageError, VoxmillError
from voxmill.formats import vall_e
from voxmill.formats.fish_speech.writing import Shard, encode_sentence
from voxmill.models.bridge.trainer import TrainerOptions
from voxmill.output.folder import OutputFolder
from voxmill.steps.base import Step
from voxmill.steps.bridged.fish_speech import FRAME, RATE, FishCodes
from voxmill.steps.model import ModelStep
from voxmill.steps.probe import Probe
from voxmill.targets.base import Item, Request
from voxmill.targets.faults import warn_of_strays
from voxmill.targets.fish_speech.agreement import Mix, require_one_codec
from voxmill.targets.fish_speech.rules import CHECK, CODES, CodesAndTexts, clean

_BYTES_PER_CODE = 2


@dataclass(frozen=True)
class FishSpeechOptions(TrainerOptions):
    valid_share: Annotated[float, "The share of clips for validation; 0 for none."] = VALID_SHARE
    shard_size: Annotated[float, "The largest shard, in MiB."] = 10.0
    codebooks: Annotated[int | None, "Keep only the clips whose codes have this many rows."] = None
    codec: Annotated[
        Path | None, "The codec's checkpoint [default: where the release in --trainer-dir has it]."
    ] = None
    reencode: Annotated[bool, "Encode every clip that has audio, and ignore stored codes."] = False

    def __post_init__(self) -> None:
        require_share(self.valid_share)
        if not 0 < self.shard_size < math.inf:
            raise UsageError(f"--shard-size must be above 0, not {self.shard_size}.")
        if (self.codec or self.reencode) and not self.trainer_dir:
            raise UsageError("--codec and --reencode need --trainer-dir, fish-speech's checkout.")


class FishSpeech(CodesAndTexts):
    """Transcribed audio or codes in, train/ and valid/ shards for fish-speech out.

    A clip's codes come from a .npy file beside it, or else from the codec in --trainer-dir.
    """

    options_type = FishSpeechOptions

    def __init__(self, request: Request, options: FishSpeechOptions, ledger: Ledger) -> None:
        super().__init__(request, options, ledger)
        self._encoder: FishCodes | None = None
        self._encodes = False
        self._mix = Mix()

    def admit(self, clips: Iterable[Clip]) -> Iterator[Clip]:
        options, has_stored, has_bare = self.options, False, False
        for clip in clips:
            # VALL-E's codes are EnCodec's, though they have as many rows as Firefly's.
            if (options.reencode and clip.audio) or vall_e.is_codes(clip.codes):
                clip = replace(clip, codes=None, codes_offset=None)
            has_stored |= bool(clip.codes)
            has_bare |= bool(clip.audio and not clip.codes)
            if clip.codes and options.trainer_dir:
                self._mix.consider(clip)
            yield clip
        # With no checkout, a few clips that lack codes are rejected and the rest are packed.
        self._encodes = has_bare and (bool(options.trainer_dir) or not has_stored)
        if self._encodes and not self.request.is_check:
            self._encoder = FishCodes.of(options, options.codec)
            if options.codebooks not in (None, self._encoder.codebooks):
                raise UsageError(
                    f"--codebooks is {options.codebooks}, but the codec in --trainer-dir gives "
                    f"{self._encoder.codebooks}. Leave out one of the two."
                )

    def models(self) -> Iterable[ModelStep]:
        return [self._encoder] if self._encoder else []

    def measures(self, clip: Clip) -> Mapping[str, Step]:
        if self._encoder and clip.codes:
            return CHECK | self._mix.measures(clip, self._encoder)
        is_bare = self._encodes and clip.audio and not clip.codes
        return {"audio": Probe()} if is_bare else super().measures(clip)

    def has_codes(self, clip: Clip) -> bool:
        return bool(clip.codes or (self._encodes and clip.audio))

    def codebooks(self, measured: Mapping[str, float]) -> int:
        if self._encoder and "codebooks" not in measured:
            return self._encoder.codebooks
        return super().codebooks(measured)

    def rules(self, clip: Clip) -> Iterator[Fault]:
        yield from super().rules(clip)
        if "seconds" in clip.measured and _frames(clip.measured) < 1:
            yield Fault("too-short", "The audio is under one frame of codes, 46 ms. Delete it.")

    def steps(self, clip: Clip) -> Mapping[str, Step]:
        return {"codes": self._encoder} if self._encoder and not clip.codes else CODES

    def arrange(self, corpus: Corpus) -> Corpus:
        if self._encodes and not self._encoder:  # A check cannot know the codec's size.
            return corpus
        corpus = self.of_one_codec(corpus, self.options.codebooks)
        if self._encoder:
            require_one_codec(corpus, self.ledger)
        share = self.options.valid_share
        names, splits = numbered(split_corpus(corpus, share, self.ledger))
        if share and names and not {"train", "valid"} <= set(names):
            raise VoxmillError("A split needs two clips. Add one, or use --valid-share 0.")
        rows = grouped(corpus.stream("speaker")).astype(np.uint32)
        sizes = np.fromiter(self._sizes(corpus), np.float64, len(corpus))
        members = {name: rows[splits[rows] == names.index(name)] for name in sorted(names)}
        shards, paths = np.zeros(len(corpus), np.uint32), list[str]()
        for split, own in members.items():
            numbers = _deal(sizes[own], self.options.shard_size * 2**20)
            shards[own] = numbers + len(paths)
            paths += (f"{split}/{number:08d}.protos" for number in range(numbers[-1] + 1))
        del sizes
        self._shards = ById(corpus.stream("id"), map(paths.__getitem__, shards.data))
        return corpus.take(np.concatenate([rows[:0], *members.values()]))

    def write(self, items: Iterator[Item], folder: OutputFolder) -> Mapping[str, Any]:
        splits: dict[str, Counter[str]] = {}
        for name, in_shard in itertools.groupby(items, lambda item: self._shards[item[0].id]):
            counts = splits.setdefault(name.partition("/")[0], Counter())
            counts["shards"] += 1
            with closing(Shard(folder.stage(name))) as shard:
                for speaker, own in itertools.groupby(in_shard, lambda item: item[0].speaker):
                    shard.start_group("voxmill", speaker)
                    for clip, results in own:
                        texts = [clean(text).strip() for text in clip.texts]
                        shard.add(encode_sentence(texts, results["codes"]["codes"]))
                        counts["items"] += 1
        warn_of_strays(folder.strays("*.protos"), folder, self.ledger)
        return {"splits": splits}

    def _sizes(self, corpus: Corpus) -> Iterator[float]:
        """The bytes of each clip in a shard, near enough."""
        for measured, texts in corpus.stream("measured", "texts"):
            codes = self.codebooks(measured) * _frames(measured)
            yield _BYTES_PER_CODE * codes + len("".join(texts).encode())


def _frames(measured: Mapping[str, float]) -> float:
    """Known before encoding, so that a clip that is rejected costs no model time."""
    return measured["frames"] if "frames" in measured else measured["seconds"] * RATE / FRAME


def _deal(sizes: Array, largest: float) -> Array:
    """A shard for each clip, all of one size: the trainer gives each of its workers whole ones.

    They are numbered from 0 with no gaps. `sizes` is used up.
    """
    places = np.cumsum(sizes)
    whole = places[-1]
    sizes /= 2
    places -= sizes
    places /= whole
    places *= math.ceil(whole / largest)
    np.floor(places, out=places)
    return np.append(False, places[1:] != places[:-1]).cumsum(dtype=np.uint32)
