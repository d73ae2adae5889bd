"""Runs the label checks on one clip, in a worker, with the pitch that the trainer gets."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from voxmill.audio.sound import AudioFormat
from voxmill.corpus.clip import Clip, Fault
from voxmill.dsp.band_level import band_level
from voxmill.dsp.pitch_tracker import CEILING, FLOOR
from voxmill.singing.checks.findings import Verdict, check_labels, check_notes
from voxmill.singing.checks.labels import Labels, Sung, semitones
from voxmill.singing.checks.pitch import octave_jumps, pitch_values
from voxmill.singing.contour import STEP
from voxmill.singing.phonemes import PhonemeSet
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.steps.pitch import Pitch


@dataclass(frozen=True)
class BandLevel(Step):
    """Gives only the `band` of `Contour`, for a clip whose pitch the trainer tracks anyway."""

    name = "band-level"

    def audio_format(self) -> AudioFormat:
        return AudioFormat()

    def compute(self, inputs: Inputs) -> Arrays:
        return {"band": band_level(inputs.audio.samples, inputs.audio.rate, STEP)}


@dataclass(frozen=True)
class LabelCheck(Step):
    """Gives the values of `pitch_values`, and the clip's `faults`, which `faults_in` reads."""

    name = "label-check"
    version = 2

    pitch: Step | None = None
    """The trainer's, if the target has one."""
    step: float = STEP
    """Seconds between the frames of `pitch`, or else of `sound`."""
    sound: Step | None = None
    """`BandLevel`; or `Contour`, where `pitch` is missing or cannot tell a breath from a note."""
    phonemes: tuple[str, ...] = ()
    """All of the dictionary's."""
    vowels: tuple[str, ...] = ()
    only_jumps: bool = False
    """True for a clip whose labels were checked as part of a whole song."""

    def labels(self, clip: Clip) -> tuple[Any, ...]:
        return Labels.fields_of(clip)

    def compute(self, inputs: Inputs) -> Arrays:
        phoneme_set = PhonemeSet({"": self.phonemes}, frozenset(self.vowels))
        labels = Labels.of(inputs.labels, phoneme_set)
        trainers, sound = (inputs.results.get(name, {}) for name in ("pitch", "sound"))
        f0 = (trainers or sound)["f0"]
        pitch = semitones(f0, self.step)
        if isinstance(self.pitch, Pitch):
            labels = labels.within(self.pitch.floor, self.pitch.ceiling)
        if "f0" in sound:
            labels = labels.within(FLOOR, CEILING)
        if self.only_jumps:
            verdict = Verdict([])
        elif sound:
            heard = semitones(sound["f0"], STEP) if "f0" in sound else pitch
            verdict = check_labels(labels, Sung.of(heard, sound["band"]))
        else:
            verdict = check_notes(labels, pitch)
        findings = verdict.findings
        if trainers and not verdict.is_rejected:
            findings = [*findings, *octave_jumps(labels, pitch)]
        faults = [
            Fault(
                each.code,
                each.message,
                verdict.is_rejected,
                ((float(each.start), float(each.end)),),
            )
            for each in findings
        ]
        packed = np.frombuffer(msgspec.msgpack.encode(faults), np.uint8)
        return {**pitch_values(labels, f0, pitch), "faults": packed}


def faults_in(result: Arrays) -> list[Fault]:
    return msgspec.msgpack.decode(result["faults"].tobytes(), type=list[Fault])
