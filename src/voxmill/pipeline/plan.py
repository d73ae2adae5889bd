"""Lists the stages of a run. Prepare, check, a shard, a dry run and review all follow this list.

The stages for songs, voices, corrections and whole recordings are imported only by the runs that
have them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats.corrections import is_corrections
from voxmill.pipeline.options import Options
from voxmill.quality.options import CurationOptions
from voxmill.reshape.corrections.slice_lengths import ANY_TRAINER, SliceLengths
from voxmill.reshape.options import USUAL_CORRECTIONS
from voxmill.reshape.pieces import Lengths
from voxmill.stages.admit import Admit
from voxmill.stages.base import Stage
from voxmill.stages.channels import ChooseChannels
from voxmill.stages.condition import Condition
from voxmill.stages.cut import Cut, Slicing
from voxmill.stages.hash_remote import HashRemote
from voxmill.stages.load_models import LoadModels, SpeechModels
from voxmill.stages.measure import Measure
from voxmill.stages.select import (
    BestMinutes,
    Copies,
    OddRates,
    UsersFilter,
    UsersFilterOfVoices,
    Where,
    WhereVoices,
)
from voxmill.stages.songs.base import Songbook
from voxmill.stages.transcribe import ClearBlankTexts, TranscribeClips, TranscribeRest
from voxmill.stages.trial import Trial
from voxmill.steps.aligner import Align
from voxmill.targets.base import Target
from voxmill.targets.singing import Singing

if TYPE_CHECKING:
    from voxmill.reshape.corrections.applying import Corrections


class Plan(NamedTuple):
    """Holds a run's stages, in five lists that follow one another, and what they share."""

    read: list[Stage]
    """Settle what a source means. A dry run computes none of their steps."""
    reshape: list[Stage]
    """Turn recordings into clips with text. A review edits what they give."""
    correct: list[Stage]
    """Apply an earlier review. A review skips them."""
    admit: list[Stage]
    """Make the last changes that may add a clip, and hand the clips to the target."""
    screen: list[Stage]
    """Measure, judge and choose."""
    slicing: Slicing
    corrections: "Corrections | None"
    align: Align | None

    def stages(self) -> list[Stage]:
        return [*self.read, *self.reshape, *self.correct, *self.admit, *self.screen]


def plan(options: Options, target: Target) -> Plan:
    """Check the options against each other and the target, and list the stages that they need."""
    speech, curation, models = options.speech, options.curation, SpeechModels(options.speech)
    if options.running.shard and target.cannot_shard:
        raise UsageError(f"--shard cannot be used here: {target.cannot_shard}")
    lengths = None
    if speech.slice:
        lengths = Lengths.of(curation.min_seconds, curation.max_seconds, target.clip_seconds())
    plain = Slicing(lengths, speech.transcribe)
    recut = _reshape(plain, models)
    _require_taken(target, "--slice", speech.slice)
    _require_taken(target, "--transcribe", speech.transcribe)
    corrections = _read_corrections(options, target, lengths)
    slicing = _as_reviewed(plain, corrections, options)
    align = Align(models.emissions) if speech.verify_text or speech.textgrids else None
    admit, screen = _admit_and_screen(options, target, align)

    @cache
    def trial() -> Trial:
        second = type(target)(replace(target.request, is_check=True), target.options, Ledger())
        return Trial([stage for part in _admit_and_screen(options, second, None) for stage in part])

    correct: list[Stage] = []
    if corrections:
        from voxmill.stages.correct import Correct

        correct.append(Correct(corrections, recut, trial, models))
        if speech.transcribe:
            correct.append(TranscribeRest(_reshape(replace(plain, lengths=None), models)))
    if isinstance(target, Singing):
        reshape = _songs(options, target)
    else:
        reshape = _reshape(slicing, models, _voices(models, target, curation))
    if speech.tells_voices:
        from voxmill.stages.voices.turns import FindTurns

        reshape.insert(0, FindTurns(slicing, models))
    reshape.insert(0, LoadModels(target, speech, [*reshape, *correct, *admit, *screen]))
    read = _read(options, target)
    return Plan(read, reshape, correct, admit, screen, slicing, corrections, align)


def _read(options: Options, target: Target) -> list[Stage]:
    stages: list[Stage] = [ClearBlankTexts()] if options.speech.transcribe else []
    # Only the targets that take stored codes in place of audio have --reencode.
    encodes = getattr(target.options, "reencode", True) or target.conditioning
    stages.append(HashRemote(keeps_codes=not encodes))
    if not (options.as_original or target.trains_on_stored_audio):
        stages.append(ChooseChannels(options.speech.slice, keeps_codes=not encodes))
    return stages


def _reshape(slicing: Slicing, models: SpeechModels, voices: Sequence[Stage] = ()) -> list[Stage]:
    stages: list[Stage] = [Cut(slicing)]
    if slicing.lengths:
        from voxmill.stages.align import AlignTexts

        stages.append(AlignTexts(slicing, models))
    stages += voices
    if slicing.transcribes:
        stages.append(TranscribeClips(models))
    return stages


def _voices(models: SpeechModels, target: Target, curation: CurationOptions) -> list[Stage]:
    if not models.options.tells_voices:
        return []
    from voxmill.stages.voices.check import CheckVoices
    from voxmill.stages.voices.compare import CompareVoices
    from voxmill.stages.voices.keep import KeepVoice, RequireVoice
    from voxmill.stages.voices.name import NameSpeakers

    if sample := models.options.voice:
        return [KeepVoice(), RequireVoice(sample), CompareVoices()]
    naming = NameSpeakers(models, target.request, curation.selects_by_speaker)
    return [CheckVoices(models), naming, CompareVoices()]


def _songs(options: Options, target: Singing) -> list[Stage]:
    from voxmill.stages.songs.align import AlignSongs
    from voxmill.stages.songs.breaths import FindBreaths
    from voxmill.stages.songs.check import CheckLabels
    from voxmill.stages.songs.cut import CutSongs
    from voxmill.stages.songs.labels import FitLabels
    from voxmill.stages.songs.notes import MakeNotes
    from voxmill.stages.songs.scores import FitScores

    songbook, curation = Songbook(options.songs, target), options.curation
    lengths = None
    if options.songs.slice:
        lengths = Lengths.of(curation.min_seconds, curation.max_seconds, target.clip_seconds())
    return [
        FitLabels(songbook),
        FitScores(songbook),
        AlignSongs(songbook, is_shard=bool(options.running.shard)),
        FindBreaths(songbook),
        MakeNotes(songbook),
        *([CheckLabels(songbook)] if curation.quality else []),
        CutSongs(songbook, lengths),
    ]


def _admit_and_screen(
    options: Options, target: Target, align: Align | None
) -> tuple[list[Stage], list[Stage]]:
    speech, curation = options.speech, options.curation
    for flag in curation.conditioning_flags:
        _require_taken(target, flag)
    screen: list[Stage] = [Condition(target, curation)] if curation.conditioning_flags else []
    labels = None
    if curation.quality and isinstance(target, Singing):
        from voxmill.stages.songs.check import ClipChecks

        labels = ClipChecks(Songbook(options.songs, target))
    if not (speech.verify_text or speech.textgrids):
        curation.require_measured("--verify-text")
    if not speech.tells_voices:
        curation.require_measured("--speakers")
    own, keeps = options.added.measures, options.added.filter
    screen.append(Measure(target, curation, align, labels, own, for_filter=keeps is not None))
    if curation.quality:
        screen.append(OddRates(curation))
    if curation.where:
        needs_names = speech.tells_voices and curation.selects_by_voice
        screen.append((WhereVoices if needs_names else Where)(curation))
    if keeps is not None:
        screen.append(
            (UsersFilterOfVoices if speech.tells_voices else UsersFilter)(curation, keeps)
        )
    if curation.quality:
        screen.append(Copies(curation, target))
    if curation.best_minutes is not None:
        screen.append(BestMinutes(curation, target))
    return [Admit(target, screen)], screen


def _require_taken(target: Target, flag: str, is_given: bool = True) -> None:
    """Raise if the flag is given, and the target cannot take it."""
    if is_given and (reason := target.cannot_take.get(flag)):
        raise UsageError(f"{flag} cannot be used here: {reason}.")


def _read_corrections(
    options: Options, target: Target, lengths: Lengths | None
) -> "Corrections | None":
    """Read the file that is named, or else the one that a review has left here."""
    named = options.correcting.corrections
    if options.correcting.no_corrections:
        return None
    _require_taken(target, "--corrections", bool(named))
    if named and named.resolve() in map(Path.resolve, target.request.sources):
        raise UsageError(f"--corrections: {named} is among the sources. Name it once.")
    looks_around = not (options.as_original or "--corrections" in target.cannot_take)
    if not (named or (looks_around and is_corrections(USUAL_CORRECTIONS))):
        return None
    from voxmill.reshape.corrections.applying import Corrections
    from voxmill.reshape.corrections.clip_edits import CorrectionRules

    speech = options.speech
    rules = CorrectionRules(
        not target.is_speech, speech.transcribe, lengths, speech.tells_voices, sample=speech.voice
    )
    if isinstance(target, Singing):
        rules = replace(rules, phonemes_of=Songbook(options.songs, target).phoneme_set)
    return Corrections(named or USUAL_CORRECTIONS, rules, is_named=bool(named))


def _as_reviewed(slicing: Slicing, corrections: "Corrections | None", options: Options) -> Slicing:
    """Have recordings sliced as they were for their review, so that the corrections fit."""
    if not (corrections and slicing.lengths) or options.curation.max_seconds is not None:
        return slicing
    otherwise = ANY_TRAINER if options.for_any_trainer else None
    reviewed = SliceLengths(corrections.lines, slicing.lengths.most, otherwise)
    return replace(slicing, reviewed=reviewed, min_seconds=options.curation.min_seconds)
