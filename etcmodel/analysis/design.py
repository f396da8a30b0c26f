"""The smallest set of changes found that reaches a goal, tested on the other members."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.claims import FEWEST_FOR_SPREAD, MeasuredGrowth
from etcmodel.analysis.datasets import chosen_dataset, chosen_medium, require_celsius
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.envelope import HELD_SHARE
from etcmodel.analysis.enzymes.candidates import candidates
from etcmodel.analysis.enzymes.design_search import LEEWAY, Goals, smallest_set
from etcmodel.analysis.enzymes.rescue_search import FOLD, LEAST_GAIN, EnzymeChange
from etcmodel.analysis.intervals import interval, prefixed
from etcmodel.analysis.rescue import SHIFT, trial_of
from etcmodel.evaluation.simulator import Simulator
from solvers.errors import EtcflowError
from solvers.program import Floats

ENOUGH = 0.9  # The search ends when this share of the choosing members reach the goal.
LIKELY = 0.5  # A set is the answer only if it works in this share of the testing members.
MOST_CHANGES, LARGEST_SET = 20, 200
LARGEST_GOAL = 1000.0


def design(
    ensemble: Ensemble,
    celsius: float | None = None,
    dataset: str | None = None,
    on: str | None = None,
    *,
    hotter: float = 0.0,
    goal: float = 1.0,
    change: str = "tm",
    shift: float = SHIFT,
    fold: float = FOLD,
    product: str | None = None,
    growth_share: float = HELD_SHARE,
    most_changes: int = MOST_CHANGES,
) -> pd.DataFrame:
    """Which enzymes to change so that, `hotter` K above `celsius`, growth is `goal` times today's.

    Today's is each member's own at `celsius`. The default is the temperature of the fastest
    measured growth, or with `hotter` the hottest with half of that growth whose goal lies within
    the data. The other options are those of `rescue`.

    Every other member chooses the set, and the rest test it. There is a row for no change, and one
    for each enzyme as it joins. `reached` is the share of the testing members that reach the goal,
    with a 90% interval for its sampling error, and `attained_` is their value over the goal.
    `reached_choosing` flatters the set. It is `proposed` only if it helps the choosing members, and
    takes half of the testing ones to the goal. `attrs` has the same figures with every enzyme
    changed, which no set can pass.
    """
    data = chosen_dataset(ensemble.study, dataset, on)
    measured = MeasuredGrowth(data, medium := chosen_medium(data, on))
    if not 0 < goal <= LARGEST_GOAL:
        raise EtcflowError(f"the goal is {goal:g}: expected a multiple of today's, such as 1.2")
    if most_changes not in range(1, LARGEST_SET + 1):
        raise EtcflowError(f"the most changes must be 1 to {LARGEST_SET}, not {most_changes}")
    if celsius is None:
        celsius = _hottest_healthy(measured, hotter) if hotter > 0 else measured.fastest_celsius
    asked = celsius, change, shift, fold, product, growth_share
    today, about = trial_of(ensemble, data, medium, *asked)
    there = require_celsius(celsius + hotter)
    goals = goals_of(today, there, goal, ensemble.evaluator.simulator, ensemble.particles)
    (usable,) = np.nonzero(goals.wanted > goal * LEAST_GAIN)
    if len(usable) < max(2, len(ensemble) / 2):
        doing = f"make {about['product']}" if product else "grow"
        raise EtcflowError(
            f"only {len(usable)} of {len(ensemble)} particles {doing} at {celsius:g} °C today. A "
            "goal takes half of them, and two at least: one to choose a set, and one to test it"
        )
    choosing, testing = goals[usable[::2]], goals[usable[1::2]]
    named, _ = candidates(ensemble.study, "gene")
    allowed = named.index.to_numpy()
    chosen = smallest_set(choosing, allowed, ENOUGH, int(most_changes))

    # The last column is the best case.
    sets = [chosen[:size] for size in range(len(chosen) + 1)]
    trained, tested = (
        half.attained([*map(half.burdens, sets), half.best_case(allowed)])
        for half in (choosing, testing)
    )
    shares = _shares(tested) | {"reached_choosing": _shares(trained)["reached"]}
    figures = pd.DataFrame(shares | prefixed("attained", interval(tested)))
    if len(testing) < FEWEST_FOR_SPREAD:
        figures[[name for name in figures if name != "attained_median"]] = np.nan
    helps = _reaching(trained[:, -2]).sum() > _reaching(trained[:, 0]).sum()
    likely = helps and shares["reached"][-2] >= LIKELY
    nothing = pd.DataFrame([{name: False if name == "tm_measured" else "" for name in named}])
    table = pd.concat([nothing, named.loc[chosen]], ignore_index=True).join(figures)
    table.insert(0, "changes", table.index)
    table = table.assign(proposed=likely & (table.index > 0), members=len(testing))
    table.attrs = about | {
        "hotter": float(hotter),
        "goal": float(goal),
        "today": float(np.median(goals.wanted[usable]) / goal),
        "choosing": len(choosing),
        "needless": bool(_reaching(trained[:, 0]).mean() >= ENOUGH),
        "best_case": figures.iloc[-1].to_dict(),
        "outside": [t for t in sorted({today.celsius, there}) if measured.outside(t)],
        "failed": int(np.isnan(goals.wanted).sum() + np.isnan(tested).sum()),
    }
    return replace(ensemble.claims, learned=()).applied_to(table)


def goals_of(
    today: EnzymeChange, celsius: float, goal: float, simulator: Simulator, particles: Floats
) -> Goals:
    """Each particle's goal: to reach, at this temperature, `goal` times its value today."""
    culture, trial, each = today.culture(simulator), replace(today, celsius=celsius), []
    for particle in particles:
        demands, _ = today.demands(culture, particle)
        held = today.held_growth(culture, demands)
        (value,), _ = today.solve(culture, demands, held)
        each.append((*trial.demands(culture, particle), held, goal * value))
    there, *arrays = zip(*each, strict=True)
    return Goals(trial, culture, there, *map(np.array, arrays))


def _hottest_healthy(measured: MeasuredGrowth, hotter: float) -> float:
    """The hottest measured temperature with half of the fastest growth, and data at the goal's."""
    healthy = measured.rates >= measured.rates.max(initial=0) / 2
    found = measured.celsius[healthy & ~measured.outside(measured.celsius + hotter)]
    return float(found.max()) if len(found) else measured.fastest_celsius


def _reaching(attained: Floats) -> NDArray[np.bool_]:
    return attained >= 1 - 2 * LEEWAY


def _shares(attained: Floats) -> dict[str, Floats]:
    """For each set, the share of members that reach the goal, with Wilson's 90% interval."""
    from scipy.stats import binomtest

    reached, solved = _reaching(attained).sum(axis=0), np.isfinite(attained).sum(axis=0).clip(1)
    tests = map(binomtest, reached, solved)
    low, high = np.transpose([test.proportion_ci(0.9, "wilson") for test in tests])
    return {"reached": reached / solved, "reached_low": low, "reached_high": high}
