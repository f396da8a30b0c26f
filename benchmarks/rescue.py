"""How often rescue finds a heat-labile enzyme planted in simulated data, and how often it errs.

Each case draws a truth near the prior mean, melts one enzyme, simulates the study's batch datasets
with their noise, fits an ensemble and asks for a rescue at the hottest temperature. The arms are:

  hidden    the prior knows nothing of the plant
  measured  the prior has a noisy measurement of the plant's Tm
  control   nothing is planted

A claim is wrong when it singles out an enzyme other than the truth's best. A wrong majority is
such an enzyme that half of the members rank first, whether or not it is singled out.

With --hotter, each case asks for sets of changes that give a share of today's growth so many K
hotter (DESIGNS), and gives each set to the truth. There is one more arm:

  drawn     the truth is a whole draw from the prior, of those that grow well
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import catalog
from etcmodel import Evaluator, Study
from etcmodel.analysis.datasets import growth_datasets
from etcmodel.analysis.design import LIKELY, design, goals_of
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.design_search import LEEWAY
from etcmodel.analysis.enzymes.ranking import TOP, enzyme_table
from etcmodel.analysis.enzymes.rescue_search import EnzymeChange, growth_with, leading_gains
from etcmodel.analysis.rescue import SHIFT, rescue
from etcmodel.inference.search import infer
from etcmodel.prior_defaults import MEASURED_TM_SD
from etcmodel.thermal import ZERO_CELSIUS
from solvers.program import Floats

ARMS = ("hidden", "measured", "hidden", "control")
DESIGN_ARMS = ("hidden", "measured", "control", "drawn")
DESIGNS = (
    {"change": "tm", "shift": 10, "goal": 0.5},
    {"change": "tm", "shift": 10, "goal": 0.75},
    {"change": "tm-topt", "shift": 10, "goal": 1.0},
)
LEAST_GROWTH = 0.15  # 1/h, at the best temperature of a truth that is drawn
WIDTH = 0.3  # of the truth's departure from the prior mean: most full draws hardly grow
MELTS_BELOW = (5.0, 9.0)  # K under the hottest point; at 5 K, only 8 yeast enzymes would do
TOPT_BELOW = 8.0  # K under the plant's Tm


def plant(
    evaluator: Evaluator, trial: EnzymeChange, truth: Floats, rng: np.random.Generator
) -> int:
    """Melt a random enzyme with no measured Tm, of those whose melting at least halves growth."""
    study, nothing = evaluator.study, np.array([], int)
    growth = partial(growth_with, trial, nothing, evaluator.simulator)
    named, healthy = enzyme_table(study), growth(truth)[0]
    for enzyme in rng.permutation(named.index[~named["tm_measured"]]):
        planted = truth.copy()
        tm = trial.celsius + ZERO_CELSIUS - rng.uniform(*MELTS_BELOW)
        at_tm, at_topt = (study.prior.where(kind)[enzyme] for kind in ("Tm", "Topt"))
        planted[at_tm], planted[at_topt] = tm, min(truth[at_topt], tm - TOPT_BELOW)
        if growth(planted)[0] < healthy / 2:
            truth[:] = planted
            return int(enzyme)
    raise SystemExit("melting no enzyme halves growth")


def simulated(evaluator: Evaluator, truth: Floats, rng: np.random.Generator) -> Study:
    study = evaluator.study
    exact = evaluator.run(truth[None]).predicted[0]
    values = iter(np.maximum(rng.normal(exact, study.observations["sd"]), 0))
    datasets = (
        replace(d, observations=tuple(replace(o, value=next(values)) for o in d.observations))
        for d in study.datasets
    )
    return replace(study, datasets=tuple(datasets))


def with_measured_tm(study: Study, enzyme: int, tm: float) -> Study:
    mean, sd = study.prior.mean.copy(), study.prior.sd.copy()
    at = study.prior.where("Tm")[enzyme]
    mean[at], sd[at] = tm, MEASURED_TM_SD
    measured = study.measured_tm | {study.enzymes[enzyme].id}
    return replace(study.with_prior(mean, sd), measured_tm=measured)


def hidden_truth(source: Evaluator, arm: str, number: int) -> tuple[Floats, int | None, Study]:
    """A truth, its planted enzyme if any, and the study that it would give."""
    rng, prior, trial = np.random.default_rng(number), source.prior, hottest(source.study)
    truth = prior.mean + WIDTH * (prior.draw(rng, 1)[0] - prior.mean)
    if arm == "drawn":
        draws = prior.draw(rng, 64)
        fastest = source.run(draws).predicted.max(axis=1)
        truth = draws[np.flatnonzero(fastest > LEAST_GROWTH)[0]]
    planted = plant(source, trial, truth, rng) if arm in ("hidden", "measured") else None
    study = simulated(source, truth, rng)
    if planted is not None and arm == "measured":
        tm = rng.normal(truth[prior.where("Tm")[planted]], MEASURED_TM_SD)
        study = with_measured_tm(study, planted, tm)
    return truth, planted, study


def hottest(study: Study) -> EnzymeChange:
    first = study.datasets[0]
    return EnzymeChange(first.name, first.conditions[-1].celsius, "tm", SHIFT)


def design_case(source: Evaluator, number: int, options: argparse.Namespace) -> list[dict]:
    arm = DESIGN_ARMS[number % len(DESIGN_ARMS)]
    truth, planted, study = hidden_truth(source, arm, number)
    with Evaluator(study, processes=options.processes) as evaluator:
        fit = infer(
            evaluator, "gauss-newton", number, options.generations, population=options.members
        )
        ensemble = Ensemble(evaluator, fit.particles, posterior=True, misfits=())
        tables = [design(ensemble, hotter=options.hotter, **asked) for asked in DESIGNS]
    return [{"case": number, "arm": arm, **in_truth(source, t, truth, planted)} for t in tables]


def in_truth(source: Evaluator, table: pd.DataFrame, truth: Floats, planted: int | None) -> dict:
    """What a design claims, beside what it does for the truth."""
    study, about, last = source.study, table.attrs, table.iloc[-1]
    today = EnzymeChange(about["dataset"], about["temperature"], about["change"], about["shift"])
    there = today.celsius + about["hotter"]
    goals = goals_of(today, there, about["goal"], source.simulator, truth[None])
    chosen, every = study.naming.positions(table["enzyme"][1:]), enzyme_table(study).index
    burdens = [goals.burdens([]), goals.burdens(chosen), goals.best_case(every.to_numpy())]
    unaided, attained, possible = goals.attained(burdens)[0]
    return {
        "design": f"{about['change']} +{about['shift']:g} K, goal {about['goal']:g}",
        "celsius": today.celsius,
        "changes": len(chosen),
        "has_plant": planted in chosen,
        "claimed": last["reached"],
        "reached": attained >= 1 - 2 * LEEWAY,
        "unaided": unaided >= 1,
        "possible": possible >= 1,
        "attained_claimed": last["attained_median"],
        "attained": attained,
    }


def summarise_designs(table: pd.DataFrame) -> None:
    """The mean share claimed and the share of truths that reach the goal, by arm and by claim."""
    shown = ["changes", "has_plant", "claimed", "reached", "unaided", "possible"]
    kinds = [table["changes"] == 0, table["claimed"] >= LIKELY]
    table = table.assign(answer=np.select(kinds, ["no set", "a likely set"], "an unlikely set"))
    for keys in (["design", "arm"], ["answer", "arm"], ["answer"]):
        groups = table.groupby(keys)
        print(groups[shown].mean().round(2).assign(designs=groups.size()).to_string())


def case(source: Evaluator, number: int, options: argparse.Namespace) -> dict[str, object]:
    arm, start, named = ARMS[number % len(ARMS)], time.perf_counter(), enzyme_table(source.study)
    truth, planted, study = hidden_truth(source, arm, number)
    gains = leading_gains(hottest(study), named.index.to_numpy(), source.simulator, truth)
    best = source.study.enzymes[int(gains.argmax())].id
    with Evaluator(study, processes=options.processes) as evaluator:
        fit = infer(
            evaluator, "gauss-newton", number, options.generations, population=options.members
        )
        table = rescue(Ensemble(evaluator, fit.particles, posterior=True))
    listed, claimed = list(table["enzyme"]), table[table["singled_out"]]
    return {
        "case": number,
        "arm": arm,
        "plant": "" if planted is None else named["gene"][planted],
        "best": named["gene"][gains.argmax()],
        "true_gain": gains.max(),
        "r2": fit.r2.median(),
        "leader": "".join(table["gene"][:1]),
        "leader_first": table["first"].max(),
        "leader_prior": table["prior_first"][:1].sum(),
        "first": best in listed[:1],
        "top_five": best in listed[:TOP],
        "listed": best in listed,
        "right_claim": bool((claimed["enzyme"] == best).any()),
        "wrong_majority": bool((table["first"][table["enzyme"] != best] >= 0.5).any()),
        "wrong_claim": bool((claimed["enzyme"] != best).any()),
        "seconds": time.perf_counter() - start,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--study", default="yeast")
    parser.add_argument("--cases", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="cases 0 to 39 shaped the rule")
    parser.add_argument("--members", type=int, default=16)
    parser.add_argument("--hotter", type=float, help="test designs for this goal, in K")
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument(
        "--table", type=Path, help="a CSV file to keep cases in, and to resume from"
    )
    options = parser.parse_args()
    study = catalog.load_study(options.study)
    source = Evaluator(study.select(dataset.name for dataset in growth_datasets(study)))
    resumed = options.table and options.table.exists()
    rows = pd.read_csv(options.table).to_dict("records") if resumed else []
    for number in range(len({row["case"] for row in rows}), options.cases):
        asked = source, options.first + number, options
        rows += design_case(*asked) if options.hotter else [case(*asked)]
        if options.table:
            pd.DataFrame(rows).to_csv(options.table, index=False)
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    if options.hotter:
        summarise_designs(table)
        return
    counts = table.groupby("arm")[
        ["first", "top_five", "listed", "wrong_majority", "right_claim", "wrong_claim"]
    ].sum()
    print(counts.assign(cases=table["arm"].value_counts()).to_string())


if __name__ == "__main__":
    main()
