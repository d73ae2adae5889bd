"""A target with a model that needs no torch, and that keeps a log of what happens to it."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxmill import AudioFormat, Target
from voxmill.models.device import chosen
from voxmill.steps.model import ModelStep, Samples


def note(folder, name):
    (Path(folder) / f"{name}-{os.getpid()}-{time.monotonic_ns()}").touch()


@dataclass(frozen=True)
class NotedSamples(Samples):
    log: str

    def compute(self, inputs):
        note(self.log, "decoded")
        return super().compute(inputs)


@dataclass(frozen=True)
class Count(ModelStep):
    name = "count"

    audio: NotedSamples
    mood: str

    def load(self):
        note(self.audio.log, f"loaded-{chosen().replace(':', '')}")
        if self.mood == "broken":
            raise ValueError("bad weights")
        if self.mood == "fatal":
            os._exit(7)

    def compute_batch(self, batch):
        _ = self.model
        log, deadline = Path(self.audio.log), time.monotonic() + 30
        # It holds on to its first batch until more clips than that have been decoded.
        while self.mood == "patient" and len(list(log.glob("decoded*"))) <= len(batch):
            if time.monotonic() > deadline:
                raise TimeoutError("nothing was decoded meanwhile")
            time.sleep(0.01)
        sizes = [len(each.results["audio"]["samples"]) for each in batch]
        if self.mood == "picky" and 1600 in sizes:
            os._exit(7)
        return [{"samples": np.asarray(size), "batch": np.asarray(sum(sizes))} for size in sizes]


@dataclass(frozen=True)
class Options:
    log: str = ""
    mood: str = ""


class Counting(Target):
    options_type = Options

    def models(self):
        self._step = Count(NotedSamples(AudioFormat(), self.options.log), self.options.mood)
        return [self._step]

    def steps(self, clip):
        return {"count": self._step}

    def write(self, items, folder):
        rows = {clip.id: [int(v) for v in results["count"].values()] for clip, results in items}
        folder.write("counts.json", json.dumps(rows).encode())
