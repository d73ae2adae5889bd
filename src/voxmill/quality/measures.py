"""Declares every quality measure: its step, the values that it gives, and the checks on them.

`--where`, `--reject`, the warnings and the page all read `MEASURES`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from voxmill.corpus.clip import Clip, Place
from voxmill.quality import checks
from voxmill.steps.base import Step
from voxmill.steps.dnsmos import Dnsmos
from voxmill.steps.fingerprint import Fingerprint
from voxmill.steps.hum import Hum
from voxmill.steps.quality import Quality


class Value(msgspec.Struct, frozen=True):
    """Describes one key of `clip.measured`. The page shows it only if it has a `label`."""

    name: str
    description: str
    label: str | None = None
    pattern: str = "{:.2f}"
    scale: float = 1
    is_charted: bool = False

    def show(self, number: float) -> str:
        return self.pattern.format(number * self.scale)


class Check(msgspec.Struct, frozen=True):
    """Describes one fault code, and finds the clips that deserve it as a warning."""

    code: str
    message: Callable[[Clip], str | None] | None = None
    """A function that returns a faulty clip's warning. None where other code gives the fault."""
    value: str | None = None
    """The value that ranks the clips with this code. `worse` is 1 if higher is worse."""
    worse: Literal[-1, 1] = -1
    can_reject: bool = True
    needs_listening: bool = True
    is_for_songs: bool = True  # Songs have long rests and refrains, and DNSMOS knows only speech.
    places: Callable[[Clip], tuple[Place, ...]] | None = None
    """A function that says where in a faulty clip the fault can be heard."""


class QualityMeasure(msgspec.Struct, frozen=True):
    """Holds what one step measures, and what is concluded from it."""

    name: str
    step: Step | None = None
    """The step to run on each clip's audio. None where a target or a stage gives the values."""
    values: Sequence[Value] = ()
    checks: Sequence[Check] = ()
    option: str | None = None
    """The flag that turns the measure on. With a `step`, it is a field of `CurationOptions`."""


LABEL_CODES = (
    "off-pitch",
    "wrong-labels",
    "labels-shifted",
    "pause-over-singing",
    "silent-vowel",
    "odd-length",
    "octave-jump",
)

MEASURES = [
    QualityMeasure(
        "length",
        values=[
            Value("seconds", "Length, in seconds", "Duration", "{:.2f} s", is_charted=True),
            Value("rate", "Sample rate, in Hz"),
            Value("samples", "Length, in samples"),
        ],
        checks=[
            Check("too-long", value="seconds", worse=1, can_reject=False),
            Check("too-short", value="seconds", can_reject=False),
        ],
    ),
    QualityMeasure(
        "quality",
        Quality(),
        values=[
            Value("loudness", "BS.1770, in LUFS", "Loudness", "{:.1f} LUFS", is_charted=True),
            Value("peak", "The highest sample, in dBFS", "Peak", "{:.1f} dBFS"),
            Value("clipping", "Share of clipped samples, 0 to 1", "Clipping", "{:.2f}%", 100),
            Value("noise", "Steady noise, bass reduced, in dBFS", "Noise floor", "{:.0f} dBFS"),
            Value("snr", "Voice over noise, dB", "Signal to noise", "{:.0f} dB", is_charted=True),
            Value("hiss", "The noise above 2.4 kHz against the voice, in dB"),
            Value("bandwidth", "Top frequency, Hz", "Bandwidth", "{:.1f} kHz", 0.001, True),
            Value("lead", "Silence at the start, in seconds", "Silence before", "{:.2f} s"),
            Value("tail", "Silence at the end, in seconds", "Silence after", "{:.2f} s"),
            Value("ending", "The last instant against the voice, dB", "Final level", "{:+.0f} dB"),
        ],
        checks=[
            Check("clipped", checks.clipped, "clipping", worse=1),
            Check("noisy", checks.noisy, "snr"),
            Check("upsampled", checks.upsampled, "bandwidth"),
            Check("quiet", checks.quiet, "loudness"),
            Check(
                "long-silence",
                checks.long_silence,
                is_for_songs=False,
                places=checks.long_silence_at,
            ),
            Check("cut-off", checks.cut_off, "ending", worse=1, places=checks.cut_off_at),
        ],
    ),
    QualityMeasure(
        "hum",
        Hum(),
        values=[
            Value("hum", "Mains hum, A-weighted, against the clip, in dB; -120 if there is none"),
            Value("hum_hz", "The hum's frequency, 50 or 60 Hz; 0 if there is none"),
        ],
        checks=[Check("hum", checks.hum, "hum", worse=1)],
    ),
    QualityMeasure("print", Fingerprint()),  # For the search for copies, while the audio is open.
    QualityMeasure(
        "speaking rate",
        values=[Value("speaking_rate", "Syllables/s", "Speaking rate", "{:.1f} syll./s", 1, True)],
        checks=[Check("odd-rate")],
    ),
    QualityMeasure(
        "transcript",
        checks=[
            Check("looped-text", checks.looped_text, needs_listening=False, is_for_songs=False),
            Check("wrong-script", checks.wrong_script, needs_listening=False, is_for_songs=False),
            Check("forced-cut", needs_listening=False),
            Check("asr-unsure", needs_listening=False),
            Check("asr-skipped", needs_listening=False),
            Check("unspelled-digits", needs_listening=False),
        ],
    ),
    QualityMeasure(
        "dnsmos",
        Dnsmos(),
        values=[Value("dnsmos", "Predicted opinion score, 1 to 5", "DNSMOS", is_charted=True)],
        checks=[Check("low-dnsmos", checks.low_dnsmos, "dnsmos", is_for_songs=False)],
        option="--dnsmos",
    ),
    QualityMeasure(
        "alignment",
        values=[Value("text_score", "How well the transcript fits the audio, from 0 to 1")],
        checks=[Check("text-mismatch", value="text_score", needs_listening=False)],
        option="--verify-text",
    ),
    QualityMeasure(
        "voices",
        values=[
            Value("voice_likeness", "To its speaker: near 1, or near 0 for a stranger", "Likeness")
        ],
        checks=[
            Check("several-voices", needs_listening=False),
            Check("unlike-speaker", value="voice_likeness", needs_listening=False),
        ],
        option="--speakers",
    ),
    QualityMeasure(
        "song alignment",
        values=[
            Value("confidence", "Share of aligned phonemes likely right, 0 to 1", "Confidence")
        ],
        checks=[
            Check(
                "unsure-alignment",
                checks.unsure_alignment,
                "confidence",
                places=checks.unsure_alignment_at,
            ),
            Check("lyrics-mismatch", value="confidence"),
        ],
    ),
    QualityMeasure(
        "intonation",
        values=[
            Value("pitch", "Median sung pitch, in Hz", "Pitch", "{:.0f} Hz", is_charted=True),
            Value("pitch_error", "Largest error of a note", "Worst note", "{:.1f} semitones"),
            Value("pitch_error_at", "When that note starts, in seconds"),
        ],
        checks=[Check("off-pitch", value="pitch_error", worse=1)],
    ),
    QualityMeasure(
        "labels",
        values=[Value("label_faults", "The number of its warnings from the label checks")],
        checks=[
            Check(code, value="label_faults", worse=1)
            for code in LABEL_CODES
            if code != "off-pitch"
        ],
    ),
]


def value_names() -> list[str]:
    return [value.name for measure in MEASURES for value in measure.values]


def all_checks() -> list[Check]:
    return [check for measure in MEASURES for check in measure.checks]


def warning_codes() -> list[str]:
    """Return the codes that `--reject` accepts. The ones that a stage gives come last."""
    ordered = sorted(all_checks(), key=lambda check: check.message is None)
    return [check.code for check in ordered if check.can_reject]


def evidence() -> dict[str, tuple[str, int]]:
    """Map each code to the value behind it, and to the direction in which that gets worse."""
    return {check.code: (check.value, check.worse) for check in all_checks() if check.value}


def gauges(own: Iterable[str] = ()) -> dict[str, Value]:
    """Return the values that the page shows: the user's `own`, what is said, and the sound."""
    ordered = sorted(MEASURES, key=lambda measure: measure.step is not None)
    values = [Value(name, "", name, "{:.4g}", is_charted=True) for name in own]
    values += [value for measure in ordered for value in measure.values if value.label]
    return {value.name: value for value in values}
