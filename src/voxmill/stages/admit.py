"""Hands the clips to the target. From here on, the ledger accounts for each of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from voxmill.audio.length import estimated_seconds
from voxmill.corpus.clip import UNREADABLE, Clip, has_no_faults
from voxmill.corpus.table import Corpus
from voxmill.stages.base import Context, Stage
from voxmill.stages.load_models import load_models
from voxmill.stages.other_tracks import with_other_tracks
from voxmill.targets.base import Target

_LONGEST_TO_MEASURE = 60.0


@dataclass
class Admit(Stage):
    """Lets the target see the final clips, counts them, and tries the models that they need."""

    target: Target
    later: Sequence[Stage]

    def run(self, clips: Iterable[Clip], context: Context) -> Corpus:
        # Not sooner, since corrections need a rejected recording's audio.
        offered = (
            drop_rejected_audio(with_other_tracks(clip, context.cache)) if context.has_cut else clip
            for clip in clips
        )
        corpus = Corpus.of(self.target.admit(offered))
        context.ledger.clips_in = len(corpus)
        load_models(self.target, self.later, corpus, context)
        return corpus


def drop_rejected_audio(clip: Clip) -> Clip:
    """Take the audio from a rejected recording: measuring would only add that it is too long."""
    is_long = clip.audio and (clip.audio.duration or math.inf) > _LONGEST_TO_MEASURE
    return replace(with_length(clip), audio=None) if is_long and not has_no_faults(clip) else clip


def with_length(clip: Clip) -> Clip:
    """Give a clip that will not be measured the length that its span or its file's header has."""
    if "seconds" in clip.measured or not clip.audio:
        return clip
    if any(fault.code in UNREADABLE for fault in clip.faults):
        return clip
    seconds = estimated_seconds(clip.audio)
    return replace(clip, measured=clip.measured | {"seconds": seconds}) if seconds else clip
