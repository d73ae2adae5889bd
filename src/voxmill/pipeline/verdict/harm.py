"""Weighs each warning: the share of a clip's worth that it takes away, by rule of thumb."""

GRAVE, AUDIBLE, SLIGHT = 1.0, 0.5, 0.2

OF_TEXT = ("text-mismatch", "looped-text", "wrong-script", "asr-skipped")
DOUBTS_OF_TEXT = ("odd-rate", "asr-unsure", "unspelled-digits")
OF_VOICE = ("several-voices", "unlike-speaker")
OF_LABELS = ("off-pitch", "pause-over-singing", "unsure-alignment")
SLIGHT_OF_LABELS = ("silent-vowel", "odd-length")
OF_SOUND = ("clipped", "noisy", "hum", "upsampled", "low-dnsmos")

HARM = {
    # The model would learn something false.
    **dict.fromkeys((*OF_TEXT, *OF_VOICE), GRAVE),
    **dict.fromkeys(("wrong-labels", "labels-shifted", "lyrics-mismatch"), GRAVE),
    "pitch-out-of-range": AUDIBLE,
    **dict.fromkeys((*DOUBTS_OF_TEXT, *OF_SOUND, "partly-dropped", "long-clip"), AUDIBLE),
    **dict.fromkeys(OF_LABELS, AUDIBLE),
    **dict.fromkeys(("quiet", "long-silence", "duplicate", "cut-off", "forced-cut"), SLIGHT),
    **dict.fromkeys((*SLIGHT_OF_LABELS, "octave-jump"), SLIGHT),
    **dict.fromkeys(("markup-kept", "dropped-characters"), SLIGHT),
}
