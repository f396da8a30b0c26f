"""Cultures on several media in one dataset, and the fit of kcats to them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.checks import check_study
from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.search import infer
from etcmodel.kcat_prior import fitting_kcats
from etcmodel.media import (
    make_medium,
    with_needed_byproducts,
    with_small_byproducts,
)
from etcmodel.network.medium import with_medium
from etcmodel.study import Condition, Observation
from tests.model_toys import reaction, read
from tests.study_files import DEMO

FLUXES = {"glucose": {"EX_glc": -1.0}, "ethanol": {"EX_etoh": 1.0}}
LIMITS = {
    "free": {},
    "limited": {"glucose": 3.0},
    "anaerobic": {"oxygen": 0.0},
    "ethanol": {"glucose": 0.0, "ethanol": np.inf},
}


def on_media(demo, rows):
    """`rows` are (medium, observable, value, sd), all at 30 °C."""
    dataset = demo.dataset("aerobic")
    source = {label: "ethanol" if label == "ethanol" else "glucose" for label, *_ in rows}
    media = {k: make_medium(dataset.network, LIMITS[k], source[k]) for k in source}
    seen = tuple(Observation(Condition(30.0, 0.0, k), *rest, origin=k) for k, *rest in rows)
    dataset = replace(dataset, observations=seen, held_out=(), observables=FLUXES, media=media)
    return replace(demo, datasets=(dataset,))


def predicted(study, particle=None):
    return (
        Evaluator(study)
        .run((study.prior.mean if particle is None else particle)[None])
        .predicted[0]
    )


def test_each_medium_predicts_what_a_dataset_of_its_own_does(demo):
    study = on_media(demo, [(k, name, 1.0, 1.0) for k in LIMITS for name in ("growth", *FLUXES)])
    (dataset,) = study.datasets
    alone = [predicted(replace(study, datasets=(dataset.in_medium(k),))) for k in LIMITS]
    assert predicted(study) == pytest.approx(np.concatenate(alone), abs=1e-7)
    assert len({round(own[0], 6) for own in alone}) == len(LIMITS)


@pytest.mark.parametrize(
    ("rows", "allowed", "secreted"),
    [
        ([("free", "growth")], [], set()),
        ([("free", "growth")], ["glycerol"], {"EX_glyc"}),
        ([("free", "ethanol")], [], {"EX_etoh"}),
        ([("ethanol", "ethanol")], [], set()),  # as a nutrient
        ([("free", "growth"), ("anaerobic", "growth")], [], {"EX_etoh", "EX_glyc"}),
    ],
)
def test_only_what_is_measured_allowed_or_needed_is_secreted(demo, rows, allowed, secreted):
    (dataset,) = on_media(demo, [(*row, 0.3, 0.1) for row in rows]).datasets
    network = with_small_byproducts(dataset, allowed).network
    assert {r for r in ("EX_etoh", "EX_glyc") if network.upper[network.column(r)] > 0} == secreted


@pytest.mark.parametrize(("measured", "opened"), [(0.004, False), (0.3, True)])
def test_by_products_open_only_for_a_culture_that_is_far_below_its_own_rate(
    demo, tmp_path, measured, opened
):
    """These cells make lactate and no ethanol, on too little glucose to reach 0.01 /h."""
    model = json.loads((DEMO / "model.json").read_text("utf-8"))
    model["metabolites"].append({"id": "lac", "name": "lactate", "formula": "C3H6O3"})
    model["reactions"] += [
        reaction("LDH", {"pyr": -1, "nadh": -1, "lac": 1}),
        reaction("EX_lac", {"lac": -1}),
    ]
    network = with_medium(read(model, tmp_path), {"oxygen": 0, "glucose": 0.6})
    seen = (Observation(Condition(37.0), "growth", measured, 0.001),)
    dataset = replace(demo.dataset("aerobic"), network=network, observations=seen, held_out=())
    dataset = with_small_byproducts(dataset, ["lactate"])
    assert 0.003 < dataset.network.max_growth() < 0.01
    after = with_needed_byproducts(dataset).network
    assert (after.upper[after.column("EX_etoh")] > 0) == opened


def test_the_cost_of_a_route_has_the_right_sign_and_gradient(demo):
    ethanol = predicted(on_media(demo, [("free", "growth", 0, 1), ("free", "ethanol", 0, 1)]))
    for measured, sign in ((ethanol[1], -1), (ethanol[1] / 3, 1)):
        rows = [("free", "growth", ethanol[0], 0.01), ("free", "ethanol", measured, 1.0)]
        study = fitting_kcats(on_media(demo, rows))
        direction = np.random.default_rng(0).normal(0, study.prior.sd)
        points = study.prior.mean + np.outer([0, 1e-6, -1e-6], direction)
        targets = np.tile([ethanol[0], measured + 1], (3, 1))
        found = Evaluator(study).run(points, Wants.PROTEIN | Wants.DERIVATIVES, targets)
        cost, up, down = found.protein[:, 1]
        assert sign * cost > 1e-4
        assert (found.protein_jacobian[0] @ direction)[1] == pytest.approx((up - down) / 2e-6, 1e-3)


@pytest.fixture(scope="module")
def respiring(demo):
    """A strain that respires on plenty of glucose, where the model's kcats make it ferment."""
    growth, glucose = predicted(
        on_media(demo, [("limited", n, 0, 1) for n in ("growth", "glucose")])
    )
    rows = [("free", "growth", growth, 0.01), ("free", "glucose", glucose, 0.3)]
    rows += [("free", "ethanol", 0.0, 0.3), ("anaerobic", "growth", 0.15, 0.01)]
    return fitting_kcats(on_media(demo, rows))


def test_gauss_newton_changes_the_route_by_kcats_alone(respiring):
    assert np.abs(respiring.likelihood.residuals(predicted(respiring))).max() > 20
    members = infer(Evaluator(respiring), "gauss-newton", 0, population=6).particles
    found = Evaluator(respiring).run(members.to_numpy()).predicted
    assert len(members) >= 5 and np.abs(respiring.likelihood.residuals(found)).max() < 4
    assert members.filter(regex="_(Tm|Topt|dCpt)$").nunique().max() == 1


@pytest.mark.parametrize("method", ["smc-abc", "crowding-de", "adaptive-de"])
def test_the_other_methods_fit_kcats(respiring, method):
    fit = infer(Evaluator(respiring), method, 0, generations=25, population=16, children=16)
    assert fit.history["best"].iloc[-1] > max(fit.history["best"].iloc[0], 0.5)
    assert np.ptp(fit.particles.filter(regex="_Tm$").to_numpy(), axis=0) == pytest.approx(0)


def test_checks_allow_for_fitted_kcats_and_name_the_medium(demo):
    fast = on_media(demo, [("free", "growth", 0.3, 0.01), ("anaerobic", "growth", 1.5, 0.01)])
    (error,) = (finding for finding in check_study(fast) if finding.error)
    assert "1.5 1/h at 30 °C on anaerobic" in error.message
    assert not [finding for finding in check_study(fitting_kcats(fast)) if finding.error]
