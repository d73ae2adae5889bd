"""Warnings of clips that a trainer will take, and be the worse for."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from voxmill.corpus.clip import Clip, Fault
from voxmill.quality.transcripts import find_loop, foreign_writing, tokens_of
from voxmill.steps.aligner import LEAST_SCORE

CODES = (
    "clipped",
    "noisy",
    "upsampled",
    "quiet",
    "long-silence",
    "cut-off",
    "looped-text",
    "wrong-script",
    "low-dnsmos",
    "off-pitch",
    "odd-rate",
    "forced-cut",
    "asr-unsure",
    "text-mismatch",
)
MEASUREMENTS: dict[str, str] = {
    "seconds": "Length, in seconds",
    "rate": "Sample rate, in Hz",
    "samples": "Length, in samples",
    "loudness": "Integrated loudness (BS.1770), in LUFS",
    "peak": "The highest sample, in dBFS",
    "clipping": "Share of the samples that are clipped, from 0 to 1",
    "noise": "Steady background noise with the bass weighted down, in dBFS",
    "snr": "The voice over that noise, in dB",
    "hiss": "The part of that noise above 2.4 kHz against the voice, in dB",
    "bandwidth": "Where the spectrum ends, in Hz",
    "lead": "Silence at the start, in seconds",
    "tail": "Silence at the end, in seconds",
    "ending": "The last instant against the voice, in dB; near 0 when a word is cut",
    "speaking_rate": "Rough syllables a second, between the silences at the ends",
    "dnsmos": "Predicted overall opinion score (DNSMOS P.835), from 1 to 5",
    "text_score": "How well the transcript fits the audio, from 0 to 1",
    "pitch": "Median sung pitch, in Hz",
    "pitch_error": "How far the worst note is from the sung pitch, in semitones",
    "pitch_error_at": "When that note starts, in seconds",
}

_MEASURED = frozenset(MEASUREMENTS)

_MOST_CLIPPING = 0.0003
_LEAST_SNR, _MOST_HISS = 18.0, -25.0
_LEAST_BANDWIDTH, _LEAST_SHARE_OF_BAND = 8500, 0.75
_LEAST_LOUDNESS = -40.0
_MOST_SILENCE = 2.0
_LOUDEST_ENDING = -15.0
_LEAST_DNSMOS = 2.3
_MOST_PITCH_ERROR = 1.5

_Findings: TypeAlias = Iterator[tuple[str, str]]


def quality_faults(clip: Clip) -> list[Fault]:
    """Any measurement may be absent. `odd-rate` needs the whole corpus: see `rates`."""
    is_heard = not _MEASURED.isdisjoint(clip.measured)
    found = list(_of_sound(clip.measured)) if is_heard else []
    # Songs have long rests and refrains, and DNSMOS has heard only speech.
    if not clip.phoneme_seconds:
        if is_heard:
            found += _of_speech(clip.measured)
        found += _of_text(clip)
    return [Fault(code, message, rejects=False) for code, message in found] if found else []


def text_faults(clip: Clip) -> Iterator[Fault]:
    """For a clip that the aligner has heard."""
    if (score := clip.measured.get("text_score")) is None:
        message = "The aligner cannot spell its text. Name a model of its language with --aligner."
        yield Fault("text-unverified", message, rejects=False)
    elif score < LEAST_SCORE:
        message = (
            f"Its transcript fits it with a score of only {score:.2f}. Listen, and correct it."
        )
        yield Fault("text-mismatch", message, rejects=False)


def _of_sound(measured: Mapping[str, float]) -> _Findings:
    if (share := measured.get("clipping", 0)) > _MOST_CLIPPING:
        fix = "Record it with less gain: turning it down afterwards does not help."
        yield "clipped", f"{share:.2%} of its samples are clipped. {fix}"
    snr = measured.get("snr", _LEAST_SNR)
    if snr < _LEAST_SNR or measured.get("hiss", _MOST_HISS) > _MOST_HISS:
        yield (
            "noisy",
            f"The voice is only {snr:.0f} dB over the noise. Denoise it, or leave it out.",
        )
    room = measured.get("rate", 0) / 2
    hertz = measured.get("bandwidth", room)
    if hertz < min(_LEAST_BANDWIDTH, _LEAST_SHARE_OF_BAND * room):
        fact = f"Its sound ends at {hertz / 1000:.1f} kHz, though the file has room for"
        yield "upsampled", f"{fact} {room / 1000:.1f}. Use the original recording, or leave it out."
    if (loudness := measured.get("loudness", 0)) < _LEAST_LOUDNESS:
        yield "quiet", f"Its loudness is only {loudness:.0f} LUFS. Turn it up, as --loudness does."
    if (ending := measured.get("ending", _LOUDEST_ENDING)) > _LOUDEST_ENDING:
        fact = f"It stops in mid-sound, at {ending:+.0f} dB against the voice."
        yield "cut-off", f"{fact} Move its end to a pause."
    if (error := measured.get("pitch_error", 0)) > _MOST_PITCH_ERROR:
        note = f"The note at {measured.get('pitch_error_at', 0):.2f} s"
        yield "off-pitch", f"{note} is {error:.1f} semitones from the sung pitch. Correct note_seq."


def _of_speech(measured: Mapping[str, float]) -> _Findings:
    seconds, end = max((measured.get("lead", 0), "starts"), (measured.get("tail", 0), "ends"))
    if seconds > _MOST_SILENCE:
        fix = "Cut that off, as --trim-silence does."
        yield "long-silence", f"It {end} with {seconds:.1f} s of silence. {fix}"
    if (score := measured.get("dnsmos", _LEAST_DNSMOS)) < _LEAST_DNSMOS:
        yield "low-dnsmos", f"DNSMOS rates it {score:.1f} of 5. Clean it up, or leave it out."


def _of_text(clip: Clip) -> _Findings:
    if not clip.texts:
        return
    tokens = tokens_of(clip.texts[0])
    if loop := find_loop(tokens):
        phrase, times = loop
        shown = phrase if len(phrase) <= 40 else phrase[:37] + "..."
        fix = "Speech recognisers loop like that: correct it, unless it is really said."
        yield "looped-text", f"The transcript has {shown!r} {times} times in a row. {fix}"
    if writing := foreign_writing(clip.texts[0], tokens, clip.language):
        fact = f"Its language is {clip.language!r}, but the transcript is in {writing}."
        yield "wrong-script", f"{fact} Correct the language or the transcript."
