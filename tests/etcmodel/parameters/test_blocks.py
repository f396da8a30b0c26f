"""The contract of a block of parameters. Every block that a study file can ask for is run."""

from dataclasses import replace

import numpy as np
import pytest

from catalog import load_study
from catalog.study.file import FitSpec
from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from etcmodel.particles import particle_array
from solvers import EtcflowError
from tests.study_files import DEMO

KEYS = {"thermal": "", "saturation": "saturation = { mean = 1.1, sd = 0.1 }"}
KEYS |= {name: f"[fit.{name}]" for name in FitSpec.model_fields}


@pytest.fixture(scope="module", params=KEYS)
def case(request, tmp_path_factory):
    """The demo with one block more, that block, and a particle that grows."""
    path = tmp_path_factory.mktemp(request.param) / "study.toml"
    path.write_text(f'extends = "{DEMO.name}"\n{KEYS[request.param]}\n')
    study = load_study(path)
    (block,) = (block for block in study.space.blocks if block.name == request.param)
    prior = study.prior
    (draw,) = prior.draw(np.random.default_rng(0), 1)
    return study, block, prior.mean + 0.3 * (draw - prior.mean)


@pytest.mark.parametrize("value", ["predicted", "protein"])
def test_derivatives_match_finite_differences(case, value):
    study, block, particle = case
    part, seen = study.space.parts[block], study.observations
    targets = np.tile(np.where(seen["driver"], np.maximum(seen["observed"], 0.01), np.nan), (3, 1))
    rows = ~seen.duplicated(["dataset", "temperature"]) | (value == "predicted")
    for seed in range(3):
        direction = np.zeros(len(particle))
        direction[part] = np.random.default_rng(seed).normal(0, block.prior.sd)
        points = particle + np.outer([0, 1e-5, -1e-5], direction)
        found = Evaluator(study).run(
            points, Wants.SCORES | Wants.PROTEIN | Wants.DERIVATIVES, targets
        )
        jacobian = found.jacobian if value == "predicted" else found.protein_jacobian
        _, up, down = getattr(found, value)
        numeric = ((up - down) / 2e-5)[rows]
        assert np.abs(numeric).max() > 1e-3
        assert (jacobian[0] @ direction)[rows] == pytest.approx(numeric, rel=1e-3, abs=1e-4)


def test_the_reframed_engine_predicts_the_same(case):
    study, _, particle = case
    reduced, full = (
        Evaluator(study, engine=e).run(particle[None]) for e in ("reduced", "reframed")
    )
    assert full.predicted == pytest.approx(reduced.predicted, rel=1e-5, abs=1e-6)
    assert (reduced.predicted > 0).mean() > 0.5


def test_a_table_without_the_block_s_columns_takes_its_neutral_values(case, demo):
    study, block, particle = case
    table = study.frame(particle).drop(columns=list(block.prior.names))
    if block.neutral is None:
        with pytest.raises(EtcflowError, match="lack the column"):
            particle_array(table, study.space)
        return
    (filled,) = particle_array(table, study.space)
    with_block, without = (s.space.traits(p, [30.0]) for s, p in ((study, filled), (demo, filled)))
    assert with_block.log_burdens == pytest.approx(without.log_burdens)
    assert np.all(with_block.maintenance == 1) and with_block.saturation == study.saturation


def test_a_block_acts_only_in_its_own_datasets(case, demo):
    study, block, particle = case
    if block is study.space.thermal:
        assert block.datasets is None
        return
    confined = demo.with_block(replace(block, datasets=frozenset({"anaerobic"})))
    found = Evaluator(confined).run(particle[None]).predicted[0]
    everywhere = Evaluator(study).run(particle[None]).predicted[0]
    nowhere = Evaluator(demo).run(particle[None, : len(demo.prior.names)]).predicted[0]
    own = study.observations["dataset"] == "anaerobic"
    assert found == pytest.approx(np.where(own, everywhere, nowhere))
    assert found != pytest.approx(nowhere)
