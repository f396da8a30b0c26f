"""CPU time of a run's enzyme analyses, and of rescue's search against trying every enzyme."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import catalog
from catalog.enzyme_answers import ensemble_of
from etcmodel.analysis.answers import answer
from etcmodel.analysis.datasets import growth_datasets
from etcmodel.analysis.enzymes.ranking import TOP, enzyme_table
from etcmodel.analysis.enzymes.rescue_search import EnzymeChange, growth_with, leading_gains
from etcmodel.analysis.rescue import SHIFT, rescue


def timed(label: str, work: Callable[[], Any]) -> Any:
    start = time.process_time()
    result = work()
    print(f"{label}: {time.process_time() - start:.2f} s", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="the folder of a finished run")
    parser.add_argument("--members", type=int, default=128)
    parser.add_argument("--compared", type=int, default=8, help="members for trying every enzyme")
    options = parser.parse_args()
    ensemble = ensemble_of(catalog.open_run(options.run), members=options.members)
    timed(f"default analyses, {len(ensemble)} members", lambda: answer(ensemble))
    half = ensemble.thinned(64)
    timed(f"rescue, 3 steps, {len(half)} members", lambda: rescue(half, steps=3))

    data, few = growth_datasets(ensemble.study)[0], ensemble.thinned(options.compared)
    trial = EnzymeChange(data.name, data.conditions[-1].celsius, "tm", SHIFT)
    every = enzyme_table(ensemble.study).index.to_numpy()
    found = timed(
        f"search, {len(few)} members", lambda: few.map(partial(leading_gains, trial, every))
    )
    growth = np.array(timed("every enzyme", lambda: few.map(partial(growth_with, trial, every))))
    plain = np.maximum(growth[:, 1:] - growth[:, :1], 0)
    gap = np.abs(np.sort(found)[:, -TOP:] - np.sort(plain)[:, -TOP:]).max()
    print(f"largest difference in the best five gains: {gap:.1e} 1/h")


if __name__ == "__main__":
    main()
