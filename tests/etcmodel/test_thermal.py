import numpy as np
import pytest

from etcmodel.parameters.thermal import thermal_prior
from etcmodel.thermal import ZERO_CELSIUS, Maintenance, Thermal, Unfolding
from solvers import EtcflowError


def curves(tm, topt, gap=np.nan, reference_tm=None):
    unfolding = Unfolding(np.array([400.0]), np.array([gap]), reference_tm)
    return Thermal(unfolding, np.array([[tm, topt, -6300.0]]))


def at(function, *kelvin):
    return function(np.array(kelvin) - ZERO_CELSIUS)[:, 0]


@pytest.mark.parametrize(
    ("tm", "reference_tm"), [(324.0, None), (290.0, 324.5), (324.0, 324.5), (365.0, 324.5)]
)
@pytest.mark.parametrize("gap", [np.nan, 4.0])
def test_half_is_folded_at_tm_and_activity_peaks_at_topt(tm, reference_tm, gap):
    topt = tm - 5
    thermal = curves(tm, topt, gap, reference_tm)
    native = np.exp(at(thermal.log_native, tm - 8, tm, tm + 8))
    assert native[0] > 0.9 and native[1] == pytest.approx(0.5) and native[2] < 0.1
    assert at(thermal.log_rate, topt) == pytest.approx(0, abs=1e-9)
    below, peak, above = at(thermal.log_burden, topt - 0.01, topt, topt + 0.01)
    assert peak < below and peak < above


def test_a_measured_t90_keeps_its_distance_from_tm():
    for tm in (318.0, 326.0):
        assert np.exp(at(curves(tm, 305.0, 4.0).log_native, tm + 4)) == pytest.approx(0.1)


@pytest.mark.parametrize("gap", [-1.0, 0.0, 40.0])
def test_an_unusable_t90_falls_back_on_length(gap):
    expected = at(curves(324.0, 305.0).log_burden, 300.0, 320.0)
    assert at(curves(324.0, 305.0, gap).log_burden, 300.0, 320.0) == pytest.approx(expected)


def test_burdens_stay_finite_far_past_melting():
    assert np.isfinite(at(curves(305.0, 250.0, 0.05).log_burden, 274.0, 373.0)).all()


@pytest.mark.parametrize("reference_tm", [None, 324.5])
@pytest.mark.parametrize("gap", [np.nan, 4.0])
def test_a_moved_enzyme_still_unfolds_as_it_warms(gap, reference_tm):
    for shift in range(-60, 40, 3):
        moved = curves(324.0, 305.0, gap, reference_tm).moved(np.array([shift, 0, 0]))
        tm = 324.0 + shift
        native = np.exp(at(moved.log_native, tm - 8, tm, tm + 8, tm + 40))
        assert native[0] > 0.9 and native[1] == pytest.approx(0.5) and native[2:].max() < 0.1
        assert moved.topt == min(305.0, tm - 1)


def test_maintenance_is_clamped():
    curve = Maintenance("ATPM", 1.0, step=2.0, midpoint=30.0, clamp=(5.0, 30.0))
    assert curve.flux(30.0) == curve.flux(45.0) == 2.0


def test_draws_keep_tm_above_topt_or_say_that_they_cannot():
    names, sd = ["A"], np.array([5.0, 13.0, 1.0])
    draws = thermal_prior(names, np.array([310.0, 315.0, 0.0]), sd).draw(
        np.random.default_rng(0), 500
    )
    assert (draws[:, 0] > draws[:, 1]).all()
    with pytest.raises(EtcflowError, match="A_Tm"):
        thermal_prior(names, np.array([200.0, 400.0, 0.0]), sd).draw(np.random.default_rng(0), 1)


@pytest.mark.parametrize("reference_tm", [None, 324.5])
@pytest.mark.parametrize("coldest_tm", [-np.inf, 322.0])
def test_the_gradient_matches_finite_differences(reference_tm, coldest_tm):
    rng, count, celsius = np.random.default_rng(0), 300, np.array([5.0, 30.0, 45.0, 60.0])
    gaps = np.where(rng.random(count) < 0.5, np.nan, rng.uniform(2, 12, count))
    unfolding = Unfolding(rng.uniform(80, 1500, count), gaps, reference_tm, coldest_tm)
    tm = rng.uniform(308, 340, count)
    values = np.column_stack([tm, tm - rng.uniform(0.1, 30, count), rng.normal(-6300, 2000, count)])
    exact = Thermal(unfolding, values).log_burden_gradient(celsius)
    for k, step in enumerate(np.diag([1e-5, 1e-5, 1.0])):
        up, down = (Thermal(unfolding, values + s).log_burden(celsius) for s in (step, -step))
        assert exact[..., k] == pytest.approx((up - down) / (2 * step[k]), rel=1e-5, abs=1e-7)
