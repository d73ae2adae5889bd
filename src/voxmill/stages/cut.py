"""Cuts recordings into clips, at their pauses or by their subtitles."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

from msgspec.structs import replace

from voxmill.cache.digests import tracks_of
from voxmill.corpus.clip import Clip, Fault, has_no_faults, with_faults
from voxmill.corpus.table import Corpus
from voxmill.dsp.arrays import Array
from voxmill.dsp.pauses import is_only_music, speech_between
from voxmill.engine.jobs import unreadable
from voxmill.engine.runner import Outcome
from voxmill.errors import UsageError
from voxmill.models.whisper import LONGEST_SECONDS
from voxmill.reshape.corrections.slice_lengths import LengthRange, SliceLengths
from voxmill.reshape.cues import cue_pieces, on_sound_track
from voxmill.reshape.pieces import NO_SPEECH, Lengths, cut_pieces, times_within
from voxmill.reshape.turns import turn_pieces, turns_of, with_voices
from voxmill.reshape.unwritten import unwritten_pieces
from voxmill.sources.combine import reject_repeats
from voxmill.stages.base import Context, Stage, stream_until
from voxmill.stages.transcribe import lacks_text
from voxmill.steps.base import Arrays, Step
from voxmill.steps.speech import Slices, Speech, cuts_of, gaps_of
from voxmill.voices.turns import Turns

_SPEECH = {"speech": Speech()}
_ONLY_MUSIC = Fault(
    "no-speech",
    "It seems to be music, with no clear speech. If someone speaks in it, give it a text "
    "in voxmill review.",
)


@dataclass(frozen=True)
class Slicing:
    """Says how long the pieces of a recording may be, and whether they will get a text."""

    lengths: Lengths | None
    """The run's limits, if it has --slice."""
    transcribes: bool
    reviewed: SliceLengths | None = None
    """The shorter lengths at which some recordings were reviewed."""
    min_seconds: float | None = None

    def reviewed_lengths(self, recording: Clip) -> LengthRange | None:
        return self.reviewed(recording.audio) if self.reviewed else None

    def lengths_of(self, recording: Clip) -> Lengths | None:
        reviewed = self.reviewed_lengths(recording)
        return Lengths.of(self.min_seconds, None, reviewed) if reviewed else self.lengths

    def goes_by_cues(self, clip: Clip) -> bool:
        return bool(clip.cues and (self.lengths or not clip.texts))

    def cuts(self, clip: Clip, seconds: float) -> bool:
        """Say whether a clip of this length is cut: by subtitles, a transcript or its pauses."""
        if self.goes_by_cues(clip) or not self.lengths or clip.phonemes:
            return self.goes_by_cues(clip)
        return seconds > self.lengths.most or not (clip.texts or clip.codes)

    def with_unwritten(
        self, recording: Clip, written: Iterable[Clip], gaps: Array, turns: Turns | None
    ) -> list[Clip]:
        """Add the speech that no text covers to the pieces that have one, in order of time."""
        clips = list(written)
        lengths = self.lengths_of(recording) if self.transcribes else None
        clips += list(unwritten_pieces(recording, clips, gaps, lengths, turns))
        voiced = with_voices(clips, recording, turns)
        return sorted(voiced, key=lambda clip: clip.audio.start if clip.audio else math.inf)


class Cut(Stage):
    """Cuts recordings, and notes how much speech is in those that later stages align or transcribe.

    Subtitles need it unasked. A corpus without them, and without --slice or --transcribe, streams
    straight through.
    """

    def __init__(self, slicing: Slicing) -> None:
        self._slicing, self._lengths = slicing, slicing.lengths
        self._is_asked_for = bool(slicing.lengths) or slicing.transcribes
        if self._is_asked_for:
            Speech().environment()
        if slicing.transcribes and slicing.lengths and slicing.lengths.most > LONGEST_SECONDS:
            raise UsageError(f"--transcribe takes a --max-seconds of {LONGEST_SECONDS} at most.")

    def run(self, clips: Iterable[Clip], context: Context) -> Iterable[Clip]:
        if self._is_asked_for:
            return self._cut(Corpus.of(clips), context)
        return stream_until(lambda clip: clip.cues, clips, partial(self._cut, context=context))

    def _cut(self, recordings: Corpus, context: Context) -> Iterator[Clip]:
        context.has_cut = True
        outcomes = context.passes.run(recordings, self._steps, "Finding speech")
        pieces = Corpus.of(clip for found in outcomes for clip in self._pieces(found, context))
        return reject_repeats(pieces)

    def _steps(self, clip: Clip) -> Mapping[str, Step]:
        if not (clip.audio and has_no_faults(clip)):
            return {}
        if self._slicing.goes_by_cues(clip):
            return _SPEECH
        if (lengths := self._slicing.lengths_of(clip)) and not clip.phonemes:
            if clip.texts or clip.turns:
                return _SPEECH
            return _speech_and_slices(lengths)
        return _SPEECH if self._slicing.transcribes and lacks_text(clip) else {}

    def _pieces(self, outcome: Outcome, context: Context) -> Iterable[Clip]:
        clip, results = replace(outcome.clip, cues=()), outcome.results
        if outcome.faults or not results:
            return [with_faults(clip, *outcome.faults)]
        lengths, turns, speech = self._slicing.lengths_of(clip), turns_of(clip), results["speech"]
        if (slices := results.get("slices")) and not self._keeps_codes(clip, results):
            if lengths and len(slices["start"]) > 1 and speech["seconds"] < lengths.least:
                # List it once, and not by syllables.
                return [with_faults(clip, *lengths.faults(float(speech["seconds"])))]
            pieces = list(_without_music(cut_pieces(clip, cuts_of(slices), lengths), clip, speech))
            return pieces or [with_faults(clip, NO_SPEECH)]
        gaps, seconds = gaps_of(speech), float(speech["seconds"])
        gaps = turns.with_changes(gaps) if turns else gaps
        by_cues = self._slicing.goes_by_cues(outcome.clip)
        is_short = self._lengths and seconds <= self._lengths.most
        is_left_whole = (clip.texts or clip.codes) and is_short
        if not len(gaps) and (by_cues or not is_left_whole):
            return [with_faults(clip, NO_SPEECH)]
        if by_cues:
            assert clip.audio
            try:
                delay = tracks_of(clip.audio, context.cache).delay
            except OSError as error:
                return [with_faults(clip, unreadable(clip.audio, error))]
            written = cue_pieces(
                on_sound_track(outcome.clip, delay, gaps), gaps, seconds, lengths, turns
            )
            return self._slicing.with_unwritten(clip, written, gaps, turns)
        if turns and lengths and not clip.texts and self._slicing.cuts(clip, seconds):
            voiced = with_voices(turn_pieces(clip, gaps, turns, lengths), clip, turns)
            return _without_music(voiced, clip, speech)
        spoken = float(speech_between(gaps)[-1])
        return [replace(clip, measured={"seconds": seconds, "speech_seconds": spoken})]

    def _keeps_codes(self, clip: Clip, results: Mapping[str, Arrays]) -> bool:
        """Say whether a clip with stored codes is short enough to be left whole."""
        lengths = self._lengths
        return bool(clip.codes and lengths and results["speech"]["seconds"] <= lengths.most)


@cache
def _speech_and_slices(lengths: Lengths) -> Mapping[str, Step]:
    return {**_SPEECH, "slices": Slices(Speech(), lengths.least, lengths.most)}


def _without_music(pieces: Iterable[Clip], recording: Clip, speech: Arrays) -> Iterator[Clip]:
    """Reject the pieces that hold only music."""
    chances, levels = speech["chances"], speech["levels"]
    for clip in pieces:
        start, end = times_within(recording, clip)
        is_music = has_no_faults(clip) and is_only_music(chances, levels, start, end)
        yield with_faults(clip, _ONLY_MUSIC) if is_music else clip
