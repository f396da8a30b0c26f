"""How well fitted kcats predict what they were not fitted to, on Gerosa et al.'s eight media.

python -m benchmarks.kcats media [--population 19] [--with-curve]
python -m benchmarks.kcats media --table DIR/turnover.parquet --kind kcat
python -m benchmarks.kcats simulated [--truths 12]
python -m benchmarks.kcats ecoli --run DIR

`media` leaves out each medium in turn, with the file's kcats or a table's as the prior. `simulated`
counts how often the 90% intervals hold a known truth. `ecoli` describes a run of that study.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count, islice

import numpy as np
import pandas as pd

import catalog
from catalog.study.file import read_toml
from catalog.study.sources import study_path
from catalog.turnover.ecoli import carbon13_fluxes
from etcmodel import Evaluator
from etcmodel.analysis.intervals import interval
from etcmodel.evaluation.culture import Culture
from etcmodel.inference.search import infer
from etcmodel.medium_groups import group_of, medium_groups, without_group
from etcmodel.network.exchanges import find_exchange
from etcmodel.network.medium import with_medium
from etcmodel.network.names import net_fluxes
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.study import Condition

MATTERS = 0.01  # the share of the pool that such an enzyme takes on some medium
NON_ZERO = 0.01  # mmol/gDW/h


def media_study(table=None, kind=None):
    """The media of `ecoli` alone, so that only kcats are fitted."""
    keys = read_toml(study_path("ecoli"))
    keys |= {"datasets": {"media": keys["datasets"]["media"]}, "fit": {"kcats": {}}}
    if table:
        keys["turnover"] = {"table": table, "kind": kind, "pool_saturation": 0.5}
    return catalog.load_study(keys)


def with_uptakes(dataset, imposed):
    """Each medium's carbon source is limited to its measured uptake, or else not at all."""
    media = {}
    for label, medium in dataset.media.items():
        network = dataset.network.with_bounds(medium.bounds)
        source = find_exchange(network, medium.carbon_source)
        measured = (
            abs(seen.value)
            for seen in dataset.observations
            if seen.condition.medium == label
            and dataset.observables.get(seen.observable, {}).keys() == source.uptake.keys()
        )
        limit = next(measured, source.limit) if imposed else np.inf
        new = with_medium(network, {source.id: limit})
        bounds = {r: (new.lower[j], new.upper[j]) for r in source.uptake for j in [new.column(r)]}
        media[label] = replace(medium, bounds={**medium.bounds, **bounds})
    return replace(dataset, media=media)


class Predictor:
    """Growth and the fluxes that 13C measured, on each medium of one dataset."""

    def __init__(self, study, dataset):
        self.culture, network = Culture(study, dataset), dataset.network
        self.growth = {
            group_of(dataset, o): o for o in dataset.observations if o.observable == "growth"
        }
        nets, self.measured = net_fluxes(network), {}
        for source, measurements in carbon13_fluxes().items():
            inside = [
                m
                for m in measurements
                if all(r in nets and r[:3] not in ("EX_", "BIO") for r in m.flux)
            ]
            self.measured[source] = np.array([m.value for m in inside])
        self.weights = np.zeros((len(inside), len(network.reactions)))
        for k, measurement in enumerate(inside):
            for reaction, weight in measurement.flux.items():
                for column, sign in nets[reaction].items():
                    self.weights[k, network.column(column)] = weight * sign

    def __call__(self, particles, medium):
        """(particle, quantity): growth, and then the fluxes."""
        found = np.zeros((len(particles), 1 + len(self.weights)))
        for row, particle in zip(found, particles, strict=True):
            (steady,) = self.culture.grow(particle, [self.growth[medium].condition])
            if steady.failure:
                raise steady.failure
            if steady.state:
                row[0], row[1:] = steady.state["growth"], self.weights @ steady.state.fluxes()
        return found


def _errors(predictor, particles, medium):
    predicted, seen = predictor(particles, medium), predictor.growth[medium]
    median, noisy = np.median(predicted, axis=0), interval(predicted[:, :1], np.array([seen.sd]))
    return {
        "growth": median[0] - seen.value,
        "fluxes": np.sqrt(np.mean((median[1:] - predictor.measured[medium]) ** 2)),
        "covered": (noisy["low"] <= seen.value) & (seen.value <= noisy["high"]),
        "width": noisy["high"] - noisy["low"],
    }


def _fit(population, study, seed):
    return infer(Evaluator(study), "gauss-newton", seed, population=population).particles.to_numpy()


def fits(studies, population, seed):
    with ProcessPoolExecutor(2) as pool:
        return list(pool.map(partial(_fit, population), studies, range(seed, seed + len(studies))))


def left_out(study, population, seed):
    dataset = study.dataset("media")
    uptakes = {"imposed": with_uptakes(dataset, True), "free": with_uptakes(dataset, False)}
    predictors, rows = {name: Predictor(study, d) for name, d in uptakes.items()}, []
    media = medium_groups(study)
    studies = [without_group(study, medium) for medium in media]
    for medium, fitted in zip(media, fits(studies, population, seed), strict=True):
        for kcats, particles in (("prior", study.prior.mean[None]), ("fitted", fitted)):
            for uptake, predictor in predictors.items():
                errors = {
                    k: np.ravel(v)[0] for k, v in _errors(predictor, particles, medium).items()
                }
                rows.append({"kcats": kcats, "uptake": uptake, "medium": medium, **errors})
    table = pd.DataFrame(rows)
    print(
        table.pivot(index=["kcats", "uptake"], columns="medium", values="growth")
        .round(2)
        .to_string()
    )
    groups = table.groupby(["kcats", "uptake"])
    rms = groups[["growth", "fluxes"]].agg(lambda errors: np.sqrt(np.mean(errors**2)))
    print(rms.assign(covered=groups["covered"].sum(), width=groups["width"].mean()).round(3))


def _simulated_study(study, truth, rng):
    """Had it measured this particle, with errors of 5% in growth and 10% in fluxes."""
    exact, (dataset,) = Evaluator(study).run(truth[None]).predicted[0], study.datasets
    growth = (study.observations["observable"] == "growth").to_numpy()
    sd = np.where(growth, np.hypot(0.01, 0.05 * exact), np.hypot(0.2, 0.1 * exact))
    seen = zip(dataset.observations, rng.normal(exact, sd), sd, strict=True)
    observations = tuple(replace(o, value=value, sd=s) for o, value, s in seen)
    return replace(study, datasets=(replace(dataset, observations=observations),))


def simulated(study, truths, population, seed):
    """The truths are prior draws that grow at 0.2 to 1.5 /h on glucose."""
    (dataset,), rng, rows = study.datasets, np.random.default_rng(seed), []
    predictor, media = Predictor(study, dataset), medium_groups(study)
    draws = (study.prior.draw(rng, 1)[0] for _ in count())
    known = list(islice((d for d in draws if 0.2 < predictor([d], "glucose")[0, 0] < 1.5), truths))
    studies = [_simulated_study(study, truth, rng) for truth in known]
    for truth, fitted in zip(known, fits(studies, population, seed), strict=True):
        particles = np.vstack([truth, fitted])
        steadies = [predictor.culture.grow(p, dataset.conditions) for p in particles]
        use = np.array(
            [np.max([s.state.enzyme_use() for s in own if s.state], 0) for own in steadies]
        )
        factors = np.array([study.space.traits(particle).log_kcat for particle in particles])
        fluxes = np.hstack([predictor(particles, medium)[:, 1:] for medium in media])
        least = MATTERS * dataset.network.pool
        rows.append(
            {
                "kcats that matter in the fit": _held(factors[:, np.median(use[1:], 0) > least]),
                "kcats that matter in the truth": _held(factors[:, use[0] > least]),
                "all kcats": _held(particles[:, study.prior.where(LN_KCAT)]),
                "unfitted fluxes": _held(fluxes[:, np.abs(fluxes).max(axis=0) > NON_ZERO]),
                "those not zero in the truth": _held(fluxes[:, np.abs(fluxes[0]) > NON_ZERO]),
            }
        )
        print(
            f"{len(particles) - 1} members:",
            *(f"{v.mean():.2f}" for v in rows[-1].values()),
            flush=True,
        )
    for name in rows[0]:
        held = np.concatenate([row[name] for row in rows])
        print(f"{name}: {held.mean():.0%} of {len(held)}")


def _held(values):
    """Whether the interval of the other rows holds the first, to the solver's precision."""
    found, slack = interval(values[1:]), 1e-6 * (1 + np.abs(values[0]))
    return (found["low"] - slack <= values[0]) & (values[0] <= found["high"] + slack)


def describe_ecoli(folder):
    run = catalog.open_run(folder)
    study, particles = run.study(), run.particles.to_numpy()
    dataset = study.dataset("growth")
    culture = Culture(study, dataset, None, study.panel)
    states = [culture.grow(particle, [Condition(37.0)])[0].state for particle in particles]
    values = {
        n: [s[culture.row_name_of[n]] for s in states] for n in ("glucose", "oxygen", "acetate")
    }
    values["enzymes, g/gDW"] = [state["protein"] for state in states]
    predicted = Evaluator(study.select("growth")).run(particles).predicted
    observed = np.array([seen.value for seen in dataset.observations])
    values["R² of the curve"] = 1 - ((predicted - observed) ** 2).mean(axis=1) / observed.var()
    print(f"{len(particles)} members; at 37 °C on glucose, with uptake free:")
    print(pd.DataFrame(values).quantile([0.05, 0.5, 0.95, 1]).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["media", "simulated", "ecoli"])
    parser.add_argument("--population", type=int, default=19)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--truths", type=int, default=12)
    parser.add_argument("--table", help="a turnover table for the prior")
    parser.add_argument("--kind", choices=["kcat", "kappmax"], default="kcat")
    parser.add_argument("--run", help="the folder of a run of ecoli")
    parser.add_argument("--with-curve", action="store_true", help="fit all of ecoli, for media")
    args = parser.parse_args()
    if args.part == "ecoli":
        describe_ecoli(args.run)
    elif args.part == "media":
        study = (
            catalog.load_study("ecoli") if args.with_curve else media_study(args.table, args.kind)
        )
        left_out(study, args.population, args.seed)
    else:
        simulated(media_study(), args.truths, args.population, args.seed)
