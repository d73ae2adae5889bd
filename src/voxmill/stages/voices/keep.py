"""Keeps only the person of the --voice sample, and says where that person was not found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from voxmill.audio.opening import is_local_file
from voxmill.corpus.clip import Clip, Fault, has_no_faults, with_faults
from voxmill.corpus.table import Corpus
from voxmill.errors import VoxmillError
from voxmill.reshape.pieces import NO_SPEECH
from voxmill.reshape.turns import OTHER_VOICE, turns_of, with_voices
from voxmill.stages.base import Context, Stage
from voxmill.voices.turns import Turns

_UNHEARD = Fault("missing-audio", "It has no audio to compare with the --voice sample. Add it.")


class KeepVoice(Stage):
    """Judges the clips that were left whole. Those that were cut are judged already."""

    def run(self, clips: Iterable[Clip], context: Context) -> Iterator[Clip]:
        for clip in clips:
            if turns := turns_of(clip):
                yield _judged(replace(clip, turns=b""), turns)
            elif clip.voice or not has_no_faults(clip):
                yield clip
            else:
                yield with_faults(clip, NO_SPEECH if clip.audio else _UNHEARD)


def _judged(clip: Clip, turns: Turns) -> Clip:
    """Judge even a rejected clip, which a correction may mend. Its own faults stay the first."""
    (judged,) = with_voices([clip], clip, turns)
    if has_no_faults(clip) or OTHER_VOICE in judged.faults:
        return judged
    return replace(judged, faults=tuple(dict.fromkeys([*clip.faults, *judged.faults])))


@dataclass
class RequireVoice(Stage):
    """Stops a run in which the person never speaks, and warns of each recording without them."""

    needs_all_clips = True

    sample: Path

    def run(self, clips: Iterable[Clip], context: Context) -> Corpus:
        corpus, is_found, has_others = Corpus.of(clips), False, False
        absent = dict[str, bool]()
        for clip in corpus:
            is_other = OTHER_VOICE in clip.faults
            # The sample may lie among the recordings, and is no sign that its person is in them.
            if (
                clip.audio
                and (clip.voice or is_other)
                and not (is_local_file(clip.audio) and self.sample.samefile(clip.audio.path))
            ):
                is_found, has_others = is_found or not is_other, has_others or is_other
                if clip.audio.start or clip.audio.duration:
                    absent[clip.audio.path] = absent.get(clip.audio.path, True) and is_other
        if has_others and not is_found:
            raise VoxmillError(
                f"--voice: nobody in the recordings sounds like {self.sample}. If that person "
                "is in them, cut a sample from the recordings themselves. --speakers auto shows "
                "who is."
            )
        for path in (path for path, is_absent in absent.items() if is_absent):
            message = "The person in the --voice sample does not speak in it, so it gives no clips."
            context.ledger.warn("voice-absent", message, path)
        return corpus
