"""Editing a raw DiffSinger dataset, and reading what voxmill makes of it."""

import csv
import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import yaml

import voxmill

EXAMPLE = Path(__file__).parents[2] / "examples" / "song"


@dataclass
class Song:
    raw: Path
    out: Path

    @property
    def table(self):
        return self.raw / "transcriptions.csv"

    def wav(self, name):
        return self.raw / "wavs" / f"{name}.wav"

    def rows(self):
        with self.table.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def save(self, rows):
        with self.table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def edit(self, name, column, old, new):
        rows = self.rows()
        (row,) = (row for row in rows if row["name"] == name)
        assert old is None or old in row[column]
        row[column] = new if old is None else row[column].replace(old, new, 1)
        self.save(rows)

    def write_ds(self, name, document):
        (self.raw / "ds").mkdir(exist_ok=True)
        (self.raw / "ds" / f"{name}.ds").write_text(json.dumps(document), encoding="utf-8")

    def config(self, kind="variance", **settings):
        """A v2.5 config that validates on phrase_1."""
        dataset = {"raw_data_dir": str(self.raw), "speaker": "a", "language": "xx"}
        document = {
            "binarizer_cls": f"preprocessing.x.{kind.capitalize()}Binarizer",
            "datasets": [dataset | {"test_prefixes": settings.pop("prefixes", ["phrase_1"])}],
            "dictionaries": {"xx": str(self.raw / "dictionary.txt")},
            "binary_data_dir": str(self.out),
            "hnsep": "world",
        }
        path = self.raw.parent / "config.yaml"
        path.write_text(yaml.safe_dump(document | settings), encoding="utf-8")
        return path

    def prepare(self, **options):
        sources = () if "config" in options else self.raw
        return voxmill.prepare("diffsinger", sources, out=self.out, **options)


def read_split(folder, split):
    """The items and the metadata, read as the trainer reads them."""
    with h5py.File(folder / f"{split}.data", "r") as file:
        items = [{k: v[()] for k, v in file[str(i)].items()} for i in range(len(file))]
    return items, pickle.loads((folder / f"{split}.meta").read_bytes())


def data_bytes(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.[dm][ae]ta")}


def codes(entries):
    return {entry.id: entry.code for entry in entries}


def curve_errors(ours, theirs, unvoiced):
    """The worst item's mean error, the 99th percentile, and that of frames far from `unvoiced`."""
    errors = [np.abs(a - b) for a, b in zip(ours, theirs, strict=True)]
    core = np.concatenate([np.convolve(uv, np.ones(17), "same") == 0 for uv in unvoiced])
    every = np.concatenate(errors)
    worst = max(error.mean() for error in errors)
    return np.array([worst, np.percentile(every, 99), np.percentile(every[core], 99)])


# What calling WORLD itself must meet. voxmill's own engine is held to the same.
CURVE_LIMITS = {
    "energy": (0.02, 0.2, 0.01),
    "breathiness": (0.15, 0.6, 0.6),
    "voicing": (0.02, 0.05, 0.02),
    "tension": (0.03, 0.15, 0.02),
}
