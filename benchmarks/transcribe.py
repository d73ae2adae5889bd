"""Measures Whisper on LJ Speech's eight clips: word errors, and speed beside a plain loop.

python benchmarks/transcribe.py [errors] [speed] [--asr NAME...]
    [--device cuda --precision float16]
"""

import argparse
import os
import re
import time

import torch
import transformers

from measure import SHARED, interleaved
from voxmill.audio.span import Span
from voxmill.engine.jobs import Job, run_jobs
from voxmill.models import device
from voxmill.steps.whisper import Transcribe


def rows():
    """Map each clip to its text as printed, with numbers in digits, as Whisper writes them."""
    lines = (SHARED / "data/ljspeech/metadata.csv").read_text(encoding="utf-8").splitlines()
    return {
        SHARED / f"data/speech/lj/{line.split('|')[0]}.wav": line.split("|")[1] for line in lines
    }


def words(text):
    """Split a text into lower-case words, keeping apostrophes. "42" is not "forty-two"."""
    return re.findall(r"[\w']+", text.lower())


def edits(reference, found):
    costs = list(range(len(found) + 1))
    for row, word in enumerate(reference, 1):
        above, costs = costs, [row]
        for column, other in enumerate(found):
            costs.append(min(above[column] + (word != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]


def transcribe(step, heard):
    results = run_jobs([Job(None, {step: "en"}, known) for known in heard])
    return [str(result[step]["text"]) for result in results]


def errors(name, step, heard, args):
    pairs = list(zip(rows().values(), transcribe(step, heard), strict=True))
    wrong = sum(edits(words(reference), words(text)) for reference, text in pairs)
    total = sum(len(words(reference)) for reference, _ in pairs)
    print(f"{name}: {wrong} errors in {total} words, {wrong / total:.1%}", flush=True)


def speed(name, step, heard, args):
    """Time both with the models loaded and the audio decoded; on a CPU, in one core's time."""
    clips = [known[step.audio]["samples"] for known in heard]
    dtype, is_cpu = getattr(torch, args.precision), args.device == "cpu"
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    model, processor = (
        model.to(args.device, dtype),
        transformers.AutoProcessor.from_pretrained(name),
    )
    language = {"language": "en"} if model.generation_config.is_multilingual else {}

    def plain():
        texts = []
        for samples in clips:
            mel = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
            tokens = model.generate(mel.to(args.device, dtype), **language)
            texts.append(processor.decode(tokens[0], skip_special_tokens=True).strip())
        return texts

    def timed(work):
        clock = time.process_time if is_cpu else time.perf_counter
        start = clock()
        work()
        return clock() - start

    same = sum(a == b for a, b in zip(plain(), transcribe(step, heard), strict=True))
    theirs, ours = interleaved(
        args.rounds, lambda: timed(plain), lambda: timed(lambda: transcribe(step, heard))
    )
    seconds = sum(map(len, clips)) / 16000
    print(
        f"{name} on {args.device}: a plain loop {seconds / theirs:.1f}x real time, voxmill "
        f"{seconds / ours:.1f}x: {theirs / ours:.2f}x. {same} of {len(clips)} texts are the same."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["errors", "speed"])
    parser.add_argument("--asr", nargs="+", default=["openai/whisper-tiny"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    os.environ[device.VARIABLE] = "cuda:0" if args.device == "cuda" else args.device
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for name in args.asr:
        step = Transcribe.of(name, args.precision)
        heard = run_jobs([Job(Span.of(path), {step.audio: None}, {}) for path in rows()])
        for part in args.parts:
            {"errors": errors, "speed": speed}[part](name, step, heard, args)
