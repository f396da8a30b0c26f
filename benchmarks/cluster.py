"""One process, the local pool and a Dask cluster on this machine, taking turns on one search.

python -m benchmarks.cluster --study yeast --generations 10
"""

import argparse
import statistics
import time
from contextlib import ExitStack

import catalog
from benchmarks.faults import dask_cluster
from etcmodel import Evaluator
from etcmodel.inference.choice import make_method
from etcmodel.inference.search import Search


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    study = catalog.load_study(options.study)
    with ExitStack() as stack:
        cluster = stack.enter_context(dask_cluster(options.processes))
        places = {
            "one process": {},
            "pool": {"processes": options.processes},
            "Dask": {"cluster": cluster.scheduler_address},
        }
        searches, seconds, identical = {}, {name: [] for name in places}, True
        for name, place in places.items():
            evaluator = stack.enter_context(Evaluator(study, **place))
            searches[name] = Search(evaluator, make_method("crowding-de", evaluator, seed=0))
            searches[name].advance()  # which starts the workers
        for _ in range(options.generations):
            bits = set()
            for name, search in searches.items():
                started = time.perf_counter()
                generation = search.advance()
                seconds[name].append(time.perf_counter() - started)
                bits.add(generation.particles.tobytes() + generation.outcomes.predicted.tobytes())
            identical &= len(bits) == 1
    for name, times in seconds.items():
        speed = statistics.median(p / t for p, t in zip(seconds["pool"], times, strict=True))
        median = statistics.median(times)
        print(f"{name:12}{median:7.3f} s a generation, {speed:4.0%} of the pool's speed")
    print(f"the same bits: {identical}")


if __name__ == "__main__":
    main()
