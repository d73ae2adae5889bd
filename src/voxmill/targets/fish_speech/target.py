"""Writes training shards for fishaudio/fish-speech."""

import dataclasses
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, has_no_faults, with_faults
from voxmill.corpus.grouping import grouped, numbered
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.lookup import ById
from voxmill.corpus.split import split_corpus
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.errors import UsageError, VoxmillError
from voxmill.formats import vall_e
from voxmill.formats.fish_speech import FRAME, RATE, frame_rate
from voxmill.formats.fish_speech.sampling import PROMPT_TOKENS, Size, group_ends
from voxmill.formats.fish_speech.writing import Shard, encode_sentence
from voxmill.output.folder import OutputFolder
from voxmill.sources.registry import read_sources
from voxmill.steps.base import Step
from voxmill.steps.model import ModelStep
from voxmill.steps.probe import Probe
from voxmill.targets.base import AudioNeeded, Item, Request, Target
from voxmill.targets.codebooks import of_one_codec
from voxmill.targets.commands import experiment_name, shell_lines
from voxmill.targets.faults import CUT_IT, warn_of_strays
from voxmill.targets.fish_speech.agreement import CodecSample, require_one_codec
from voxmill.targets.fish_speech.options import FishSpeechOptions
from voxmill.targets.fish_speech.rules import (
    CHECK,
    CODES,
    clean,
    input_faults,
    number_faults,
    rows_of,
)
from voxmill.targets.fish_speech.steps import CodecChoice, FishCodes
from voxmill.targets.stale_codes import find_stale_codes

_BYTES_PER_CODE, _MOST_UTF8_BYTES = 2, 4


class _Lengths(Struct, frozen=True, gc=False):
    codebooks: float = 0
    frames: float = 0
    seconds: float = 0


class _Row(Struct, gc=False):
    measured: _Lengths = _Lengths()
    texts: tuple[str, ...] = ()


class FishSpeech(Target):
    """Transcribed audio or codes in, train/ and valid/ shards for fish-speech out.

    A clip's codes come from a .npy file beside it, or else from the codec in --trainer-dir.
    """

    options_type = FishSpeechOptions
    example_arguments = "recordings --out data --trainer-dir fish-speech"
    audio_needed = AudioNeeded(
        10 * 60, "as a rule of thumb, fine-tuning fish-speech needs 10 minutes"
    )

    def __init__(self, request: Request, options: FishSpeechOptions, ledger: Ledger) -> None:
        super().__init__(request, options, ledger)
        self._max_length = options.token_budget()
        self._choice: CodecChoice | None = None
        self._encoder: FishCodes | None = None
        self._encodes = False
        self._sample = CodecSample()

    def read(self) -> Iterable[Clip]:
        if (request := self.request).clips is not None:
            return super().read()
        directions = request.reading.directions or "markers"  # It trains on those, as (laughing).
        reading = dataclasses.replace(request.reading, directions=directions)
        return read_sources(request.sources, reading, self.ledger, request.cache, request.share)

    def admit(self, clips: Iterable[Clip]) -> Iterator[Clip]:
        options, has_stored, has_bare = self.options, False, False
        clips = map(self._without_unusable_codes, clips)
        for clip, mismatch in find_stale_codes(clips, self.frame_rate):
            if mismatch and options.trainer_dir:
                warning = Fault(
                    "length-mismatch", f"{mismatch} It was encoded again.", rejects=False
                )
                clip = replace(with_faults(clip, warning), codes=None, codes_offset=None)
            elif mismatch:
                fix = "Give --trainer-dir to encode it again."
                clip = with_faults(clip, Fault("length-mismatch", f"{mismatch} {fix}"))
            has_stored |= bool(clip.codes)
            has_bare |= bool(clip.audio and not clip.codes)
            if clip.codes and options.trainer_dir:
                self._sample.consider(clip)
            yield clip
        # With no checkout, a few clips that lack codes are rejected and the rest are packed.
        self._encodes = has_bare and (bool(options.trainer_dir) or not has_stored)
        if self._encodes and (options.trainer_dir or not self.request.is_check):
            self._choose_codec()

    def _without_unusable_codes(self, clip: Clip) -> Clip:
        options = self.options
        is_outdated = clip.codes and clip.audio and (options.reencode or self.conditioning)
        # VALL-E's codes are EnCodec's, though they have as many rows as Firefly's.
        if vall_e.is_codes(clip.codes) or (is_outdated and options.trainer_dir):
            return replace(clip, codes=None, codes_offset=None)
        if is_outdated:
            raise UsageError(
                f"{self.conditioning} changes the audio, and {clip.codes} holds the codes of the "
                "audio as it is. Give --trainer-dir to encode it again."
            )
        return clip

    def _choose_codec(self) -> None:
        options = self.options
        self._choice = choice = CodecChoice.of(options, options.codec)
        if not self.request.is_check:
            self._encoder = FishCodes.of(options, options.codec)
        if options.codebooks not in (None, choice.codec.codebooks):
            raise UsageError(
                f"--codebooks is {options.codebooks}, but the codec in --trainer-dir gives "
                f"{choice.codec.codebooks}. Leave out one of the two."
            )
        self.ledger.note(f"The codec is {choice.checkpoint}. Train the model that it came with.")

    def models(self) -> Iterable[ModelStep]:
        return [self._encoder] if self._encoder else []

    def measures(self, clip: Clip) -> Mapping[str, Step]:
        if clip.codes:
            return CHECK | self._sample.measures(clip, self._encoder) if self._encoder else CHECK
        return {"audio": Probe()} if self._encodes and clip.audio else {}

    def frame_rate(self, clip: Clip, codebooks: int) -> float | None:
        return frame_rate(codebooks)

    def _codebooks(self, measured: Mapping[str, float]) -> int:
        if "codebooks" in measured:
            return int(measured["codebooks"])
        # Only a check can lack the codec, and then no clip has stored codes to differ from.
        return self._choice.codec.codebooks if self._choice else self.options.codebooks or 1

    def rules(self, clip: Clip) -> Iterator[Fault]:
        if not has_no_faults(clip):
            return
        yield from input_faults(clip, has_codes=bool(clip.codes or (self._encodes and clip.audio)))
        yield from number_faults(clip)
        if not ("frames" in clip.measured or "seconds" in clip.measured):
            return
        if (frames := _frames(clip.measured)) < 1:
            yield Fault("too-short", "The audio is under one frame of codes, 46 ms. Delete it.")
        if frames + _MOST_UTF8_BYTES * len("".join(clip.texts)) + PROMPT_TOKENS < self._max_length:
            return
        size = _size(math.ceil(frames), clip.texts)
        if size.most_tokens() > self._max_length:  # Cleaning is slow, and only shortens a text.
            size = _size(size.frames, list(map(clean, clip.texts)))
        if size.most_tokens() > self._max_length:
            yield Fault(
                "too-long",
                f"Its {size.frames} frames and its text can take {size.most_tokens()} tokens, and "
                f"the trainer keeps {self._max_length}. {CUT_IT} Or raise max_length in the "
                "trainer's config, and --max-length here.",
            )

    def steps(self, clip: Clip) -> Mapping[str, Step]:
        return {"codes": self._encoder} if self._encoder and not clip.codes else CODES

    def arrange(self, corpus: Corpus) -> Corpus:
        counts = np.nan_to_num(corpus.measurements("codebooks"), nan=self._codebooks({}))
        corpus = of_one_codec(
            corpus, counts.astype(int).tolist(), self.options.codebooks, self.ledger
        )
        if self._choice:
            require_one_codec(corpus, self.ledger)
        share = self.options.valid_share
        names, splits = numbered(split_corpus(corpus, share, self.ledger))
        if share and names and not {"train", "valid"} <= set(names):
            raise VoxmillError("A split needs two clips. Add one, or use --valid-share 0.")
        rows = grouped(corpus.stream("speaker")).astype(np.uint32)
        members = {name: rows[splits[rows] == names.index(name)] for name in sorted(names)}
        self._arranged = corpus, members
        self._counts = {name: len(split_rows) for name, split_rows in members.items()}
        self.ledger.note(
            f"Each group of clips fits {self._max_length} tokens. Train with a max_length of at "
            "least that, or prepare again with yours as --max-length."
        )
        return corpus.take(np.concatenate([rows[:0], *members.values()]))

    @cached_property
    def _shards(self) -> ById[str]:
        """Each clip's shard, which a check seldom asks for."""
        corpus, members = self._arranged
        sizes, shards, paths = self._sizes(corpus), np.zeros(len(corpus), np.uint32), list[str]()
        for split, split_rows in members.items():
            numbers = _deal(sizes[split_rows], self.options.shard_size * 2**20)
            shards[split_rows] = numbers + len(paths)
            paths += (f"{split}/{number:08d}.protos" for number in range(numbers[-1] + 1))
        del sizes
        return ById(corpus.stream("id"), map(paths.__getitem__, shards.data))

    def split_of(self, clip_id: str) -> str:
        return self._shards[clip_id].partition("/")[0]

    def forecast(self) -> Mapping[str, Any]:
        splits = {name: {"items": count} for name, count in self._counts.items()}
        codec = {"codec": str(self._choice.checkpoint)} if self._choice else {}
        return {"splits": splits, "max_length": self._max_length, **codec}

    def write(self, items: Iterator[Item], folder: OutputFolder) -> Mapping[str, Any]:
        splits: dict[str, Counter[str]] = {}
        shards = self._shards
        for name, in_shard in itertools.groupby(items, lambda item: shards[item[0].id]):
            counts = splits.setdefault(name.partition("/")[0], Counter())
            counts["shards"] += 1
            with closing(Shard(folder.stage(name))) as shard:
                for speaker, clips in itertools.groupby(in_shard, lambda item: item[0].speaker):
                    for group in self._groups(clips):
                        shard.start_group("voxmill", speaker)
                        for sentence in group:
                            shard.add(sentence)
                        counts.update(items=len(group), groups=1)
            folder.finish(name)
        warn_of_strays(folder.strays("*.protos"), folder, self.ledger)
        return {**self.forecast(), "splits": splits}

    def needed_to_write(self) -> list[str]:
        return ["--trainer-dir DIR"] if self._encodes and not self.options.trainer_dir else []

    def next_steps(self) -> list[str]:
        # Hydra's quotes enclose the path, and the trainer expands any braces in it.
        out = re.sub(r"[{}'\\]", r"\\\g<0>", self.request.out.resolve().as_posix())
        valid = "valid" if "valid" in self._counts else "train"
        command = shell_lines(
            *("python", "fish_speech/train.py", "--config-name", "text2semantic_finetune"),
            f"project='{experiment_name(self.request.out)}'",
            f"max_length={self._max_length}",
            f"train_dataset.proto_files=['{out}/train']",
            f"val_dataset.proto_files=['{out}/{valid}']",
            "+lora@model.model.lora_config=r_8_alpha_16",
        )
        return ["To fine-tune with LoRA, run this in fish-speech's folder:", *command]

    def _groups(self, items: Iterable[Item]) -> Iterator[list[bytes]]:
        """Encode one speaker's clips in one shard, and cut them into groups that fit."""
        sentences, sizes = [], []
        for clip, results in items:
            texts = list(map(str.strip, map(clean, clip.texts)))
            rows, frames = rows_of(results["codes"])
            sentences.append(encode_sentence(texts, rows))
            sizes.append(_size(frames, texts))
        for start, end in itertools.pairwise([0, *group_ends(sizes, self._max_length)]):
            yield sentences[start:end]

    def _sizes(self, corpus: Corpus) -> Array:
        """Estimate the bytes that each clip takes in a shard."""
        codebooks = self._codebooks({})

        def size(row: _Row) -> float:
            found = row.measured
            codes = (found.codebooks or codebooks) * (found.frames or found.seconds * RATE / FRAME)
            return _BYTES_PER_CODE * codes + len("".join(row.texts).encode())

        return np.fromiter(map(size, corpus.rows(_Row)), np.float64, len(corpus))


def _size(frames: int, texts: Sequence[str]) -> Size:
    """Size a sentence by its longest text, since the trainer may pick any."""
    if len(texts) == 1:
        return Size(frames, len(texts[0].encode()))
    return Size(frames, max(map(len, map(str.encode, texts)), default=0))


def _frames(measured: Mapping[str, float]) -> float:
    """Count a clip's frames before it is encoded, so that a rejected one costs no model time."""
    return measured["frames"] if "frames" in measured else measured["seconds"] * RATE / FRAME


def _deal(sizes: Array, largest: float) -> Array:
    """Give each clip a shard, in shards of equal size, since a worker is dealt whole ones.

    The shards are numbered from 0 with no gaps. `sizes` is overwritten.
    """
    places = np.cumsum(sizes)
    whole = places[-1]
    sizes /= 2
    places -= sizes
    places /= whole
    places *= math.ceil(whole / largest)
    np.floor(places, out=places)
    return np.append(False, places[1:] != places[:-1]).cumsum(dtype=np.uint32)
