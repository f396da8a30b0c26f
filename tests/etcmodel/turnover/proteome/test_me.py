import pytest

from catalog.turnover import schmidt


def test_the_me_model_grows_as_an_independent_implementation_does(data_dir):
    vector = schmidt.published_vectors()["kappmax-ml"]
    model = schmidt.me_setup(gluconate_bypass=True).build(vector)
    growth, mass = model.grow("EX_glc__D_e")
    assert (growth, model.grow("EX_ac_e").growth) == pytest.approx((0.8755, 0.4120), abs=1e-3)
    rna = mass.sum() * (0.087 + growth / 4.5)
    assert mass.sum() + rna == pytest.approx(model.budget, rel=0.05)
    assert schmidt.me_setup().build(vector).grow("EX_glc__D_e").growth == pytest.approx(
        0.813, abs=2e-3
    )
