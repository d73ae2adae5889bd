"""Replaces fish-speech's `tools/llama/build_dataset.py`."""

import itertools
import os
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, with_faults
from voxmill.corpus.grouping import grouped
from voxmill.corpus.table import Corpus
from voxmill.engine.passes import Progress
from voxmill.errors import UsageError
from voxmill.formats import vall_e
from voxmill.formats.fish_speech import frame_rate
from voxmill.formats.fish_speech.sampling import MAX_LENGTH, Size, truncated
from voxmill.formats.fish_speech.writing import Shard, encode_sentence
from voxmill.options import pop_options
from voxmill.output.folder import OutputFolder
from voxmill.pipeline.api import run
from voxmill.report.account import Report
from voxmill.sources.base import require_exists
from voxmill.sources.combine import reject_repeats
from voxmill.sources.delimited import BarList
from voxmill.sources.folder import PlainFolder
from voxmill.steps.base import Step
from voxmill.targets.base import Item, Target
from voxmill.targets.codebooks import of_one_codec
from voxmill.targets.faults import warn_of_strays
from voxmill.targets.fish_speech.rules import CHECK, CODES, clean, input_faults, rows_of
from voxmill.targets.stale_codes import find_stale_codes


@dataclass(frozen=True)
class Flags:
    """In place of fish-speech's tools/llama/build_dataset.py."""

    input: Annotated[list[Path], "A folder of codes, or a filelist; repeat it for several."]
    output: Annotated[Path, "The folder for the shards.", "DIR"] = Path("data/quantized-dataset-ft")
    text_extension: Annotated[
        list[str], "The transcripts' ending. Repeatable [default: .txt].", "ENDING"
    ] = field(default_factory=list)
    shard_size: Annotated[int, "Start a new shard once one is larger than this.", "MIB"] = 10
    num_workers: Annotated[int, "Accepted and ignored: one process is quicker."] = 16


@dataclass(frozen=True)
class _Options:
    shard_size: int


def call(options: dict[str, Any], progress: Progress) -> Report:
    flags = pop_options(Flags, options)
    if flags.shard_size < 0:
        raise UsageError(f"--shard-size must be 0 or more, not {flags.shard_size}.")
    options |= {"text_extension": flags.text_extension or [".txt"], "force": True, "quality": False}
    options["shard_size"] = flags.shard_size
    return run(
        "fish-speech", _Builder, flags.input, flags.output, options, progress, as_original=True
    )


class _Builder(Target):
    """Writes a group for each folder, or speaker of a filelist. Texts and names stay as given."""

    options_type = _Options
    can_write_in_source = True

    def read(self) -> Iterator[Clip]:
        paths, reading = self.request.sources, self.request.reading
        self._is_folder = [require_exists(path).is_dir() for path in paths]
        for number, path in enumerate(paths):
            source = (PlainFolder if self._is_folder[number] else BarList)(path, reading)
            for clip in reject_repeats(source.clips(self.ledger)):
                if vall_e.is_codes(clip.codes):
                    clip = replace(clip, codes=None)
                # The original does not see a transcript that has neither codes nor audio.
                if clip.codes or clip.audio or not self._is_folder[number]:
                    yield replace(clip, dataset=number) if number else clip

    def admit(self, clips: Iterable[Clip]) -> Iterator[Clip]:
        for clip, mismatch in find_stale_codes(clips, self.frame_rate):
            if mismatch:
                message = f"{mismatch} They are packed all the same. Encode it again."
                clip = with_faults(clip, Fault("length-mismatch", message, rejects=False))
            yield clip

    def measures(self, clip: Clip) -> Mapping[str, Step]:
        return CHECK if clip.codes else {}

    def rules(self, clip: Clip) -> Iterator[Fault]:
        return input_faults(clip, has_codes=bool(clip.codes))

    def frame_rate(self, clip: Clip, codebooks: int) -> float | None:
        return frame_rate(codebooks)

    def steps(self, clip: Clip) -> Mapping[str, Step]:
        return CODES

    def arrange(self, corpus: Corpus) -> Corpus:
        counts = [int(measured["codebooks"]) for measured in corpus.stream("measured")]
        # The original has no flag to choose a codec with, so the commonest is kept.
        corpus = of_one_codec(corpus, counts, statistics.mode(counts), self.ledger)
        columns = map(corpus.stream, ("dataset", "speaker", "codes"))
        return corpus.take(grouped(list(map(self._group, *columns))))

    def write(self, items: Iterator[Item], folder: OutputFolder) -> Mapping[str, Any]:
        def group_of(item: Item) -> tuple[int, str]:
            return self._group(item[0].dataset, item[0].speaker, item[0].codes or "")

        shard = None
        names: list[str] = []
        lost: Counter[str] = Counter()
        with ExitStack() as files:
            for (dataset, key), group in itertools.groupby(items, group_of):
                if shard is None or shard.size > self.options.shard_size * 2**20:
                    files.close()
                    names.append(f"{len(names):08d}.protos")
                    shard = files.enter_context(closing(Shard(folder.stage(names[-1]))))
                is_folder = self._is_folder[dataset]
                shard.start_group(*(("folder", Path(key).name) if is_folder else ("filelist", key)))
                sizes = []
                for clip, results in group:
                    rows, frames = rows_of(results["codes"])
                    shard.add(encode_sentence(map(clean, clip.texts), rows))
                    sizes.append(Size(frames, min(map(len, map(str.encode, clip.texts)))))
                lost[key] += sum(1 for _ in truncated(sizes, MAX_LENGTH))
        self._warn_of_truncation(lost)
        warn_of_strays(folder.strays("*.protos"), folder, self.ledger)
        return {"shards": len(names)}

    def _warn_of_truncation(self, lost: Counter[str]) -> None:
        if lost.total():
            worst = ", ".join(f"{count} of {key}" for key, count in lost.most_common(5) if count)
            self.ledger.warn(
                "beyond-max-length",
                f"The trainer keeps the first {MAX_LENGTH} tokens that it draws from a group, so "
                f"it will never see about {lost.total()} clips whole ({worst}). `voxmill prepare "
                "fish-speech` writes groups that fit.",
            )

    def _group(self, dataset: int, speaker: str, codes: str) -> tuple[int, str]:
        return dataset, codes.rpartition(os.sep)[0] if self._is_folder[dataset] else speaker
