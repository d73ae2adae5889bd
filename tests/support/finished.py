"""Finished folders, built with no model: a case on each side of every rule, and kinds of damage.

Each case states what becomes of it, as `verdicts` spells that.
"""

import numpy as np

import voxmill
from voxmill.formats import gpt_sovits as layout
from voxmill.formats.dict_npy import dict_bytes
from voxmill.formats.torch_file import TensorTable, tensor_bytes


def check(target, paths, **options):
    return voxmill.check(target, paths, workers=1, quality=False, **options)


def verdicts(report):
    """For each clip with something to say: its rejection, or `-STAGE` and its `~warnings`."""
    found = {}
    for entry in report.warnings:
        is_drop = entry.code == "partly-dropped"
        mark = f"-{entry.message.split()[0]}" if is_drop else f"~{entry.code}"
        if entry.id:
            found[entry.id] = f"{found.get(entry.id, '')} {mark}".strip()
    return found | {entry.id: entry.code for entry in report.rejected}


def notes(report):
    """The codes of the warnings about the whole."""
    return {entry.code for entry in report.warnings if not entry.id}


def expected(cases):
    return {name: verdict for name, (_, verdict) in cases.items() if verdict}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(tensor_bytes(content) if isinstance(content, np.ndarray) else content)


def _append(path, text):
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(text)


def sovits(folder, cases, header=layout.TOKENS_HEADER):
    (folder / layout.BERT).mkdir(parents=True)
    _append(folder / layout.TOKENS, header)
    for name, (case, _) in cases.items():
        _sovits_clip(folder, name, **case)
    return folder


def _sovits_clip(folder, name, samples=32320, phones=10, phone="AA1", zh=False, **parts):
    """A part may be given, or be None to leave it out."""
    frames = (samples // 2 - 400) // 320 + 1
    wave = (3000 * np.sin(np.arange(samples) / 9)).astype("<i2")
    spoken = " ".join([phone] * phones)
    parts = {
        "wav": layout.wav_bytes(wave),
        "features": np.ones((1, 768, frames), "f2"),
        "bert": np.ones((1024, phones), "f4") if zh else None,
        "speaker": None,
        "tokens": " ".join(["1023"] * (frames // 2)),
        "text": layout.text_line(name, spoken, [phones] * zh, "words"),
    } | parts
    homes = {"features": layout.FEATURES, "bert": layout.BERT, "speaker": layout.SPEAKERS}
    files = {part: f"{home}/{name}.pt" for part, home in homes.items()}
    for part, path in (files | {"wav": f"{layout.WAVS}/{name}"}).items():
        if parts[part] is not None:
            put(folder / path, parts[part])
    if parts["tokens"] is not None:
        _append(folder / layout.TOKENS, f"{name}\t{parts['tokens']}\n")
    _append(folder / layout.TEXTS, parts["text"] or "")


def _tokens(count):
    return 1280 * count + 320


SOVITS = {
    "plain": ({}, ""),
    "units32": ({"samples": 21097}, "-s2"),
    "units33": ({"samples": 21098}, ""),
    "units1000": ({"samples": 640617, "phones": 100}, ""),
    "units1001": ({"samples": 640618, "phones": 100}, ""),
    "units1900": ({"samples": 1216617, "phones": 200}, ""),
    "units1901": ({"samples": 1216618, "phones": 200}, "-s2"),
    "tokens1350": ({"samples": _tokens(1350), "phones": 200}, "-s2"),
    "tokens1351": ({"samples": _tokens(1351), "phones": 200}, "too-long"),
    "phones540": ({"samples": _tokens(600), "phones": 540}, ""),
    "phones541": ({"samples": _tokens(600), "phones": 541}, "-s1"),
    "rate2": ({"phones": 2}, "-s1"),
    "rate3": ({"phones": 3}, ""),
    "rate25": ({"phones": 25}, ""),
    "rate26": ({"phones": 26}, "-s1"),
    "unknown": ({"phone": "Q9"}, "unknown-phoneme"),
    "no-text": ({"text": None}, "missing-text"),
    "five-fields": ({"text": "five-fields\tAA1 AA1 AA1 AA1\tNone\ta\tb\n"}, "bad-row"),
    "no-tokens": ({"tokens": None}, "-s1"),
    "no-wav": ({"wav": None}, "-s2"),
    "no-features": ({"features": None}, "-s2"),
    "only-text": ({"wav": None, "tokens": None}, "missing-codes"),
    "null": ({}, "-s1"),
    "007": ({}, ""),
    "mandarin": ({"zh": True, "phone": "a1"}, ""),
    "cantonese": ({"zh": True, "phone": "Yaa1", "bert": None}, ""),
    "no-bert": ({"zh": True, "phone": "a1", "bert": None}, "~missing-features"),
    "old-tokens": ({"tokens": "1 " * 29 + "1"}, "~length-mismatch"),
    "unreached-bert": ({"phones": 2, "bert": np.ones((1024, 9), "f4")}, "-s1"),
    "silent": ({"wav": layout.wav_bytes(np.zeros(32320, "<i2"))}, "~silent-audio"),
    "frame-short": ({"samples": 33000, "features": np.ones((1, 768, 50), "f4")}, ""),
}
SOVITS_DAMAGE = {
    "bert-length": ({"bert": np.ones((1024, 9), "f4")}, "bad-features"),
    "bert-width": ({"bert": np.ones((768, 10), "f4")}, "bad-features"),
    "bert-cut": ({"bert": tensor_bytes(np.ones((1024, 10), "f4"))[:900]}, "bad-features"),
    "empty-tokens": ({"tokens": ""}, "bad-codes"),
    "spaced-tokens": ({"tokens": "1 " * 25}, "bad-codes"),
    "tabbed-tokens": ({"tokens": "1 " * 24 + "1\t1"}, "bad-row"),
    "token1024": ({"tokens": "1 " * 24 + "1024"}, "bad-codes"),
    "features-cut": ({"features": b"PK"}, "bad-features"),
    "features-turned": ({"features": np.ones((1, 50, 768), "f4")}, "bad-features"),
    "features-nan": ({"features": np.full((1, 768, 50), np.nan, "f4")}, "bad-features"),
    "features-long": ({"features": np.ones((1, 768, 51), "f4")}, "length-mismatch"),
    "features-short": ({"features": np.ones((1, 768, 48), "f4")}, "length-mismatch"),
    "not-audio": ({"wav": b"x" * 64000}, "bad-audio"),
}


def vall_e(folder, cases):
    for name, (case, _) in cases.items():
        parts = {"codes": np.full((1, 8, 75), 1023, "i8"), "phones": ["AA1"] * 20} | case
        if parts["codes"] is not None:
            put(folder / f"{name}.qnt.pt", parts["codes"])
        if parts["phones"] is not None:
            put(folder / f"{name}.phn.txt", " ".join(parts["phones"]).encode())
    return folder


VALL_E = {
    "a/phones7": ({"phones": ["AA1"] * 7}, "too-short"),
    "a/phones8": ({"phones": ["AA1"] * 8}, ""),
    "a/phones48": ({"phones": ["AA1"] * 48}, ""),
    "a/phones49": ({"phones": ["AA1"] * 49}, "too-long"),
    "a/no-codes": ({"codes": None}, "missing-codes"),
    "elsewhere/a/0": ({}, ""),
    "alone/0": ({}, "lone-speaker"),
    "bereft/0": ({}, "lone-speaker"),
    "bereft/1": ({"phones": ["AA1"]}, "too-short"),
    # Of eleven files, the seventh is for validation, whatever the filter then drops.
    **{f"b/{n:02}": ({}, "") for n in range(11)},
    "b/00": ({"phones": ["AA1"]}, "too-short"),
    **{f"c/{n:02}": ({"phones": ["AA1"]}, "too-short") for n in range(11)},
    "c/00": ({}, "lone-speaker"),
    "c/06": ({}, ""),
    **{f"d/{n:02}": ({}, "") for n in range(11)},
    "d/06": ({"phones": ["ZH"] * 20}, "unseen-phoneme"),
}
VALL_E_DAMAGE = {
    "a/no-phones": ({"phones": None}, "missing-text"),
    "a/x.1": ({}, "missing-text"),
    "a/empty": ({"phones": []}, "no-phonemes"),
    "a/cut": ({"codes": b"PK"}, "bad-codes"),
    "a/flat": ({"codes": np.ones((8, 75), "i8")}, "bad-codes"),
    "a/narrow": ({"codes": np.ones((1, 8, 75), "i2")}, "bad-codes"),
    "a/code1024": ({"codes": np.full((1, 8, 75), 1024, "i8")}, "bad-codes"),
    "a/negative": ({"codes": np.full((1, 8, 75), -1, "i8")}, "bad-codes"),
    "a/rows4": ({"codes": np.ones((1, 4, 75), "i8")}, "codebook-mismatch"),
}


def soundstorm(folder, cases, suffix=""):
    """`folder` is a split's."""
    tables = {"semantic_token": {}, "phonemes": {}, "non_speech": {}}
    (folder / "acoustic_token").mkdir(parents=True, exist_ok=True)
    acoustic = TensorTable(folder / f"acoustic_token/hificodec{suffix}.pth")
    for name, (case, _) in cases.items():
        frames = case.get("frames", 50)
        parts = {
            "semantic_token": np.full(frames, 49, "i2"),
            "phonemes": "ə" * case.get("symbols", 10),
            "acoustic": np.full((4, frames + 1), 1023, "i8"),
        } | case
        for kind, table in tables.items():
            if parts.get(kind) is not None:
                table[name] = parts[kind]
        if parts["acoustic"] is not None:
            acoustic.add(name, parts["acoustic"])
    acoustic.close()
    for kind, table in tables.items():
        if table:
            put(folder / f"{kind}{suffix}.npy", dict_bytes(table))
    return folder


SOUNDSTORM = {
    "frames1000": ({"frames": 1000, "symbols": 200}, ""),
    "frames1001": ({"frames": 1001, "symbols": 200}, "-S1"),
    "rate5": ({"symbols": 5}, "-S1"),
    "rate6": ({"symbols": 6}, ""),
    "rate22": ({"symbols": 22}, ""),
    "rate23": ({"symbols": 23}, ""),
    "rate25": ({"symbols": 25}, ""),
    "rate26": ({"symbols": 26}, "-S1"),
    "digits": ({"phonemes": "əəəəə1"}, "~dropped-characters -S1"),
    "music": ({"non_speech": "Music"}, ""),
    "no-phonemes": ({"phonemes": None}, "-S1"),
    "no-acoustic": ({"acoustic": None}, "-S2"),
    "no-tokens": ({"semantic_token": None}, "missing-codes"),
    "only-tokens": ({"phonemes": None, "acoustic": None}, "missing-text"),
    "hertz75": ({"acoustic": np.ones((8, 75), "i8")}, "~length-mismatch"),
}
SHARDED = SOUNDSTORM | {
    name: (SOUNDSTORM[name][0], "-S1") for name in ("rate23", "rate25", "music")
}
SOUNDSTORM_DAMAGE = {
    "empty": ({"frames": 0}, "bad-codes"),
    "single": ({"frames": 1}, "too-short"),
    "floats": ({"semantic_token": np.ones(50, "f4")}, "bad-codes"),
    "nested": ({"semantic_token": np.ones((1, 50), "i2")}, "bad-codes"),
    "token50": ({"semantic_token": np.full(50, 50, ">i4")}, "bad-codes"),
    "code1024": ({"acoustic": np.full((4, 50), 1024, "i8")}, "bad-codes"),
    "turned": ({"acoustic": np.ones((50, 4), "i8")}, "codebook-mismatch"),
    "listed": ({"phonemes": ["ə"] * 10}, "bad-text"),
}
