"""Makes a show of short clips, with made-up voiceprints in place of the models' own."""

import json
from functools import partialmethod
from types import SimpleNamespace

import numpy as np
import soundfile
from msgspec.structs import replace

import voxmill
from voiceprints import people, prints_of
from voxmill.corpus.clip import Fault, with_faults
from voxmill.reshape.turns import OTHER_VOICE
from voxmill.stages.load_models import SpeechModels
from voxmill.stages.voices.check import CheckVoices
from voxmill.stages.voices.keep import KeepVoice
from voxmill.stages.voices.turns import FindTurns

VOICES = dict(zip("abcde", people(np.random.default_rng(0), 5), strict=True))
_FAULTS = {
    "+": Fault("overlapped-speech", "Both."),
    "/": Fault("several-voices", "One, and then the other."),
    "?": Fault("unsure-voice", "Who?"),
    "A": Fault("several-voices", "Mostly one.", rejects=False, places=((1, 1.5),)),
}


def make_up_prints(monkeypatch):
    """Give a clip 5 s of the voice that ends its id. A capital stands for a second voice too."""

    def heard(clip):
        rng, letter = np.random.default_rng(list(clip.id.encode())), clip.id[-1]
        voice = prints_of(rng, VOICES[letter.lower()][None], [5]).tobytes()
        clip = replace(
            clip, voice=voice, measured={"speech_seconds": 5 if "brief" not in clip.id else 2}
        )
        return (
            with_faults(clip, Fault("several-voices", "Two.", False)) if letter.isupper() else clip
        )

    def model(models):
        content = (models.options.speaker_model or "").encode()
        return SimpleNamespace(weights=SimpleNamespace(content=content))

    monkeypatch.setattr(CheckVoices, "run", lambda _, clips, _context: map(heard, clips))
    monkeypatch.setattr(FindTurns, "run", lambda _, clips, _context: clips)
    monkeypatch.setattr(FindTurns, "models", lambda *_: [])
    monkeypatch.setattr(SpeechModels, "voiceprints", property(model))


class Show:
    def __init__(self, folder):
        self.clips, self.out = folder / "talks", folder / "out"

    def add(self, prefix, voices):
        for number, voice in enumerate(voices):
            path = self.clips / f"{prefix}{number:02d}{voice}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, 0.1 * np.sin(np.arange(4000) * (0.1 + number / 50)), 8000)

    def as_pieces(self, **columns):
        """List the clips as parts of their files, as slicing leaves them."""
        rows = (
            {"id": path.stem, "audio_filepath": str(path), "offset": 0.1, "duration": 0.3}
            for path in sorted(self.clips.glob("*.wav"))
        )
        self.clips /= "list.jsonl"
        self.clips.write_text("".join(json.dumps(row | columns) + "\n" for row in rows))

    def prepare(self, **options):
        options = {"speakers": "auto", "quality": False, "workers": 1} | options
        self.report = voxmill.prepare("manifest", self.clips, out=self.out, **options)
        if not self.report.written:
            return None
        names = {}
        for clip in voxmill.read(self.out / "clips.jsonl"):
            names.setdefault(clip.speaker, set()).add(clip.id[-1])
        return {name: "".join(sorted(voices)) for name, voices in names.items()}

    def warned(self, code):
        return [entry.id or entry.message for entry in self.report.warnings if entry.code == code]


class Interview:
    """Lists clips of one recording, with the verdicts that --voice or --speakers would give."""

    def __init__(self, folder, monkeypatch):
        self.clips, self.file = folder / "list.jsonl", folder / "corrections.jsonl"
        soundfile.write(folder / "talk.wav", 0.1 * np.sin(np.arange(96000) * 0.2), 8000)
        (sample := folder / "me.wav").write_text("It is never heard.")
        self.options = {"voice": sample, "speaker": "me", "quality": False, "workers": 1}
        make_up_prints(monkeypatch)
        for stage, others in (KeepVoice, {"b": OTHER_VOICE}), (CheckVoices, {}):
            monkeypatch.setattr(stage, "run", partialmethod(_judge, _FAULTS | others))

    def cut(self, voices, seconds=1.5):
        """Start a clip every 2 s, for each voice or key of `_FAULTS`. --voice wants `a`."""
        rows = (
            {"id": f"c{n}", "offset": 2 * n, "duration": seconds, "text": f"Line {n}.", "who": who}
            for n, who in enumerate(voices)
        )
        lines = (json.dumps(row | {"audio_filepath": "talk.wav"}) for row in rows)
        self.clips.write_text("\n".join(lines))


def _judge(_stage, faults, clips, _context):
    for clip in clips:
        if fault := faults.get(who := clip.columns["who"]):
            yield with_faults(clip, fault)
        else:
            rng = np.random.default_rng(list(clip.id.encode()))
            voice = prints_of(rng, VOICES[who][None], [5]).tobytes()
            yield replace(clip, voice=voice, measured={"speech_seconds": 5})
