"""Checks timed labels against the audio: a whole song's before it is cut, and a table's rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault, has_no_faults
from voxmill.dsp.pitch_tracker import CEILING, FLOOR
from voxmill.errors import ClipError
from voxmill.quality.measures import LABEL_CODES
from voxmill.singing.aligner.verdict import is_suspect, wrong_lyrics
from voxmill.singing.checks.findings import check_labels
from voxmill.singing.checks.intonation import Intonation
from voxmill.singing.checks.labels import Labels, Sung, semitones
from voxmill.singing.checks.step import BandLevel, LabelCheck, faults_in
from voxmill.singing.contour import STEP, Contour
from voxmill.singing.lyrics import words_source
from voxmill.stages.songs.base import Songbook, SongStage
from voxmill.steps.base import Arrays, Step
from voxmill.steps.pitch import Pitch

_RESULT = "intonation"  # The check gives the same values as this step, and so takes its place.


class CheckLabels(SongStage):
    """Adds to each song's findings, or rejects a song whose labels are another's."""

    title = "Checking labels"

    def applies_to(self, clip: Clip) -> bool:
        return bool(clip.song and clip.phoneme_seconds)

    def process(self, clip: Clip, contour: Arrays) -> Iterator[Clip]:
        assert clip.song
        known, sure = self.songbook.phoneme_set(clip), clip.song.confidences
        labels = Labels.of(Labels.fields_of(clip), known, are_aligned=bool(sure))
        sung = Sung.of(semitones(contour["f0"], STEP), contour["band"])
        findings, is_rejected = check_labels(labels.within(FLOOR, CEILING), sung)
        fits_nowhere = any(
            (f.code, f.start, f.end) == ("wrong-labels", 0, labels.times[-1]) for f in findings
        )
        if sure and fits_nowhere and (is_rejected or is_suspect(clip.phonemes, sure)):
            raise wrong_lyrics(words_source(clip.song), "their vowels miss where the voice swells")
        if is_rejected:
            raise ClipError(findings[0].code, findings[0].message)
        # Notes that were made for shifted phonemes are made afresh once those are moved.
        shifts = [finding for finding in findings if finding.code == "labels-shifted"]
        findings = [
            finding
            for finding in findings
            if finding.code != "off-pitch"
            or not any(
                shift.start <= finding.end and finding.start <= shift.end for shift in shifts
            )
        ]
        yield replace(clip, song=replace(clip.song, findings=(*clip.song.findings, *findings)))


@dataclass
class ClipChecks:
    """Gives `Measure` the label checks of single clips, to run while their audio is decoded."""

    songbook: Songbook

    def steps(self, clip: Clip, measures: Mapping[str, Step]) -> Mapping[str, Step]:
        """Return the target's `measures`, with the check added if the clip needs one."""
        intonation = measures.get(_RESULT)
        pitch, step = None, STEP
        if isinstance(intonation, Intonation):
            pitch, step = intonation.pitch, intonation.step
        sound: Step | None = None
        was_checked = bool(clip.song and not clip.song.is_edited)
        if clip.audio and not was_checked:
            # Other trackers, and the curves of .ds files, may give a pitch to breaths and rests.
            is_praat = isinstance(pitch, Pitch) and pitch.method == "parselmouth"
            sound = BandLevel() if is_praat else Contour()
        if not ((pitch or sound) and has_no_faults(clip)):
            return measures
        known = self.songbook.phoneme_set(clip)
        names, vowels = tuple(sorted(known.names)), tuple(sorted(known.vowels))
        check = LabelCheck(pitch, step, sound, names, vowels, only_jumps=was_checked)
        return {**measures, _RESULT: check}

    def faults(self, clip: Clip, results: Mapping[str, Arrays]) -> list[Fault]:
        """Return the check's faults, and count them with the song's in `label_faults`."""
        result = results.get(_RESULT, {})
        faults = faults_in(result) if "faults" in result else []
        clip.measured["label_faults"] = sum(f.code in LABEL_CODES for f in (*clip.faults, *faults))
        return faults
