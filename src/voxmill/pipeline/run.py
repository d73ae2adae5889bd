"""Opens a run's cache and workers, and takes its clips through the plan."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.engine.passes import Passes, Progress, no_progress
from voxmill.engine.runner import Runner
from voxmill.engine.workers.start import open_cache, open_executor
from voxmill.errors import UsageError
from voxmill.output.folder import OutputFolder
from voxmill.output.place import require_writable
from voxmill.output.superseded import CHECK
from voxmill.pipeline.call import Call
from voxmill.pipeline.dry_run import DryRun
from voxmill.pipeline.options import Options
from voxmill.pipeline.plan import plan
from voxmill.pipeline.report import Screened, report_of
from voxmill.pipeline.shard import fill_cache, share_of
from voxmill.pipeline.table_file import TableFile
from voxmill.pipeline.write import check_output, write_output
from voxmill.report.account import Report
from voxmill.sources.share import Share
from voxmill.stages.base import Context, run_stages
from voxmill.stages.trial import Trial
from voxmill.steps.model import ModelStep
from voxmill.steps.users_code import is_built_in
from voxmill.storage.paths import RemotePath
from voxmill.storage.urls import url_of
from voxmill.targets.base import Request, Target
from voxmill.targets.singing import Singing


class Run:
    """Runs one target over its sources. Making one checks the options, and reads no source."""

    def __init__(
        self,
        name: str,
        target_type: type[Target],
        request: Request,
        options: Options,
        progress: Progress,
    ) -> None:
        _require_usable_out(request, target_type)
        self._name, self._options, self._progress = name, options, progress
        if options.running.shard:
            request = replace(request, share=Share(*options.running.rank_and_count()))
        self._target = target_type(request, options.target, Ledger())
        self._call = Call(name, self._target, options.given, options.as_original, options.added)
        if not options.for_any_trainer:
            self._target.ledger.refused = self._call.refused
        self.plan = plan(options, self._target)
        self._table = None
        if path := options.running.table:
            self._table = TableFile(path, request.sources, force=options.running.force)

    def __enter__(self) -> Self:
        request, ledger, running = self._target.request, self._target.ledger, self._options.running
        out = None if request.is_check or isinstance(request.out, RemotePath) else request.out
        with ExitStack() as stack:
            cache = stack.enter_context(open_cache(running, ledger))
            self._executor = stack.enter_context(
                open_executor(running, self._options.devices, request.sources, out, ledger)
            )
            self._stack = stack.pop_all()
        self._runner = Runner(cache, self._executor)
        passes, is_partial = Passes(self._runner, self._progress), bool(running.shard)
        self.context = Context(passes, ledger, cache, self._runner.try_models, is_partial)
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def prepare(self) -> Report:
        if self._table and (self._options.running.dry_run or self._options.running.shard):
            self._target.ledger.note("No table was written: only a whole run judges every clip.")
        if self._options.running.dry_run:
            return self._dry_run()
        if self._options.running.shard:
            return self._shard()
        screened = self._screen(writes=True)
        return write_output(screened, self._folder, strict=self._options.running.strict)

    def check(self, *, writes: bool) -> Report:
        running = self._options.running
        if running.dry_run or running.shard:
            raise UsageError("--shard and --dry-run are for `prepare`.")
        screened = self._screen(writes=writes)
        return check_output(screened, self._folder if writes else None, strict=running.strict)

    def phonemes(self, language: str) -> Sequence[str]:
        """List the timed labels that the target takes in a language, if it takes any."""
        return self._target.phonemes(language) if isinstance(self._target, Singing) else ()

    def review(self) -> Corpus:
        """Return the clips as corrections meet them. `context` is left with their verdicts."""
        self.context.passes.write_no_records()  # Somebody is waiting for the page.
        clips = run_stages([*self.plan.read, *self.plan.reshape], self._read(), self.context)
        run_stages([*self.plan.admit, *self.plan.screen], clips, self.context)
        return clips

    @contextmanager
    def judging(self) -> Iterator[Callable[[Sequence[Clip]], list[Clip]]]:
        """Judge further clips once the run has ended, with one worker that starts when needed."""
        running, trial = self._options.running, Trial([*self.plan.admit, *self.plan.screen])
        with (
            open_cache(running, Ledger()) as cache,
            open_executor(replace(running, workers=1), self._options.devices) as executor,
        ):
            yield partial(
                trial.run, passes=Passes(Runner(cache, executor), no_progress), cache=cache
            )

    def _read(self) -> Iterator[Clip]:
        """Yield the sources' clips. Only then, and before any work, can --where be checked."""
        yield from self._target.read()
        share = self._target.request.share
        # The names of a user's own values are known only once some clips have been measured.
        has_own = self._options.added.measures or not is_built_in(type(self._target))
        if not (has_own or (share and share.dealt)):  # A column may be only in other jobs' tars.
            self._options.curation.require_known_columns(self._target.ledger.reading.columns)

    @cached_property
    def _folder(self) -> OutputFolder:
        """Make and lock the output folder: after any mistake in the call, and before any work."""
        request = self._target.request
        owner = CHECK + self._name if request.is_check else self._target.owner or self._name
        folder = OutputFolder(
            request.out, owner, target=self._name, force=self._options.running.force
        )
        return self._stack.enter_context(folder)

    def _screen(self, *, writes: bool) -> Screened:
        if writes and isinstance(out := self._target.request.out, RemotePath):
            require_writable(out)

        def lock_and_load(models: Sequence[ModelStep]) -> None:
            _ = self._folder
            self._runner.try_models(models)

        context = replace(self.context, load_models=lock_and_load) if writes else self.context
        kept = run_stages(self.plan.stages(), self._read(), context)
        assert context.measured is not None
        options, measured, align = self._options, context.measured, self.plan.align
        found = align, context.voices, list(context.own_values)
        return Screened(self._call, options, context.passes, measured, kept, *found, self._table)

    def _shard(self) -> Report:
        whole, passes = Corpus.of(self._read()), self.context.passes
        kept = run_stages(self.plan.stages(), self._share(whole), self.context)
        self._target.anticipate(whole)
        found = fill_cache(self._target, kept, passes, self._runner)
        steps = passes.tally()
        for name, count in found.items():
            steps.setdefault(name, {"computed": 0, "cached": 0})["cached"] += count
        summary = {"shard": self._options.running.shard}
        return report_of(self._name, self._target.ledger, steps, summary)

    def _dry_run(self) -> Report:
        whole = Corpus.of(self._read())
        dry_run = DryRun(self.plan, self._target, self.context, self._executor, self._progress)
        clips, summary = dry_run.forecast(whole, self._share(whole))
        used = self._target.ledger  # Its verdicts are of a sample, and of steps that have not run.
        ledger = Ledger(clips_in=clips, reading=used.reading, notes=used.notes)
        return report_of(self._name, ledger, {}, {"dry_run": summary})

    def _share(self, whole: Corpus) -> Corpus:
        request = self._target.request
        return (
            Corpus.of(share_of(whole, request.sources, request.share)) if request.share else whole
        )


def _require_usable_out(request: Request, target_type: type[Target]) -> None:
    out = request.out
    if isinstance(out, RemotePath):
        is_source = any((url_of(source) or "").rstrip("/") == out.url for source in request.sources)
    elif out.exists() and not out.is_dir() and not (request.is_check and out == Path(os.devnull)):
        raise UsageError(f"--out: {out} is a file. Name a folder.")
    else:
        is_source = out.is_dir() and any(s.is_dir() and s.samefile(out) for s in request.sources)
    if is_source and not (request.is_check or target_type.can_write_in_source):
        raise UsageError(
            f"--out: {out} is among the sources, and the next run would take the output for "
            f"clips. Name another folder, such as {out / 'out'}."
        )
