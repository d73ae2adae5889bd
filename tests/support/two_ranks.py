"""One of two ranks: an unbroken run and a stopped one, or the rest of the stopped one.

python two_ranks.py FOLDER RANK first|second
"""

import datetime
import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed as ranks

from packs import describe
from voxmill.loader import BatchSampler, Dataset, Loader, as_lists

EPOCHS, STOP = 3, (1, 2)


def train(folder, state=None, stop=None):
    batches = BatchSampler(Dataset(folder), batch_frames=200, seed=5)
    loader = Loader(batches, as_lists, num_workers=1, persistent_workers=True, prefetch_factor=4)
    if state:
        loader.load_state_dict(state)
    seen = []
    for epoch in range(loader.epoch, EPOCHS):
        for batch in loader:
            ranks.all_reduce(torch.ones(1))  # It would time out if a rank had fewer batches.
            seen.append([epoch, *describe(batch)])
            if (loader.epoch, loader.step) == stop:
                return seen, loader.state_dict()
    return seen, None


if __name__ == "__main__":
    folder, rank, life = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    if sys.platform == "linux":
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    meeting = (folder / f"{life}.store").as_uri()
    ranks.init_process_group("gloo", meeting, datetime.timedelta(seconds=120), 2, rank)
    if life == "first":
        (whole, _), (before, state) = train(folder), train(folder, stop=STOP)
        results = {"whole": whole, "before": before}
        if rank == 0:
            torch.save(state, folder / "state.pt")
    else:
        results = {"after": train(folder, torch.load(folder / "state.pt", weights_only=True))[0]}
    (folder / f"{life}{rank}.json").write_text(json.dumps(results))
    ranks.destroy_process_group()
