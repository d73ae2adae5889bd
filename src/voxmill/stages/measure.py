"""Measures each clip, and judges it by the target's rules and by its quality."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, has_no_faults
from voxmill.corpus.ledger import ASKED_FOR, Ledger
from voxmill.corpus.table import Corpus
from voxmill.engine.runner import Outcome
from voxmill.quality import selection
from voxmill.quality.faults import quality_faults, text_faults
from voxmill.quality.measures import value_names
from voxmill.quality.options import CurationOptions
from voxmill.quality.own_values import own_values
from voxmill.quality.rates import speaking_rate
from voxmill.stages.admit import with_length
from voxmill.stages.base import Context, Stage
from voxmill.stages.other_tracks import with_other_tracks
from voxmill.steps.aligner import Align
from voxmill.steps.base import Arrays, Step, scalars
from voxmill.steps.model import ModelStep
from voxmill.steps.probe import Probe
from voxmill.steps.users_code import is_built_in
from voxmill.targets.base import Target

_PROBE = {"_audio": Probe()}
_OWN = "_own "


class Inspector(Protocol):
    """Finds faults of quality with the help of the target's steps, in the same pass."""

    def steps(self, clip: Clip, measures: Mapping[str, Step]) -> Mapping[str, Step]: ...

    def faults(self, clip: Clip, results: Mapping[str, Arrays]) -> list[Fault]: ...


class Measure(Stage):
    """Writes every fault so far to the ledger. The clips that stay carry their warnings."""

    def __init__(
        self,
        target: Target,
        options: CurationOptions,
        align: Align | None,
        inspector: Inspector | None,
        own: Mapping[str, Step],
        *,
        for_filter: bool,
    ) -> None:
        """`own` holds the user's measures. `for_filter` says that any value may be asked for."""
        self._own = {_OWN + name: step for name, step in own.items()}
        self._listens = bool(options.listening_flags or own or for_filter)
        self._needs_seconds = options.needs_seconds or for_filter
        self._target, self._options, self._align = target, options, align
        self._has_limits = options.min_seconds is not None or options.max_seconds is not None
        self._inspector = inspector
        self._is_users_target, self._declared = not is_built_in(type(target)), set(value_names())
        self._quality_steps = options.quality_steps()

    def models(self, recordings: Corpus) -> list[ModelStep]:
        return [self._align.emissions] if self._align else []

    def run(self, clips: Iterable[Clip], context: Context) -> Corpus:
        corpus, kept_rows = Corpus.of(clips), array("q")
        outcomes = context.passes.run(corpus, partial(self._steps, context), "Measuring")

        def judged() -> Iterator[Clip]:
            for row, outcome in enumerate(outcomes):
                clip = self._judged(outcome, context)
                if not clip.faults or context.ledger.judge(clip, clip.faults, self._asides(clip)):
                    kept_rows.append(row)
                yield clip

        context.measured = measured = Corpus.of(judged())
        kept = measured if len(kept_rows) == len(measured) else measured.take(kept_rows)
        self._warn_of_clips_without_audio(kept, context.ledger)
        return kept

    def _steps(self, context: Context, clip: Clip) -> Mapping[str, Step]:
        if clip.faults and _why_unwanted(clip):
            return {}
        steps = self._built_in_steps(context, clip)
        return {**steps, **self._own} if self._own and has_no_faults(clip) else steps

    def _built_in_steps(self, context: Context, clip: Clip) -> Mapping[str, Step]:
        steps, options = self._target.measures(clip), self._options
        context.has_stored_codes |= bool(clip.codes)
        if self._align and clip.audio and clip.texts and has_no_faults(clip):
            steps = {**steps, "_align": self._align}
        if self._inspector:
            steps = self._inspector.steps(clip, steps)
        if not clip.audio:
            return steps
        listens = self._target.trains_on_stored_audio or any(
            step.audio_format() for step in steps.values()
        )
        # Audio beside stored codes is not trained on, so it is decoded only for an option's sake.
        if not listens and has_no_faults(clip) and (self._listens or self._needs_seconds):
            steps, listens = {**steps, **_PROBE}, self._listens
        if listens and options.quality:
            context.has_heard = True
            return {**steps, **self._quality_steps}
        return steps

    def _judged(self, outcome: Outcome, context: Context) -> Clip:
        """Return the clip with its measurements, and all of its faults."""
        if outcome.clip.faults and (unwanted := _why_unwanted(outcome.clip)):
            return replace(with_length(outcome.clip), faults=(unwanted,))
        results, options = outcome.results, self._options
        heard = None
        if outcome.clip.audio:
            heard = {name: results.pop(name) for name in self._quality_steps if name in results}
        aligned = results.pop("_align", None)
        own = None
        if self._own:
            own = {n.removeprefix(_OWN): results.pop(n) for n in self._own if n in results}
        clip = self._target.with_results(outcome.clip, results)
        if self._is_users_target:
            context.own_values |= dict.fromkeys(sorted(clip.measured.keys() - self._declared))
        if "voice_likeness" in outcome.clip.measured:
            clip.measured["voice_likeness"] = outcome.clip.measured["voice_likeness"]
        if self._needs_seconds and "seconds" not in clip.measured:
            self._add_seconds_of_codes(clip)
        if aligned and "text_score" in aligned:
            clip.measured["text_score"] = float(aligned["text_score"])
        if heard:
            clip.measured.update(scalars(heard))
            if (rate := speaking_rate(clip)) is not None:
                clip.measured["speaking_rate"] = rate
        printed = heard.get("_print") if heard else None
        if printed or clip.fingerprint:
            clip = replace(clip, fingerprint=printed["record"].tobytes() if printed else b"")
        if own:
            clip.measured.update(values := own_values(own, clip.measured))
            context.own_values |= dict.fromkeys(values)
        faults = [*outcome.faults, *self._target.rules(clip)]
        if faults or clip.faults:
            faults = [*map(options.escalated, (*clip.faults, *faults))]
        is_usable = not (faults and any(fault.rejects for fault in faults))
        if (
            self._has_limits
            and (is_usable or ("seconds" in clip.measured and has_no_faults(outcome.clip)))
            and (out := selection.out_of_range(clip, options))
        ):
            faults = [out]  # What is wrong with a clip that was not asked for is no news.
        elif is_usable and options.quality:
            if warnings := quality_faults(clip):
                faults += map(options.escalated, warnings)
            if self._inspector:
                faults += map(options.escalated, self._inspector.faults(clip, results))
        if aligned is not None and not (faults and faults[0].code == "not-selected"):
            faults += map(options.escalated, text_faults(clip))
        if not (is_usable or clip.audio) and "seconds" in outcome.clip.measured:
            # A rejected recording's. Sooner, the rules would have added that it is too long.
            clip.measured["seconds"] = outcome.clip.measured["seconds"]
        if not faults:
            return clip
        clip = replace(clip, faults=tuple(map(self._target.ledger.fitted, faults)))
        return with_other_tracks(clip, context.cache)

    def _asides(self, clip: Clip) -> list[Fault]:
        """Return what else is wrong with a rejected clip, so that it is mended only once."""
        if has_no_faults(clip) or _why_unwanted(clip) or not self._options.quality:
            return []
        if "silent-audio" in (known := {fault.code for fault in clip.faults}):
            return []  # That it is quiet too is no news.
        return [fault for fault in quality_faults(clip) if fault.code not in known]

    def _add_seconds_of_codes(self, clip: Clip) -> None:
        codebooks = clip.measured.get("codebooks")
        if codebooks and (rate := self._target.frame_rate(clip, int(codebooks))):
            clip.measured["seconds"] = clip.measured["frames"] / rate

    def _warn_of_clips_without_audio(self, corpus: Corpus, ledger: Ledger) -> None:
        flags = [*self._options.conditioning_flags, *self._options.listening_flags]
        # Where it lacks a measurement, --where says so of each clip.
        flags = [flag for flag in flags if flag != "--where"]
        if self._align:
            flags.append("the aligner")
        if not flags:
            return
        unheard = (name for name, audio in corpus.stream("id", "audio") if not audio)
        if (first := next(unheard, None)) is not None:
            ledger.warn(
                "option-ignored",
                f"There is no audio for {', '.join(flags)} to work on in "
                f"{1 + sum(1 for _ in unheard):,} of {len(corpus):,} clips, such as {first}. Give "
                "their audio too.",
            )


def _why_unwanted(clip: Clip) -> Fault | None:
    """Return the fault of a clip that a correction or --voice left out, which is not measured."""
    for fault in clip.faults:
        if fault.code in ASKED_FOR:
            return fault
    return None
