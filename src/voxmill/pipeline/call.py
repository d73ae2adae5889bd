"""One call of `prepare` or `check`: its options, and the way from its sources to its stages."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.errors import UsageError
from voxmill.options import DeviceOptions, RunOptions, refuse_unknown, take
from voxmill.pipeline.opening import open_runner
from voxmill.pipeline.passes import Passes, Progress
from voxmill.pipeline.reshaping import Reshaping
from voxmill.pipeline.screening import Screening
from voxmill.pipeline.stages import Stages
from voxmill.quality.options import CurationOptions
from voxmill.reshape.options import SpeechOptions
from voxmill.reshape.pieces import Lengths
from voxmill.steps.aligner import Align
from voxmill.targets.base import Request, Target
from voxmill.targets.finished.base import Finished
from voxmill.targets.folder import OutputFolder


class Call:
    """Making one checks the options. Nothing is read or written before `stages`."""

    def __init__(
        self,
        name: str,
        target_type: type[Target],
        request: Request,
        options: Mapping[str, Any],
        progress: Progress,
    ) -> None:
        given = dict(options)
        self.running = take(RunOptions, given)
        # A target shares --precision with the speech models.
        self._speech = (
            take(SpeechOptions, dict(given)) if target_type.is_speech else SpeechOptions()
        )
        own = take(target_type.options_type, given)
        self._devices, curation = take(DeviceOptions, given), take(CurationOptions, given)
        taken = {field.name for field in fields(SpeechOptions) if target_type.is_speech}
        refuse_unknown({name: value for name, value in given.items() if name not in taken})
        if request.out.is_file():
            raise UsageError(f"--out: {request.out} is a file. Name a folder.")
        self._name, self._progress = name, progress
        self._target = target = target_type(request, own, Ledger())
        lengths = None
        if self._speech.slice:
            lengths = Lengths.of(curation.min_seconds, curation.max_seconds, target.clip_seconds())
        self._reshaping = Reshaping(self._speech, lengths)
        if self._reshaping.is_asked_for and isinstance(target, Finished):
            raise UsageError("--slice and --transcribe are for sources, not a finished folder.")
        aligns = self._speech.verify_text or self._speech.textgrids
        self._align = Align(self._reshaping.emissions) if aligns else None
        self._screening = Screening(target, curation, self._align)

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        opening = open_runner(self.running, self._target.ledger, self._devices)
        self._runner = self._stack.enter_context(opening)
        self._passes = Passes(self._runner, self._progress)
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    @cached_property
    def folder(self) -> OutputFolder:
        """Made and locked when first asked for: after any mistake in the call, before any work."""
        request = self._target.request
        owner = f"check-{self._name}" if request.is_check else self._target.owner or self._name
        return self._stack.enter_context(OutputFolder(request.out, owner, force=self.running.force))

    def stages(self, *, writes: bool) -> Stages:
        target = self._target
        corpus = Corpus.of(target.admit(self._reshaped(target.read(), writes)))
        target.ledger.clips_in = len(corpus)
        self._get_ready(target, writes)
        words = self._align if self._speech.textgrids else None
        return Stages(self._name, target, corpus, self._screening, self._passes, words)

    def _reshaped(self, clips: Iterable[Clip], writes: bool) -> Iterator[Clip]:
        """Most corpora need none of it, and stream straight through."""
        for clip in (clips := iter(clips)):
            if self._reshaping.is_asked_for or clip.cues:
                recordings = Corpus.of(itertools.chain([clip], clips))
                self._get_ready(self._understudy(recordings), writes)
                self._runner.rehearse(self._reshaping.models(recordings))
                yield from self._reshaping.run(recordings, self._passes)
            else:
                yield clip

    def _understudy(self, recordings: Corpus) -> Target:
        """A target that has seen the clips as they will be, so that it asks for its models now,
        and not after hours of transcribing."""
        target = type(self._target)(self._target.request, self._target.options, Ledger())
        to_come = self._speech.transcribe
        expected = (
            replace(clip, texts=("...",), language=clip.language or "en")
            if clip.cues or (to_come and not clip.texts)
            else clip
            for clip in recordings
        )
        for _ in target.admit(expected):
            pass
        return target

    def _get_ready(self, target: Target, writes: bool) -> None:
        models = [] if target.request.is_check else list(target.models())
        if writes:
            _ = self.folder
        self._runner.rehearse([*models, *([self._align.emissions] if self._align else [])])
