"""A target whose steps can stall on one node, so that a test can act while they are under way."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from toy import Letters, Toy
from toy_models import note
from voxmill.steps.model import ModelStep


def stall(name):
    """Stop for good on the node that the file `stall` names: a relative path, as steps may have."""
    if not Path("stall").exists():
        return
    if Path("stall").read_text() in ("all", os.environ.get("NODE")):
        Path(name).touch()
        time.sleep(600)
    while not Path(name).exists():  # Or this node might do all the work.
        time.sleep(0.05)


@dataclass(frozen=True)
class SlowLetters(Letters):
    def compute(self, inputs):
        if inputs.labels == "late":
            stall("task-stalled")
        return super().compute(inputs)


@dataclass(frozen=True)
class Doubled(ModelStep):
    name = "doubled"
    batch_size = 3

    letters: Letters

    def labels(self, clip):
        return clip.texts[0]

    def load(self):
        if Path("broken").exists():
            raise ValueError("bad weights")
        note(".", "loaded")

    def compute_batch(self, batch):
        _ = self.model
        stall("actor-stalled")
        if any(each.labels == "poison" for each in batch):
            os._exit(7)
        counts = [each.results["letters"]["count"] for each in batch]
        return [{"value": 2 * count, "batch": np.asarray(len(batch))} for count in counts]


class Stalling(Toy):
    def models(self):
        return [Doubled(SlowLetters())]

    def steps(self, clip):
        return {"scaled": Doubled(SlowLetters())}
