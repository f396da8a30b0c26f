"""Ensembles on the demo, and the plain way to ask what they predict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import catalog
from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.evaluation.culture import Culture
from etcmodel.kcat_prior import fitting_kcats
from etcmodel.media import make_medium
from etcmodel.status import Status
from etcmodel.study import Condition, Observation
from solvers.program import SolverFailure
from tests.particles import thermal_of
from tests.random_networks import study_of

TRUTH = Path(catalog.__file__).parent / "studies" / "demo" / "truth.csv"


def near_truth(study, count, width=0.05):
    """The demo's truth, in which ATP1 melts at 39 °C, and particles around it."""
    truth = pd.read_csv(TRUTH)[list(study.prior.names)].to_numpy()
    noise = np.random.default_rng(0).normal(size=(count, truth.size)) * width * study.prior.sd
    noise[0] = 0
    particles = truth + noise
    thermal = thermal_of(study.prior, particles)
    thermal[..., 1] = np.minimum(thermal[..., 1], thermal[..., 0] - 1)
    return particles


def ensemble(study, count, width=0.05, posterior=True):
    return Ensemble(Evaluator(study), near_truth(study, count, width), posterior, misfits=())


def predict(study, particles, celsius, dataset="aerobic", observable="growth"):
    """(particle, temperature), through the evaluator and none of the analyses."""
    data = study.dataset(dataset)
    conditions = [Condition(float(t), data.conditions[0].dilution) for t in celsius]
    asked = replace(study, datasets=(data.asking(conditions, [observable]),))
    return Evaluator(asked).run(np.atleast_2d(particles)).predicted


def with_network(study, dataset, network):
    return replace(study, datasets=(replace(study.dataset(dataset), network=network),))


def with_placeholders(study, *ids):
    enzymes = tuple(replace(e, placeholder=e.id in ids) for e in study.enzymes)
    return replace(study, enzymes=enzymes)


def fail_when(monkeypatch, failing):
    """Make the solver fail wherever `failing(celsius)`."""
    solve = Culture.solve

    def fragile(self, conditions, demands):
        steadies = solve(self, conditions, demands)
        for k, condition in enumerate([*conditions] * len(demands)):
            if failing(condition.celsius):
                steadies.status[k] = Status.FAILED
                steadies.states.put(k, SolverFailure("made to fail"))
        return steadies

    monkeypatch.setattr(Culture, "solve", fragile)


def with_growth(study, rates, sd=0.008):
    """The demo's aerobic culture alone, measured otherwise. A rate may be text, such as "<0.01"."""
    seen = tuple(
        Observation(Condition(t), "growth", float(str(rate).lstrip("<")), sd, "", relation)
        for t, rate in rates.items()
        for relation in ["<" if isinstance(rate, str) else "="]
    )
    dataset = replace(study.dataset("aerobic"), observations=seen, held_out=())
    return replace(study, datasets=(dataset,))


def with_media(study, celsius=30.0):
    """The demo's truth on four media at one temperature, with growth and ethanol measured."""
    dataset, chemostat = study.dataset("aerobic"), study.dataset("chemostat")
    media = {
        "rich": make_medium(dataset.network, {"glucose": 20}, "glucose", "air"),
        "poor": make_medium(dataset.network, {"glucose": 1.5}, "glucose", "air"),
        "no air": make_medium(dataset.network, {"oxygen": 0}),
        "little air": make_medium(dataset.network, {"oxygen": 2}),
    }
    kinds = {"ethanol": chemostat.observables["ethanol"]}
    conditions = [Condition(celsius, 0.0, label) for label in media]
    asked = replace(dataset, media=media, observables=kinds).asking(conditions, ["growth", *kinds])
    (values,) = Evaluator(replace(study, datasets=(asked,))).run(near_truth(study, 1)).predicted
    pairs = zip(asked.observations, values, strict=True)
    seen = tuple(replace(o, value=v, sd=0.01 + 0.03 * abs(v)) for o, v in pairs)
    return replace(study, datasets=(replace(asked, name="media", observations=seen),))


def drawn(network, count=1, seed=0, maintenance=None, sd=1.0):
    """Draws from a prior of thermal parameters and kcats, and their growth at 33 °C."""
    study = fitting_kcats(study_of(network, (25.0, 33.0), saturation=0.8))
    study = replace(study, datasets=(replace(study.datasets[0], maintenance=maintenance),))
    study = study.with_prior(sd=sd * study.prior.sd)
    particles, evaluator = study.prior.draw(np.random.default_rng(seed), count), Evaluator(study)
    return Ensemble(evaluator, particles), np.median(evaluator.run(particles).predicted[:, 1])
