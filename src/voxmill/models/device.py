"""The device that this worker process was given."""

import os

VARIABLE = "VOXMILL_WORKER_DEVICE"


def chosen() -> str:
    """`cpu`, `mps`, `cuda:N` or `auto:N`. Only torch can settle `auto`, and it may not be here."""
    return os.environ.get(VARIABLE, "auto:0")
