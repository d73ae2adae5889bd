"""Defines `Clip`, one training example as its source describes it, and the types in it."""

from itertools import compress
from operator import attrgetter
from typing import Any, Self, TypeAlias

import msgspec
import numpy as np

from voxmill.audio.sound import AudioFormat, Sound
from voxmill.audio.span import Span
from voxmill.corpus.song import Song
from voxmill.dsp.arrays import Floats
from voxmill.errors import ClipError, UsageError

Place: TypeAlias = tuple[float, float]
"""The start and end of a stretch, in seconds from its clip's start."""
_INSTANT = 0.15
_rejects = attrgetter("rejects")


class Fault(msgspec.Struct, frozen=True):
    """Describes one problem with a clip, which either rejects it or is a warning."""

    code: str
    """A stable name for programs to match, such as `too-long`."""
    message: str
    """The explanation for people: the bad value, and the fix."""
    rejects: bool = True
    """False for a warning."""
    places: tuple[Place, ...] = ()
    """Where in the clip it can be heard, if that is known."""
    related: str = ""
    """The id of another clip that it concerns, such as a duplicate's better copy."""

    @classmethod
    def of(cls, verdict: ClipError) -> Self:
        return cls(verdict.code, verdict.message)


MISSING_AUDIO = Fault("missing-audio", "The clip has no audio. Add it.")
UNREADABLE = frozenset(
    {"missing-audio", "bad-audio", "truncated-audio", "unreadable-audio", "worker-died"}
)
"""The codes of clips whose audio is not worth opening again."""


class Curve(msgspec.Struct, frozen=True):
    """Holds a curve that came with the labels, such as pitch, as float32 bytes."""

    step: float
    """Seconds between values."""
    data: bytes

    @property
    def values(self) -> Floats:
        return np.frombuffer(self.data, np.float32)


class Cue(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds one subtitle: its words, and roughly when they are said, in seconds."""

    start: float
    end: float
    text: str
    source: str
    speaker: str = ""
    faults: tuple[Fault, ...] = ()
    is_transcribed: bool = False
    """True if it is a segment of Whisper's."""


class Word(msgspec.Struct, frozen=True, array_like=True):
    """Holds one word as written, with its punctuation, and its start and end in seconds."""

    text: str
    start: float
    end: float


class Clip(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Describes one training example: its labels, and where its audio or codes are.

    A line that cannot be parsed is a clip too, with `faults` and whatever could be read.
    """

    id: str
    source: str = ""
    """The file and line that it came from."""
    dataset: int = 0
    """The index of its source among the run's sources."""
    speaker: str = ""
    language: str = ""
    split: str = ""
    """`train`, `valid` or `test`, where the source says."""
    audio: Span | None = None
    listed_seconds: float | None = None
    """The whole file's length according to the source, which is checked and never trusted."""
    codes: str | None = None
    """The path of its codec tokens, where they come with the source."""
    codes_offset: int | None = None
    """The byte at which its tokens start, if `codes` is a fish-speech shard."""
    texts: tuple[str, ...] = ()
    """Alternative transcripts, the main one first."""
    is_transcribed: bool = False
    """True if Whisper wrote the text, and nobody has corrected or confirmed it."""
    correction: str = ""
    """The mark of the correction that it already has. A manifest keeps it."""
    as_written: str = ""
    """The source's main transcript, if a target has rewritten it for its trainer."""
    pronunciation: str = ""
    """The source's pronunciation of the main transcript: phones, pinyin or kana."""
    columns: dict[str, Any] = {}
    """The source's other columns or keys, with values that JSON can hold."""
    cues: tuple[Cue, ...] = ()
    """The subtitles of a whole recording, in order of their starts."""
    heard: bytes = b""
    """A label for one step: the aligner's frames of a recording, or stretches for voiceprints."""
    turns: bytes = b""
    """Who speaks when in a whole recording, until it is cut."""
    voice: bytes = b""
    """The float16 unit voiceprint of its one voice, until the run's speakers are named."""
    phonemes: tuple[str, ...] = ()
    phoneme_seconds: tuple[float, ...] = ()
    word_sizes: tuple[int, ...] = ()
    """The number of phonemes in each word."""
    notes: tuple[float | None, ...] = ()
    """MIDI numbers; `None` is a rest."""
    note_seconds: tuple[float, ...] = ()
    glides: tuple[str, ...] = ()
    curves: dict[str, Curve] = {}
    song: Song | None = None
    """Set on a whole song, whose labels voxmill completes, and on the clips cut from one."""
    measured: dict[str, float] = {}
    """The scalar results of the target's measuring steps."""
    fingerprint: bytes = b""
    """What the search for copies compares, once its quality has been measured."""
    take: str = ""
    """The id that a clip shares with its copies: the first of their ids. Otherwise empty."""
    faults: tuple[Fault, ...] = ()
    """The faults that the source found. Once the rules have run, all of its warnings."""

    @property
    def text(self) -> str:
        """Return the main transcript, or an empty string."""
        return self.texts[0] if self.texts else ""

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other fields, less what followed from the old text or audio.

        `text` stands for `texts` with one transcript.
        """
        if "text" in changes:
            changes["texts"] = (changes.pop("text"),)
        outdated: dict[str, Any] = {}
        mended: set[str] = set()
        if changes.get("texts", self.texts) != self.texts:
            outdated |= {"as_written": "", "pronunciation": "", "is_transcribed": False}
            outdated |= {} if self.phoneme_seconds else {"phonemes": ()}
            mended |= {"empty-text", "missing-text"}
        if changes.get("audio", self.audio) not in (self.audio, None):
            outdated |= {"codes": None, "codes_offset": None, "listed_seconds": None}
            mended |= UNREADABLE
        if changes.get("id", self.id) != self.id:
            mended.add("repeated-name")
        faults = tuple(fault for fault in self.faults if fault.code not in mended)
        return msgspec.structs.replace(self, **{"faults": faults, **outdated, **changes})

    def load(self, rate: int | None = None) -> Sound:
        """Decode the audio to mono float32 `[time]`, at `rate` or else at the recording's own.

        Raise `ClipError` if it has none or it is damaged, and `OSError` if it cannot be read.
        """
        from voxmill.audio.decode import decode

        if rate is not None and rate <= 0:
            raise UsageError(f"The rate must be above 0 Hz, not {rate}.")
        return AudioFormat(rate).convert(decode(self._span()))

    def _span(self) -> Span:
        if not self.audio:
            raise ClipError(MISSING_AUDIO.code, f"{self.id} has no audio.")
        return self.audio if isinstance(self.audio, Span) else Span.of(self.audio)

    def _repr_html_(self) -> str:
        from voxmill.corpus.display import as_html, player

        labels = {"id": self.id, "speaker": self.speaker, "language": self.language}
        rows = [*labels.items(), ("text", self.text), ("source", self.source)]
        rows += [(fault.code, fault.message) for fault in self.faults]
        return as_html(rows, player(self._span()) if self.audio else "")


def has_no_faults(clip: Clip) -> bool:
    """Return True if no fault rejects the clip. Warnings do not count."""
    return not (clip.faults and any(map(_rejects, clip.faults)))


def places_within(start: float, end: float, *places: Place) -> tuple[Place, ...]:
    """Return the parts of the places that lie from `start` to `end`, counted from `start`."""
    return tuple(
        (round(float(max(since, start) - start), 3), round(float(min(until, end) - start), 3))
        for since, until in places
        if since <= end and until >= start
    )


def faults_within(start: float, end: float, *faults: Fault) -> tuple[Fault, ...]:
    """Move the faults' places, for a clip that now runs from `start` to `end` of what it was."""
    return tuple(
        msgspec.structs.replace(fault, places=places_within(start, end, *fault.places))
        for fault in faults
    )


def edges(seconds: float, *, start: bool, end: bool) -> tuple[Place, ...]:
    """Return the places of the first and last instant of `seconds`, each if it is asked for."""
    first, last = places_within(0, seconds, (0.0, _INSTANT), (seconds - _INSTANT, seconds))
    return tuple(compress((first, last), (start, end)))


def with_faults(clip: Clip, *faults: Fault) -> Clip:
    return msgspec.structs.replace(clip, faults=(*clip.faults, *faults))
