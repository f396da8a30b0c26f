"""The evaluator beside the plain way, on the same yeast particles and all 22 conditions."""

import argparse
import runpy
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import highspy
import numpy as np
import pandas as pd
import psutil

import catalog
from etcmodel import Evaluator
from solvers.highs import Highs
from solvers.optimality import Optimality

SHARED = Path(__file__).resolve().parents[2] / "shared"
REPEATS = 5
PARTS = (
    ("simplex", highspy.Highs, ["run"]),
    ("passing", Highs, ["load", "set_costs", "set_row_bounds", "solve", "direction"]),
    ("checks", Optimality, ["fault"]),
)


def cpu_seconds(evaluator: Evaluator, particles: pd.DataFrame) -> float:
    start = time.process_time()
    for _ in range(REPEATS):
        evaluator.evaluate(particles)
    return (time.process_time() - start) / REPEATS / len(particles)


def profile(evaluator: Evaluator, particles: pd.DataFrame) -> str:
    """Solves and pivots for a particle, and each part's share of the time."""
    spent, pivots = Counter[str](), []

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            start = time.perf_counter()
            result = function(*args)
            spent[part] += time.perf_counter() - start
            if part == "simplex":
                pivots.append(max(0, args[0].getInfoValue("simplex_iteration_count")[1]))
            return result

        return call

    with ExitStack() as patches:
        for part, owner, names in PARTS:
            for name in names:
                patches.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        timed("all", evaluator.evaluate)(particles)
    spent["passing"] -= spent["simplex"]
    shares = "".join(f"{spent[part] / spent['all']:9.0%}" for part, _, _ in PARTS)
    return f"{len(pivots) / len(particles):7.1f} {sum(pivots) / len(particles):7.0f}{shares}"


def particles_per_second(evaluator: Evaluator, particles: np.ndarray) -> float:
    """In generations of 64, as a search asks for them."""
    evaluator.run(particles[:8])
    start = time.perf_counter()
    for first in range(0, len(particles), 64):
        evaluator.run(particles[first : first + 64])
    return len(particles) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=Path, default=SHARED / "tools/plain_lp.py")
    parser.add_argument("--particles", type=Path, default=SHARED / "reference/particles.parquet")
    parser.add_argument("runs", type=Path, nargs="*", help="yeast runs whose children to time")
    parser.add_argument("--draws", type=int, default=10, help="of the prior, and of each run")
    parser.add_argument("--seed", type=int, help="fresh draws by default")
    args = parser.parse_args()
    study, rng = catalog.load_study("yeast"), np.random.default_rng(args.seed)
    sets = {
        "reference": pd.read_parquet(args.particles),
        "prior draws": study.frame(study.prior.draw(rng, args.draws)),
    }
    for folder in args.runs:
        run = catalog.open_run(folder)
        sets[folder.name] = study.frame(run.take(rng.choice(run.evaluated.index, args.draws)))

    plain, evaluator = runpy.run_path(str(args.plain))["predict"], Evaluator(study)
    evaluator.run(study.prior.mean[None])
    print("particles      count   plain (s)   etcflow (ms)   ratio  solves  pivots", end="")
    print("".join(f"{part:>9}" for part, _, _ in PARTS))
    for name, particles in sets.items():
        slow, fast = plain(particles)[1], cpu_seconds(evaluator, particles)
        times = f"{slow:11.2f} {fast * 1e3:14.1f} {slow / fast:7.0f}"
        print(f"{name:14} {len(particles):5} {times} {profile(evaluator, particles)}")

    draws = study.prior.draw(rng, 512)
    one = particles_per_second(evaluator, draws)
    with Evaluator(study, processes=2) as pool:
        two = particles_per_second(pool, draws)
        largest = max(child.memory_info().rss for child in psutil.Process().children())
    print(f"1 process: {one:.0f} particles/s; 2 processes: {two:.0f} ({two / one:.2f} times)")
    print(f"a worker holds {largest / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
