"""Times GPT-SoVITS's HuBERT and token steps, each figure beside a baseline from the same run.

python benchmarks/tokens.py [floor] [loop] [memory] [--device cuda --precision float16]
python benchmarks/tokens.py scripts --trainer-dir DIR --trainer-python EXE
"""

import argparse
import math
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import soundfile
import torch

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from measure import SHARED, VOXMILL, interleaved, run
from standins import Weights
from voxmill.audio.span import Span
from voxmill.engine.jobs import Job, run_jobs
from voxmill.formats.gpt_sovits import read_quantizer
from voxmill.models import device
from voxmill.models.codebook import Codebook
from voxmill.steps.hubert import RATE, Features, Tokens
from voxmill.targets.gpt_sovits.steps.levelling import LevelledSamples

REFERENCE = SHARED / "reference" / "gpt-sovits"
GFLOP_PER_SECOND = 14


def reference_lines():
    for line in (REFERENCE / "clips.list").read_text(encoding="utf-8").splitlines():
        path, rest = line.split("|", 1)
        yield (SHARED / "data" if "/" in path else REFERENCE) / path, rest


def floor(work, weights, args):
    """Compare the steps with bare matrix products, on one core, once loaded and decoded."""
    os.environ[device.VARIABLE] = "cpu"
    torch.set_num_threads(1)
    audio, (weight, bias, centres, _) = LevelledSamples(), read_quantizer(weights.s2g)
    features = Features.of(audio, str(weights.hubert), None, "float32")
    steps = dict.fromkeys([features, Tokens(features, Codebook.of(centres, (weight, bias)))])
    heard = run_jobs([Job(Span.of(path), {audio: None}, {}) for path, _ in reference_lines()])
    seconds = sum(len(known[audio]["samples"]) for known in heard) / RATE
    a, b, product = (torch.randn(2048, 2048) for _ in range(3))

    def multiply():
        start = time.process_time()
        for _ in range(10):
            torch.mm(a, b, out=product)
        return 10 * 2 * 2048**3 / 1e9 / (time.process_time() - start)

    def in_turns():
        """Time a few clips at a time, since a shared core's speed drifts within seconds."""
        rates, spent = [multiply()], 0
        for first in range(0, len(heard), 4):
            start = time.process_time()
            results = run_jobs([Job(None, steps, known) for known in heard[first : first + 4]])
            spent += time.process_time() - start
            assert all(isinstance(result[step], dict) for result in results for step in steps)
            rates.append(multiply())
        return statistics.mean(rates), spent / seconds

    in_turns()
    rounds = sorted((in_turns() for _ in range(args.rounds)), key=math.prod)
    rate, cost = rounds[len(rounds) // 2]
    least = GFLOP_PER_SECOND / rate
    print(
        f"CPU s per audio s: floor {least:.3f} at {rate:.0f} GFLOP/s, HuBERT and tokens "
        f"{cost:.3f}: {cost / least - 1:+.0%}"
    )


def prepare(work, weights, args, source):
    for name in ("cache", "out"):
        shutil.rmtree(work / name, ignore_errors=True)
    places = ["--out", work / "out", "--cache", work / "cache", "--language", "en"]
    models = ["--hubert", weights.hubert, "--s2g", weights.s2g]
    devices = ["--device", args.device, "--precision", args.precision]
    return run([*VOXMILL, "prepare", "gpt-sovits", source, *places, *models, *devices])


def copies(folder, count):
    """Copy LJ Speech's clips, each a sample shorter than the last so that none is a cache hit."""
    folder.mkdir()
    for path, rest in reference_lines():
        if path.suffix == ".wav":
            samples, rate = soundfile.read(path, dtype="int16")
            for number in range(count):
                soundfile.write(folder / f"{path.stem}-{number}.wav", samples[number:], rate)
                (folder / f"{path.stem}-{number}.txt").write_text(rest.rpartition("|")[2])
    return folder


def loop(work, weights, args):
    """Time whole commands. A GPU gets enough audio for its start-up to matter little."""
    source = copies(work / "clips", 2 if args.device == "cpu" else 400)
    script = Path(__file__).with_name("plain_tokens.py")
    command = [sys.executable, script, source, weights.hubert, weights.s2g, args.device, work / "p"]
    plain, ours = interleaved(
        args.rounds,
        lambda: run(command).seconds,
        lambda: prepare(work, weights, args, source).seconds,
    )
    print(
        f"On {args.device}: a plain loop {plain:.1f} s, voxmill {ours:.1f} s: {plain / ours:.1f}x"
    )


def scripts(work, weights, args):
    """Time the trainer's two scripts and voxmill, whose time also includes the phones."""
    listing = work / "clips.list"
    listing.write_text("\n".join(f"{path}|{rest}" for path, rest in reference_lines()), "utf-8")
    os.environ.update(
        inp_text=str(listing),
        opt_dir=str(work / "theirs"),
        cnhubert_base_dir=str(weights.hubert),
        pretrained_s2G=str(weights.s2g),
        s2config_path="GPT_SoVITS/configs/s2.json",
        i_part="0",
        all_parts="1",
        PYTHONPATH=os.pathsep.join([".", "GPT_SoVITS", os.environ.get("PYTHONPATH", ".")]),
    )
    (weights.hubert / "preprocessor_config.json").write_text("{}")  # Loaded, and never used.

    def theirs():
        shutil.rmtree(work / "theirs", ignore_errors=True)
        names = "2-get-hubert-wav32k.py", "3-get-semantic.py"
        commands = ([args.trainer_python, f"GPT_SoVITS/prepare_datasets/{name}"] for name in names)
        used = [run(command, cwd=args.trainer_dir) for command in commands]
        assert len((work / "theirs/6-name2semantic-0.tsv").read_text().splitlines()) == 12
        return sum(each.cpu_seconds for each in used)

    theirs()  # Its first run compiles librosa's functions.
    old, new = interleaved(
        args.rounds, theirs, lambda: prepare(work, weights, args, listing).cpu_seconds
    )
    print(f"CPU s: the trainer's two scripts {old:.1f}, voxmill {new:.1f}: {old / new:.2f}x")


def memory(work, weights, args):
    for count in (3, 15):
        used = prepare(work, weights, args, copies(work / f"clips{count}", count))
        print(
            f"{8 * count} clips: main {used.main_mb:.0f} MB, model worker {used.worker_mb:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["floor", "loop", "memory"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--trainer-dir", type=Path)
    parser.add_argument("--trainer-python", default=sys.executable)
    args = parser.parse_args()
    for name in args.parts:
        with tempfile.TemporaryDirectory() as scratch:
            part = {"floor": floor, "loop": loop, "scripts": scripts, "memory": memory}[name]
            part(Path(scratch), Weights(Path(scratch)), args)
