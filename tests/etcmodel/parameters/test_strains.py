import numpy as np
import pandas as pd
import pytest

from catalog import load_study
from etcmodel import Evaluator
from etcmodel.analysis.strains.pairs import block_of
from etcmodel.evaluation.outcomes import Wants
from etcmodel.particles import particle_array


@pytest.fixture(scope="module")
def study():
    """The demo with every block, and a mutant in its aerobic culture."""
    table = pd.DataFrame({"temperature": [20, 30, 38], "growth": [0.1, 0.2, 0.1]})
    keys = {
        "extends": "demo",
        "fit": {"maintenance": {}, "shifts": {}, "kcats": {}},
        "datasets": {"mine": {"table": table, "strain": "mutant"}},
        "strains": {"mutant": {"genes": ["TDH3", "GDH1"], "stability_kelvin": 4}},
    }
    return load_study(keys).select(["aerobic", "mine"])


def test_derivatives_match_finite_differences_through_every_block(study):
    rng, prior, evaluator = np.random.default_rng(0), study.prior, Evaluator(study)
    particle = prior.mean + 0.3 * (prior.draw(rng, 1)[0] - prior.mean)
    own = study.space.parts[block_of(study, "mutant")]
    particle[own] = prior.sd[own] * [1.5, -1, 1, 1, -1, 0.5, -0.5, 0.5]
    jacobian = evaluator.run(particle[None], Wants.SCORES | Wants.DERIVATIVES).jacobian[0]
    for part in (*study.space.parts.values(), *range(own.start, own.stop)):
        direction = np.zeros(len(particle))
        direction[part] = rng.normal(0, prior.sd[part])
        up, down = evaluator.run(particle + np.outer([1e-5, -1e-5], direction)).predicted
        assert jacobian @ direction == pytest.approx((up - down) / 2e-5, rel=1e-4, abs=1e-7)
    assert np.count_nonzero(jacobian.toarray()[-3:, own].any(axis=0)) == 8
    assert not jacobian.toarray()[:-3, own].any()


def test_without_its_columns_a_strain_is_the_reference(study):
    table = study.frame(study.prior.draw(np.random.default_rng(1), 1))
    (particle,) = particle_array(table.filter(regex="^(?!strain_)"), study.space)
    ours, theirs = (study.space.traits(particle, [25, 40], name) for name in ("mine", "aerobic"))
    assert ours.log_burdens == pytest.approx(theirs.log_burdens)
    assert ours.maintenance == pytest.approx(theirs.maintenance)


def test_general_changes_are_mostly_small_and_a_gene_s_are_normal(study):
    block = block_of(study, "mutant")
    sizes = np.abs(block.sizes(block.prior.draw(np.random.default_rng(2), 20_000)))
    stability, shift = np.quantile(sizes[:, [0, 4]], [0.5, 0.9], axis=0).T
    assert stability == pytest.approx([0.64, 4], rel=0.05)
    assert shift == pytest.approx([4.9, 12], rel=0.05)
