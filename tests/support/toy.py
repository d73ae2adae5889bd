"""A source, two steps and a target as another package would write them.

A clip is a line of text, and some words make a step misbehave.
"""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

import voxmill


class Lines(voxmill.Source):
    @classmethod
    def recognises(cls, path, options):
        return path.suffix == ".toy"

    def clips(self, ledger):
        for number, line in enumerate(self.path.read_text().splitlines(), 1):
            yield voxmill.Clip(id=f"c{number}", source=f"{self.path}:{number}", texts=(line,))


@dataclass(frozen=True)
class Letters(voxmill.Step):
    name = "letters"
    batch_size = 3

    def labels(self, clip):
        return clip.texts[0]

    def compute(self, inputs):
        word, _, argument = inputs.labels.partition(" ")
        print("noise on standard output")
        if word == "crash":
            os.abort()
        if word == "crash-once" and not Path(argument).exists():
            Path(argument).touch()
            os._exit(9)
        if word == "wait":  # For as long as that file is there.
            Path(f"{argument}.reached").touch()
            while Path(argument).exists():
                time.sleep(0.01)
        if word == "bug":
            raise KeyError("oops")
        if word == "bad":
            raise voxmill.ClipError("bad-word", "Choose another.")
        return {"count": np.asarray(len(word))}

    def compute_batch(self, batch):
        return [self.compute(inputs) | {"batch": len(batch)} for inputs in batch]


@dataclass(frozen=True)
class Scaled(voxmill.Step):
    name = "scaled"

    letters: voxmill.Step
    factor: int

    def compute(self, inputs):
        letters = inputs.results["letters"]
        return {"value": letters["count"] * self.factor, "batch": letters["batch"]}


@dataclass(frozen=True)
class ToyOptions:
    factor: Annotated[int, "What to multiply by."] = 10
    longest: Annotated[int, "The most characters in a clip."] = 500


class Toy(voxmill.Target):
    """Counts letters."""

    options_type = ToyOptions

    def rules(self, clip):
        if len(clip.texts[0]) > self.options.longest:
            yield voxmill.Fault("too-long", "Shorten it.")

    def steps(self, clip):
        return {"scaled": Scaled(Letters(), self.options.factor)}

    def write(self, items, folder):
        found = {clip.id: results["scaled"] for clip, results in items}
        values = {name: int(result["value"]) for name, result in found.items()}
        folder.write("values.json", json.dumps(values).encode())
        return {"batches": [int(result["batch"]) for result in found.values()]}


class Forgetful(Toy):
    def arrange(self, corpus):
        return corpus.take([0])


class Scattered(Toy):
    """A small file for every clip."""

    def write(self, items, folder):
        for clip, results in items:
            content = f"{results['scaled']['value']}\n" * 20
            folder.write(f"{clip.id[-1]}/{clip.id}.count", content.encode())
