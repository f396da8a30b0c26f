"""Peak memory and CPU time of the PCA at the paper's size, on particles made as they are read."""

import argparse
import resource
import time

import numpy as np

from etcmodel.analysis.pca import ordinate
from etcmodel.evaluation.executors import one_thread

CHUNK = 1600  # particles, about the 32 MB that a stored run gives at a time


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--particles", type=int, default=64_000, help="in each run")
    parser.add_argument("--parameters", type=int, default=2292)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(CHUNK, options.parameters))
    ends = rng.normal(size=(options.runs, options.parameters))

    def chunks():
        """Each run drifts from the prior to a point of its own, and narrows."""
        for end in ends:
            for progress in np.linspace(0, 1, options.particles // CHUNK):
                yield noise * (1 - progress) + (320 + end * progress)

    start = time.process_time()
    with one_thread():
        found = ordinate(chunks)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{len(found.coordinates):,} × {options.parameters:,}: {time.process_time() - start:.0f} s "
        f"of CPU, {gigabytes:.2f} GB at the peak, explained {found.explained.round(3)}"
    )


if __name__ == "__main__":
    main()
