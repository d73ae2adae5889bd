"""Holds the function of each quality warning. It returns the message, or None for a good clip.

A function named `..._at` gives the places of a fault that was found. Any value may be missing from
`clip.measured`.
"""

from voxmill.corpus.clip import Clip, Place, edges
from voxmill.quality.transcripts import find_loop, foreign_writing, tokens_of
from voxmill.singing.aligner.verdict import doubtful_stretch
from voxmill.singing.phonemes import PAUSES, boundaries

_MOST_CLIPPING = 0.0003
_LEAST_SNR, _MOST_HISS = 18.0, -25.0
_MOST_HUM = -55.0  # Under speech at a usual volume, this is about the faintest that is heard.
_LEAST_BANDWIDTH, _LEAST_SHARE_OF_BAND = 8500, 0.75
_LEAST_LOUDNESS = -40.0
_MOST_SILENCE = 2.0
_LOUDEST_ENDING = -15.0
_LEAST_DNSMOS = 2.3
_LEAST_CONFIDENCE = 0.75


def clipped(clip: Clip) -> str | None:
    if (share := clip.measured.get("clipping", 0)) > _MOST_CLIPPING:
        fix = "Record it with less gain: turning it down afterwards does not help."
        return f"{share:.2%} of its samples are clipped. {fix}"
    return None


def noisy(clip: Clip) -> str | None:
    snr = clip.measured.get("snr", _LEAST_SNR)
    if snr < _LEAST_SNR or clip.measured.get("hiss", _MOST_HISS) > _MOST_HISS:
        return f"The voice is only {snr:.0f} dB over the noise. Denoise it, or leave it out."
    return None


def hum(clip: Clip) -> str | None:
    if (level := clip.measured.get("hum", _MOST_HUM)) > _MOST_HUM:
        hertz = clip.measured.get("hum_hz", 0)
        fact = f"It has mains hum at {hertz:.0f} Hz, at {level:+.0f} dB against the voice."
        return f"{fact} Filter out {hertz:.0f} Hz and its multiples, or leave it out."
    return None


def upsampled(clip: Clip) -> str | None:
    room = clip.measured.get("rate", 0) / 2
    hertz = clip.measured.get("bandwidth", room)
    if hertz < _LEAST_BANDWIDTH and hertz < _LEAST_SHARE_OF_BAND * room:
        fact = f"Its sound ends at {hertz / 1000:.1f} kHz, though the file has room for"
        return f"{fact} {room / 1000:.1f}. Use the original recording, or leave it out."
    return None


def quiet(clip: Clip) -> str | None:
    if (loudness := clip.measured.get("loudness", 0)) < _LEAST_LOUDNESS:
        return f"Its loudness is only {loudness:.0f} LUFS. Turn it up, as --loudness does."
    return None


def long_silence(clip: Clip) -> str | None:
    lead, tail = clip.measured.get("lead", 0), clip.measured.get("tail", 0)
    seconds, end = (tail, "ends") if tail > lead else (lead, "starts")
    if seconds > _MOST_SILENCE:
        return f"It {end} with {seconds:.1f} s of silence. Cut that off, as --trim-silence does."
    return None


def long_silence_at(clip: Clip) -> tuple[Place, ...]:
    lead, tail, seconds = (clip.measured.get(name, 0) for name in ("lead", "tail", "seconds"))
    ends = (0.0, lead), (seconds - tail, seconds)
    return tuple((start, end) for start, end in ends if start >= 0 and end - start > _MOST_SILENCE)


def cut_off(clip: Clip) -> str | None:
    if not (level := clip.measured.get("ending", _LOUDEST_ENDING)) > _LOUDEST_ENDING:
        return None
    fact = f"It stops in mid-sound, at {level:+.0f} dB against the voice."
    if not (clip.phoneme_seconds and clip.phonemes and clip.phonemes[-1] in PAUSES):
        return f"{fact} Move its end to a pause."
    # `ending` is measured before any digital silence, which a noise gate leaves in a true pause.
    if clip.measured.get("tail", 0) > 0:
        return None
    return f"{fact} That should be a pause: listen for noise, or for singing that has no phonemes."


def cut_off_at(clip: Clip) -> tuple[Place, ...]:
    sound = clip.measured.get("seconds", 0) - clip.measured.get("tail", 0)
    return edges(sound, start=False, end=True) if sound > 0 else ()


def looped_text(clip: Clip) -> str | None:
    if clip.texts and (loop := find_loop(tokens_of(clip.texts[0]))):
        phrase, times = loop
        shown = phrase if len(phrase) <= 40 else phrase[:37] + "..."
        fix = "Speech recognisers loop like that: correct it, unless it is really said."
        return f"The transcript has {shown!r} {times} times in a row. {fix}"
    return None


def wrong_script(clip: Clip) -> str | None:
    if clip.language and clip.texts and (writing := foreign_writing(clip.texts[0], clip.language)):
        fact = f"Its language is {clip.language!r}, but the transcript is in {writing}."
        return f"{fact} Correct the language or the transcript."
    return None


def unsure_alignment(clip: Clip) -> str | None:
    if (confidence := clip.measured.get("confidence")) is None or not clip.song:
        return None
    fix = "Check its lyrics, or correct its labels and give them to --learn-from."
    if confidence < _LEAST_CONFIDENCE:
        return f"Its phonemes were timed with a confidence of only {confidence:.2f}. {fix}"
    if rows := doubtful_stretch(clip.phonemes, clip.song.confidences):
        sung, start = clip.phonemes[rows.start : rows.stop], sum(clip.phoneme_seconds[: rows.start])
        start += clip.audio.start if clip.audio else 0  # As the label checks and the review count.
        return f"The aligner doubts {' '.join(sung)!r}, at {start:.2f} s. {fix}"
    return None


def unsure_alignment_at(clip: Clip) -> tuple[Place, ...]:
    if not (clip.song and (rows := doubtful_stretch(clip.phonemes, clip.song.confidences))):
        return ()
    times = boundaries(clip.phoneme_seconds)
    return ((float(times[rows.start]), float(times[rows.stop])),)


def low_dnsmos(clip: Clip) -> str | None:
    if (score := clip.measured.get("dnsmos", _LEAST_DNSMOS)) < _LEAST_DNSMOS:
        return f"DNSMOS rates it {score:.1f} of 5. Clean it up, or leave it out."
    return None
