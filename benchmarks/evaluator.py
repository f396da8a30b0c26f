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

import numpy as np
import pandas as pd
import psutil

import catalog
from etcmodel import Evaluator
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.outcomes import Wants
from etcmodel.parameters.space import ParameterSpace
from etcmodel.parameters.traits import Traits
from solvers.kernel import Kernel

SHARED = Path(__file__).resolve().parents[2] / "shared"
REPEATS = 4
PARTS = (
    ("kernel", Kernel, "solve"),
    ("burdens", ParameterSpace, "linearised"),
    ("burdens", Traits, "demands"),
    ("costs", Culture, "_terms"),
)
NAMES = list(dict.fromkeys(part for part, _, _ in PARTS))


def side_by_side(
    plain: Callable[..., Any], evaluator: Evaluator, particles: pd.DataFrame
) -> tuple[float, float]:
    """The CPU seconds of each for a particle. They take turns, so both meet the same machine."""
    slow, fast = 0.0, 0.0
    for k in range(len(particles)):
        slow += plain(particles.iloc[[k]])[1]
        start = time.process_time()
        for _ in range(REPEATS):
            evaluator.evaluate(particles)
        fast += (time.process_time() - start) / REPEATS / len(particles)
    return slow / len(particles), fast / len(particles)


def profile(evaluator: Evaluator, particles: pd.DataFrame) -> str:
    """The pivots for a particle, and each part's share of the time."""
    spent, engines = Counter[str](), [culture.engine for culture in evaluator.simulator.cultures]

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            start = time.process_time()
            result = function(*args)
            spent[part] += time.process_time() - start
            return result

        return call

    before = sum(engine.pivots for engine in engines)
    with ExitStack() as patches:
        for part, owner, name in PARTS:
            patches.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        timed("all", evaluator.evaluate)(particles)
    pivots = (sum(engine.pivots for engine in engines) - before) / len(particles)
    return f"{pivots:7.0f}" + "".join(f"{spent[part] / spent['all']:9.0%}" for part in NAMES)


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
    parser.add_argument("--sets", nargs="*", help="only these: reference, prior or a run's name")
    parser.add_argument("--seed", type=int, help="fresh draws by default")
    args = parser.parse_args()
    study, rng = catalog.load_study("yeast"), np.random.default_rng(args.seed)
    sets = {
        "reference": pd.read_parquet(args.particles),
        "prior": study.frame(study.prior.draw(rng, args.draws)),
    }
    for folder in args.runs:
        run = catalog.open_run(folder)
        sets[folder.name] = study.frame(run.take(rng.choice(run.evaluated.index, args.draws)))

    plain, evaluator = runpy.run_path(str(args.plain))["predict"], Evaluator(study)
    evaluator.run(study.prior.mean[None])
    print("particles      count   plain (s)   etcflow (ms)   ratio  pivots", end="")
    print("".join(f"{part:>9}" for part in NAMES))
    for name in sets if args.sets is None else args.sets:
        particles = sets[name]
        slow, fast = side_by_side(plain, evaluator, particles)
        times = f"{slow:11.2f} {fast * 1e3:14.2f} {slow / fast:7.0f}"
        print(f"{name:14} {len(particles):5} {times} {profile(evaluator, particles)}", flush=True)

    draws = study.prior.draw(rng, 512)
    one = particles_per_second(evaluator, draws)
    with Evaluator(study, processes=2) as pool:
        two = particles_per_second(pool, draws)
        pool.run(draws[:256], Wants.SCORES | Wants.DERIVATIVES | Wants.PROTEIN)
        largest = max(child.memory_info().rss for child in psutil.Process().children())
    print(f"1 process: {one:.0f} particles/s; 2 processes: {two:.0f} ({two / one:.2f} times)")
    print(f"a worker holds {largest / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
