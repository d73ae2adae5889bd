"""Times DiffSinger preparation with all four curves, each figure beside a baseline.

python benchmarks/diffsinger.py [cpu] [workers] [memory] [start]
python benchmarks/diffsinger.py command --trainer-dir DIR --trainer-python EXE
"""

import argparse
import csv
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in a worker. It must precede NumPy.

import numpy as np
import parselmouth
import soundfile
import soxr
import yaml

from measure import SHARED, VOXMILL, interleaved, run
from voxmill.audio.span import Span
from voxmill.engine.jobs import Job, run_jobs
from voxmill.steps import pyworld
from voxmill.steps.levels import Energy, Separation
from voxmill.steps.pitch import Pitch

SINGING = SHARED / "data" / "singing"
RATE, HOP, SIZE = 44100, 512, 2048


def plain_calls(path):
    """Make only the library calls. The trainer's levels and its STFT for tension come on top."""
    world, step = pyworld.library(), HOP / RATE
    samples, rate = soundfile.read(path)
    samples = soxr.resample(samples, rate, RATE) if rate != RATE else samples
    sound = parselmouth.Sound(np.pad(samples, (1018, 1019 + -len(samples) % HOP)), RATE)
    pitch = sound.to_pitch_ac(step, 65, voicing_threshold=0.6, pitch_ceiling=1100)
    f0 = pitch.selected_array["frequency"][: -(-len(samples) // HOP)].copy()
    times = np.arange(len(f0)) * step
    envelope = world.cheaptrick(samples, f0, times, RATE, fft_size=SIZE)
    share = world.d4c(samples, f0, times, RATE, fft_size=SIZE) ** 2
    world.synthesize(f0, np.maximum(envelope * (1 - share), 1e-16), 0 * share, RATE, 1000 * step)
    world.synthesize(f0, envelope * share, 0 * share + 1, RATE, 1000 * step)


def our_steps(path):
    pitch = Pitch("parselmouth", RATE, HOP, 65, 1100)
    steps = (
        pitch,
        Energy(RATE, HOP, SIZE),
        Separation(pitch, None, "voxmill", RATE, HOP, SIZE, SIZE),
    )
    (results,) = run_jobs([Job(Span.of(path), dict.fromkeys(steps), {})])
    assert all(isinstance(results[step], dict) for step in steps), results


def cpu(work, _arguments):
    """Time the curves' steps alone, and the whole command on the singing 1, 4 and 8 times.

    The page's previews grow to a limit, which four times reaches.
    """
    files = sorted((SINGING / "wavs").iterdir())
    audio = sum(soundfile.info(file).duration for file in files)
    folders = [grow(work / f"{times} times", times) for times in (1, 4, 8)]

    def cost(analyse):
        start = time.process_time()
        for file in files:
            analyse(file)
        return (time.process_time() - start) / audio

    plain, steps, once, four_times, eight_times = interleaved(
        3,
        lambda: cost(plain_calls),
        lambda: cost(our_steps),
        *(lambda raw=raw: prepare(work, raw).cpu_seconds / audio for raw in folders),
    )
    print(f"CPU s per audio s: plain calls {plain:.3f}")
    for what, ours in {
        "the curves' steps": steps,
        "the command, each further second": (four_times - once) / 3,
        "the same, once the page is full": (eight_times - four_times) / 4,
        f"the command, {audio:.0f} s with start-up": once,
    }.items():
        print(f"  {what} {ours:.3f}: {plain / ours:.1f}x")


def grow(folder, times):
    """Write the singing several times, at different gains so that no clips share a cache entry."""
    (folder / "wavs").mkdir(parents=True)
    shutil.copy(SINGING / "dictionary.txt", folder)
    with (SINGING / "transcriptions.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    with (folder / "transcriptions.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(header)
        for name, *labels in rows:
            samples, rate = soundfile.read(SINGING / "wavs" / f"{name}.wav")
            for i in range(times):
                soundfile.write(folder / "wavs" / f"{name}_{i}.wav", samples * 0.997**i, rate)
                table.writerow([f"{name}_{i}", *labels])
    return folder


def prepare(work, *options, cores=None):
    fresh = Path(tempfile.mkdtemp(dir=work))
    places = ["--out", fresh / "out", "--cache", fresh / "cache", "--curves", "all"]
    return run([*VOXMILL, "prepare", "diffsinger", *options, *places], cores=cores)


def workers(work, _arguments):
    raw = grow(work / "ten minutes", 8)
    one, confined, two = interleaved(
        3,
        lambda: prepare(work, raw, "--workers", 1).seconds,
        lambda: prepare(work, raw, "--workers", 1, cores=1).seconds,
        lambda: prepare(work, raw, "--workers", 2).seconds,
    )
    print(f"10 minutes of audio: 2 workers {two:.1f} s, 1 worker {one:.1f} s: {one / two:.2f}x")
    print(f"  1 worker confined to one core {confined:.1f} s: {confined / two:.2f}x")


def memory(work, _arguments):
    for times in (2, 20):
        raw = grow(work / f"x{times}", times)
        for kind in ("variance", "acoustic"):
            used = prepare(work, raw, "--kind", kind, "--workers", 2)
            print(
                f"{9 * times} clips, {kind}: largest worker {used.worker_mb:.0f} MB, "
                f"main process {used.main_mb:.0f} MB"
            )


def start(_work, _arguments):
    bare, ours = interleaved(
        9,
        lambda: run([sys.executable, "-c", ""]).seconds,
        lambda: run([*VOXMILL, "--help"]).seconds,
    )
    print(f"voxmill --help {ours:.2f} s, bare Python {bare:.2f} s")


def command(work, arguments):
    if not (arguments.trainer_dir and arguments.trainer_python):
        return print("The whole command: skipped, for want of --trainer-dir and --trainer-python.")
    reference = SHARED / "reference" / "diffsinger" / "variance_v25" / "config.yaml"
    settings = yaml.safe_load(reference.read_text("utf-8").replace("data/singing", str(SINGING)))
    config = work / "config.yaml"
    config.write_text(yaml.safe_dump(settings | {"binary_data_dir": str(work / "out")}), "utf-8")
    original = [arguments.trainer_python, "scripts/binarize.py", "--config", config]
    ours = [*VOXMILL, "compat", "diffsinger-binarize", "--config", config, "--cache"]
    theirs, cold, warm = interleaved(
        3,
        lambda: run(original, cwd=arguments.trainer_dir).seconds,
        lambda: run([*ours, tempfile.mkdtemp(dir=work)]).seconds,
        lambda: run([*ours, work / "kept"]).seconds,
    )
    print(f"The whole command: trainer {theirs:.1f} s, voxmill {cold:.1f} s: {theirs / cold:.1f}x")
    return print(f"  unchanged rerun {warm:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cpu, workers, memory, start, command)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--trainer-dir")
    parser.add_argument("--trainer-python")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in given.parts:
            parts[chosen](Path(scratch), given)
