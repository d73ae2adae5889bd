"""A copy of the fake trainer, and weights for it."""

import shutil
from pathlib import Path

FAKE = Path(__file__).with_name("fake_trainer")


def checkout(folder):
    return shutil.copytree(FAKE, folder / "the trainer", ignore=shutil.ignore_patterns("__py*"))


def weights(path, value, key=None):
    import torch

    path.parent.mkdir(parents=True, exist_ok=True)
    state = {"weight": torch.tensor([[value]])}
    torch.save({key: state} if key else state, path)
    return path
