import numpy as np
import pytest

from catalog.turnover import ecoli as published
from etcmodel.turnover.fluxes.fit import Measurement, fit_fluxes


def test_the_fit_meets_the_data_then_spends_the_rest_on_atp(small):
    measured = [Measurement({"EX_glc": 1}, -4.0), Measurement({"BIOMASS": 1}, 0.25)]
    fluxes = dict(
        zip(small.network.reactions, fit_fluxes(small.network, measured).fluxes, strict=True)
    )
    # 8 pyruvate: 3 for biomass and 5 respired. ATP is 8 + 60, less 15 for growth.
    assert [fluxes[r] for r in ("RESP", "FERM", "ATPM")] == pytest.approx([5, 0, 53], abs=0.05)


def test_carbon_13_fluxes_fit_as_in_the_paper(ecoli):
    measured = published.carbon13_fluxes()["glucose"]
    fit = fit_fluxes(ecoli.network, measured)
    assert np.corrcoef(fit.fitted, [m.value for m in measured])[0, 1] > 0.99
    assert fit.fluxes[ecoli.network.column(ecoli.network.growth)] == pytest.approx(0.65, abs=0.02)
    for absent in ("EX_gal_e", "EX_glyc_e", "EX_succ_e"):
        assert fit.fluxes[ecoli.network.column(absent)] >= 0
    assert abs(ecoli.network.stoichiometry @ fit.fluxes).max() < 1e-6


@pytest.mark.parametrize("norm", [1, 2])
def test_a_flux_that_the_file_fixes_below_zero_is_kept(small, norm):
    network = small.network.with_bounds({"EX_o2": (-3, -3)})
    measured = [Measurement({"EX_glc": 1}, -4.0), Measurement({"BIOMASS": 1}, 0.1)]
    fit = fit_fluxes(network, measured, norm)
    assert fit.fluxes[network.column("EX_o2")] == pytest.approx(-3)
    assert fit.fitted == pytest.approx([-4, 0.1], abs=1e-2)
