from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from etcmodel.analysis.enzymes import next_measurement
from etcmodel.analysis.enzymes.next_measurement import next_measurements
from etcmodel.analysis.enzymes.scan import GrowthScan


def made_up(demo, count, seed, growth, fluxes):
    """A scan whose growth and fluxes are given functions of the members' Tm of ATP1."""
    rng, study = np.random.default_rng(seed), demo.select(["aerobic"])
    particles = demo.prior.draw(rng, count)
    z = (demo.frame(particles)["ATP1_Tm"].to_numpy()[:, None] - 322) / 5
    rates, nothing = growth(z, rng), np.zeros((count, 1, len(demo.enzymes)))
    grid, use = np.arange(rates.shape[1], dtype=float), rng.lognormal(-5, 1, nothing.shape)
    arrays = (rates, rates[:, :1], nothing, use, fluxes(z, rng)[:, None], rates[:, :3], *[None] * 3)
    members = SimpleNamespace(study=study, particles=particles)
    return next_measurements(
        members, [GrowthScan(study, study.datasets[0], "", True, grid, grid[:1], *arrays)]
    )


def test_the_reduction_is_that_of_a_linear_normal_model(demo, monkeypatch):
    monkeypatch.setattr(next_measurement, "SHUFFLES", 19)

    def growth(z, rng):
        return 0.3 + 0.01 * np.hstack((z, z, rng.normal(size=z.shape)))

    table = made_up(demo, 1500, 0, growth, lambda z, rng: np.ones((len(z), 4)))
    assert table["flux_reduction"].isna().all() and "flux" not in set(table["kind"])
    rows = table[table["reliable"]].set_index(["quantity", "temperature"])["reduction"]
    clipped = 0.91  # the deviation of a normal with its outer 5% pulled in

    def signal(sd, noise):
        return (clipped * sd) ** 2 / ((clipped * sd) ** 2 + noise**2)

    assert len(rows) == 4
    assert rows["ATP1"].item() == pytest.approx(2 / 3 * signal(5, 3.4), abs=0.03)
    expected = np.array([2, 2, 1]) / 3 * signal(0.01, 0.008)
    np.testing.assert_allclose(rows["growth"].sort_index(), expected, atol=0.03)


def test_chance_correlations_are_not_recommended(demo):
    def growth(z, rng):  # too narrow to measure, heavy-tailed, and related to nothing
        return 0.3 + 1e-5 * rng.standard_t(2, (len(z), 1))

    tables = [made_up(demo, 16, s, growth, lambda z, _: np.ones((16, 4))) for s in range(30)]
    assert np.median([table["reduction"][0] for table in tables]) > 0.15  # tempting
    assert sum(table["reliable"].any() for table in tables) <= 4


@pytest.mark.parametrize("peak", [0.5, 0.02])
def test_with_no_measured_growth_the_noise_follows_the_organisms_rate(demo, peak):
    def growth(z, rng):
        return peak * (1 + 0.05 * z)

    unmeasured = replace(demo, datasets=(replace(demo.dataset("chemostat"), name="aerobic"),))
    table = made_up(unmeasured, 100, 0, growth, lambda z, _: np.ones((len(z), 4)))
    row = table.set_index("kind").loc["growth"]
    assert row["noise_sd"] == pytest.approx(0.05 * peak, rel=0.05) and row["reliable"]
