"""Training shards for fishaudio/fish-speech."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.split import VALID_SHARE, assign_splits
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError, VoxmillError
from voxmill.formats.fish_speech import Shard, encode_sentence
from voxmill.steps.base import Step
from voxmill.steps.codes import CheckCodes, StoredCodes
from voxmill.targets.base import Item, Target
from voxmill.targets.folder import OutputFolder

_CHECK, _CODES = {"check": CheckCodes()}, {"codes": StoredCodes()}
_MARKUP = (re.compile(r"\{.*?\}"), re.compile(r"<.*?>"))
_BYTES_PER_CODE = 2


@dataclass(frozen=True)
class FishSpeechOptions:
    valid_share: Annotated[float, "The share of clips for validation; 0 for none."] = VALID_SHARE
    shard_size: Annotated[float, "The largest shard, in MiB."] = 10.0
    codebooks: Annotated[int | None, "Keep only the clips whose codes have this many rows."] = None

    def __post_init__(self) -> None:
        if not 0 <= self.valid_share < 1:
            raise UsageError(f"--valid-share must be from 0 to under 1, not {self.valid_share}.")
        if not 0 < self.shard_size < math.inf:
            raise UsageError(f"--shard-size must be above 0, not {self.shard_size}.")


def clean(text: str) -> str:
    """As the trainer's builder does it, which trims nothing."""
    if "{" in text or "<" in text:
        for markup in _MARKUP:
            text = markup.sub(" ", text)
    words = " ".join(text.split())
    return " " * text[:1].isspace() + words + " " * bool(words and text[-1].isspace())


def grouped(keys: Sequence[Hashable]) -> list[int]:
    """The rows, with equal keys together in order of first appearance, and otherwise unmoved."""
    rows: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    return [row for own in rows.values() for row in own]


class CodesAndTexts(Target):
    """What any writer of the trainer's shards asks of a clip."""

    def measures(self, clip: Clip) -> Mapping[str, Step]:
        return _CHECK if clip.codes else {}

    def steps(self, clip: Clip) -> Mapping[str, Step]:
        return _CODES

    def rules(self, clip: Clip) -> Iterator[Fault]:
        if clip.faults and any(fault.rejects for fault in clip.faults):
            return
        if not clip.codes:
            yield Fault(
                "missing-codes",
                "It has no .npy of codes beside it. Make them with fish-speech's "
                "tools/vqgan/extract_vq.py; voxmill cannot encode yet.",
            )
        if not clip.texts:
            yield Fault("missing-text", "It has no transcript. Add one, or see --text-extension.")
        for text in clip.texts:
            if ("{" in text or "<" in text) and (cleaned := clean(text)).split() != text.split():
                found = f"Without what is in {{}} and <>, {text[:200]!r} is {cleaned[:200]!r}."
                if cleaned.strip():
                    yield Fault("markup-removed", found, rejects=False)
                else:
                    yield Fault("empty-text", f"{found} Write what is said.")

    def of_one_codec(self, corpus: Corpus, codebooks: int | None) -> Corpus:
        """The clips with that many codebooks. If none is named, all must agree."""
        counts = [int(measured["codebooks"]) for measured in corpus.column("measured")]
        tally = Counter(counts)
        if codebooks is None and len(tally) > 1:
            ids = corpus.column("id")
            found = (f"{n} in {tally[n]} clips, such as {ids[counts.index(n)]}" for n in tally)
            raise VoxmillError(
                f"The codes have different numbers of codebooks ({'; '.join(list(found)[:5])}), so "
                "they come from different codecs. Encode them alike, or keep one kind with "
                "--codebooks N."
            )
        others = [row for row, count in enumerate(counts) if codebooks not in (None, count)]
        for clip, row in zip(corpus.take(others), others, strict=True):
            message = f"Its codes have {counts[row]} rows, not {codebooks}. Encode it again."
            self.ledger.judge(clip, [Fault("codebook-mismatch", message)])
        return corpus.take([row for row, count in enumerate(counts) if codebooks in (None, count)])

    def warn_of_strays(self, folder: OutputFolder) -> None:
        if strays := folder.strays("*.protos"):
            message = f"The trainer may read these too: {', '.join(strays[:10])}. Delete old ones."
            self.ledger.warn("stray-files", message, folder.path)


class FishSpeech(CodesAndTexts):
    """Codes and transcripts in, train/ and valid/ shards for fish-speech out.

    Each clip needs its codes in a .npy file beside it.
    """

    options_type = FishSpeechOptions

    def arrange(self, corpus: Corpus) -> Corpus:
        corpus = self.of_one_codec(corpus, self.options.codebooks)
        ids, speakers, share = (
            corpus.column("id"),
            corpus.column("speaker"),
            self.options.valid_share,
        )
        splits = assign_splits(ids, corpus.column("split"), share, self.ledger)
        if share and ids and not {"train", "valid"} <= set(splits):
            raise VoxmillError("A split needs two clips. Add one, or use --valid-share 0.")
        rows = sorted(grouped(speakers), key=splits.__getitem__)
        sizes = _sizes(corpus)
        self._shards: dict[str, str] = {}
        for split, members in itertools.groupby(rows, splits.__getitem__):
            own = list(members)
            numbers = _deal([sizes[row] for row in own], self.options.shard_size * 2**20)
            names = {
                number: f"{split}/{i:08d}.protos" for i, number in enumerate(sorted({*numbers}))
            }
            self._shards.update((ids[row], names[n]) for row, n in zip(own, numbers, strict=True))
        return corpus.take(rows)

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
        self.warn_of_strays(folder)
        return {"splits": splits}


def _sizes(corpus: Corpus) -> list[float]:
    """The bytes of each clip in a shard, near enough."""
    return [
        _BYTES_PER_CODE * measured["codebooks"] * measured["frames"] + len("".join(texts).encode())
        for measured, texts in zip(corpus.column("measured"), corpus.column("texts"), strict=True)
    ]


def _deal(sizes: Sequence[float], largest: float) -> list[int]:
    """A shard for each clip, all of one size: the trainer gives each of its workers whole ones."""
    ends = np.cumsum(sizes)
    middles = (ends - np.divide(sizes, 2)) / ends[-1]
    numbers: list[int] = (middles * math.ceil(ends[-1] / largest)).astype(int).tolist()
    return numbers
