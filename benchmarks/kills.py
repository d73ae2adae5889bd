"""Kill the real command N times at random, and check that nothing is lost.

    python benchmarks/kills.py [N] [--seed S]

A chain starts from a cold, partial or warm cache, and from no output or another run's. It is killed
a few times over, with the folder checked after each, and then run to its end, when the data must be
that of an unbroken run. A kill that comes after the run has ended is not counted.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from ordeals import REPORT, Ordeal, data

PHASES = "starting", "measuring", "writing", "publishing", "ending"
MAIN_KILLS = 4  # In a chain.


def chain(ordeal, cache, chance):
    """Each kill's victim and phase; None for one that came too late."""
    ordeal.reset(cache, over_old=chance.random() < 0.7, chance=chance)
    work = max(ordeal.cold_seconds - ordeal.warm_seconds, 0)
    if cache != "warm" and chance.random() < 0.5:
        yield "worker", ordeal.kill_worker(chance.uniform(0, work))
        ordeal.reset(cache, over_old=chance.random() < 0.7, chance=chance)
    for _ in range(MAIN_KILLS):
        aim = chance.random()
        if aim < 0.25:
            changes = len(ordeal.new.keys() | data(ordeal.out).keys()) + 5
            phase = ordeal.kill_at_change(chance.randrange(changes), ordeal.out)
        elif aim < 0.35 and cache == "cold" and not ordeal.shards():
            phase = ordeal.kill_at_change(chance.randrange(4), ordeal.cache)
        else:
            is_warm = cache == "warm" or len(ordeal.shards()) >= ordeal.warm_shards
            phase = ordeal.kill_main(chance.uniform(0, ordeal.warm_seconds + work * (not is_warm)))
        yield "main", phase
        if (ordeal.out / REPORT).exists() and data(ordeal.out) == ordeal.new:
            break
    ordeal.require_recovery()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kills", nargs="?", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, start = random.Random(options.seed), time.monotonic()
    landed, caches, late = Counter(), Counter(), 0
    with tempfile.TemporaryDirectory() as home:
        ordeals = {
            "DiffSinger": Ordeal.of_songs(Path(home, "songs")),
            "small files": Ordeal.of_small_files(Path(home, "small")),
        }
        turns = zip(itertools.cycle(ordeals), itertools.cycle(["cold", "partial", "warm"]))
        while landed.total() < options.kills:
            name, cache = next(turns)
            for victim, phase in chain(ordeals[name], cache, chance):
                late += not phase
                if phase:
                    landed[name, victim, phase] += 1
                    caches[cache] += 1
    print(f"| Target | Killed | {' | '.join(PHASES)} |\n|{' --- |' * (2 + len(PHASES))}")
    for row in itertools.product(ordeals, ["main", "worker"]):
        print(f"| {' | '.join([*row, *(str(landed[*row, phase]) for phase in PHASES)])} |")
    print(f"\nBy the cache that the chain began with: {dict(caches)}")
    seconds = time.monotonic() - start
    print(f"{landed.total()} kills landed and {late} came too late, in {seconds:.0f} s.")
    print("No file was half-written, and every rerun gave the data of an unbroken run.")


if __name__ == "__main__":
    main()
