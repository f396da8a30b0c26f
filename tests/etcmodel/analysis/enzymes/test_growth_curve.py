import numpy as np
import pytest

from etcmodel import Evaluator
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.growth_curve import cardinal_temperatures, growth_curve
from etcmodel.analysis.enzymes.scan import scan_growth
from tests.ensembles import ensemble, near_truth, predict, with_network
from tests.particles import thermal_of


def test_the_curve_is_the_evaluators(demo):
    members = ensemble(demo, 5, 0.2)
    curve = growth_curve(scan_growth(members)).query("dataset == 'anaerobic'")
    plain = predict(demo, members.particles, curve["temperature"], "anaerobic")
    expected = np.quantile(plain, [0, 0.5, 1], axis=0).T
    np.testing.assert_allclose(curve[["low", "median", "high"]], expected, atol=1e-9)
    assert list(curve["growing"]) == list((plain > 0).sum(axis=0))
    assert curve.loc[~curve["extrapolated"], "temperature"].agg(["min", "max"]).tolist() == [12, 43]
    assert (curve["measured_low"] >= 0).all()


@pytest.mark.parametrize("warmer", [0, 25])  # the second leaves the grid far behind
def test_optimum_and_upper_limit_match_a_fine_scan(demo, warmer):
    particle = near_truth(demo, 1)
    thermal_of(demo.prior, particle)[..., :2] += warmer
    found = cardinal_temperatures(scan_growth(Ensemble(Evaluator(demo), particle)))
    celsius = np.arange(25, 50, 0.02) + warmer
    (growth,) = predict(demo, particle, celsius)
    optimum, peak, limit = found.query("dataset == 'aerobic'")["median"]
    assert optimum == pytest.approx(celsius[growth.argmax()], abs=0.15)
    assert peak == pytest.approx(growth.max(), rel=1e-3)
    assert limit == pytest.approx(celsius[growth > 0.01 * growth.max()].max(), abs=0.15)


def test_a_flat_peaks_optimum_is_its_middle(demo):
    capped = demo.dataset("aerobic").network.with_bounds({"GROWTH": (0, 0.3)})
    study, celsius = with_network(demo, "aerobic", capped), np.arange(15, 45, 0.05)
    flat = celsius[predict(study, near_truth(demo, 1), celsius)[0] > 0.3 - 1e-8]
    optimum = cardinal_temperatures(scan_growth(ensemble(study, 1)))["median"][0]
    assert optimum == pytest.approx(flat.mean(), abs=0.5)
