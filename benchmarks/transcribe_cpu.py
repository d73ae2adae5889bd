"""Compares Whisper's shortcuts on a CPU with whole windows in float32: time, errors and texts.

The clips are all the speech that has a transcript, and one of music, or else those in `--clips`,
each of at most 30 s and with a .lab beside it. The language is detected.
`--kept` stores the whole windows' results. A later run computes only their first batch, for its
time. `--floats` also measures merged padding without int8.

python benchmarks/transcribe_cpu.py [--asr NAME] [--clips DIR] [--kept FILE] [--floats]
"""

import argparse
import json
import re
import time
from pathlib import Path

import torch
from praatio import textgrid

from measure import SHARED
from transcribe import edits, words
from voxmill.audio.decode import decode
from voxmill.audio.sound import AudioFormat
from voxmill.audio.span import Span
from voxmill.models.networks.whisper import Request, Whisper
from voxmill.models.punctuation import is_bare
from voxmill.models.whisper import RATE, WhisperFiles
from voxmill.steps.whisper import DEFAULT_ASR

BATCH = 4  # About the 30 s that a worker gets at a time.


def labelled(folder):
    """Yield the name, span and transcript of each clip in a folder."""
    for label in sorted(folder.rglob("*.lab")):
        [audio] = set(label.parent.glob(f"{label.stem}.*")) - {label}
        yield label.stem, Span.of(audio), label.read_text(encoding="utf-8")


def shared_clips():
    for folder in sorted((SHARED / "data/speech").iterdir()):
        if folder.name != "mfa":  # The TextGrid has the same speech, cut into clips.
            yield from labelled(folder)
    talk = SHARED / "data/textgrid/two_speakers.flac"
    for tier in textgrid.openTextgrid(str(talk.with_suffix(".TextGrid")), False).tiers:
        for start, end, text in tier.entries:
            yield f"{tier.name}-{start:.0f}", Span.of(talk, start=start, duration=end - start), text
    yield "music", Span.of(SHARED / "data/voices/music/vibe-ace.ogg", start=20.0, duration=6.0), ""


def units(name, text):
    return list("".join(words(text))) if "_ja_" in name else words(text)


@torch.inference_mode()
def timed(run, requests):
    """Return the results by name, and the CPU seconds for each clip."""
    start, batch = time.process_time(), list(requests.values())
    records = [r for n in range(0, len(batch), BATCH) for r in run(batch[n : n + BATCH])]
    results = [{field: r[field].item() for field in r.dtype.names} for r in records]
    return dict(zip(requests, results, strict=True)), (time.process_time() - start) / len(batch)


def report(way, results, seconds, baseline, truths):
    wrong = total = differing = 0
    for name, truth in truths.items():
        ours, theirs = results[name], baseline[name]
        if (ours["text"], ours["language"]) != (theirs["text"], theirs["language"]):
            print(
                f"  {name}",
                *(f"{r['language']}: {r['text']}" for r in (theirs, ours)),
                sep="\n    ",
            )
        if said := units(name, truth):
            found = units(name, ours["text"])
            wrong, total = wrong + edits(said, found), total + len(said)
            differing += edits(units(name, theirs["text"]), found)
    bare = sum(is_bare(result["text"]) for result in results.values())
    stopped = sum(bool(re.search("[.,?!。]", result["text"])) for result in results.values())
    print(f"{way}: {seconds:.2f} CPU s a clip, {wrong} errors in {total}, {differing} differ")
    print(f"  Of {len(results)} texts, {stopped} have punctuation, and {bare} are bare.")


def main(args):
    clips = list(labelled(args.clips) if args.clips else shared_clips())
    files = WhisperFiles.of(args.asr)
    truths = {name: text for name, _, text in clips}
    requests = {n: Request(AudioFormat(RATE).convert(decode(s)).samples, "") for n, s, _ in clips}
    floats = Whisper(files, torch.float32, allows_int8=False)
    if args.kept and args.kept.exists():
        baseline = json.loads(args.kept.read_bytes())
        _, seconds = timed(floats.whole, dict(list(requests.items())[:BATCH]))
    else:
        baseline, seconds = timed(floats.whole, requests)
        if args.kept:
            args.kept.write_text(json.dumps(baseline))
    report("whole windows", baseline, seconds, baseline, truths)
    if args.floats:
        report("merged padding", *timed(floats, requests), baseline, truths)
    del floats
    report("voxmill", *timed(Whisper(files, torch.float32), requests), baseline, truths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--asr", default=DEFAULT_ASR)
    parser.add_argument("--clips", type=Path)
    parser.add_argument("--kept", type=Path)
    parser.add_argument("--floats", action="store_true")
    torch.set_num_threads(1)
    main(parser.parse_args())
