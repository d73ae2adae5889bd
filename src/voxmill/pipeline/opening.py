"""The cache and the executor that the options ask for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from voxmill.cache.store import Cache, default_folder
from voxmill.corpus.ledger import Ledger
from voxmill.options import DeviceOptions, RunOptions
from voxmill.pipeline.cluster.connection import connected
from voxmill.pipeline.cluster.nodes import live_nodes
from voxmill.pipeline.devices import LocalWorkers
from voxmill.pipeline.jobs import Executor
from voxmill.pipeline.pool import available_cores
from voxmill.pipeline.runner import Runner


@contextmanager
def open_runner(
    options: RunOptions, ledger: Ledger, devices: DeviceOptions | None = None
) -> Iterator[Runner]:
    with open_cache(options, ledger) as cache, open_executor(options, devices) as executor:
        yield Runner(cache, executor)


def open_cache(options: RunOptions, ledger: Ledger) -> Cache:
    def on_damage(shard: Path, cause: str) -> None:
        message = f"Part of the cache was unreadable ({cause}), and is computed again if needed."
        ledger.warn("cache-damaged", message, shard)

    return Cache(options.cache or default_folder(), on_damage)


def open_executor(
    options: RunOptions, devices: DeviceOptions | None, shared: Sequence[Path] = ()
) -> AbstractContextManager[Executor]:
    """`shared` are the sources and then the output folder, which a cluster's nodes must see too."""
    devices = devices or DeviceOptions()
    if options.ray is None:
        return LocalWorkers(options.workers or available_cores(), devices)
    return _open_cluster(options.ray, options, devices, shared)


@contextmanager
def _open_cluster(
    address: str, options: RunOptions, devices: DeviceOptions, shared: Sequence[Path]
) -> Iterator[Executor]:
    with connected(address):
        from voxmill.pipeline.cluster.executor import ClusterWorkers
        from voxmill.pipeline.cluster.sharing import require_shared

        nodes = live_nodes()
        with ClusterWorkers(nodes, options.workers, devices) as workers:
            # Without an output, the last is a source, which may well be a file or read-only.
            out = [
                p for p in shared[-1:] if not p.exists() or (p.is_dir() and os.access(p, os.W_OK))
            ]
            require_shared(nodes, [options.cache or default_folder(), *out], [*shared, Path.cwd()])
            yield workers
