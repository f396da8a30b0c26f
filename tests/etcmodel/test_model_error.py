"""The learned discrepancy and noise scale, against dense normal distributions."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from etcmodel.evaluation.outcomes import Outcomes, Wants
from etcmodel.inference.search import drive, infer
from etcmodel.likelihood import Likelihood
from etcmodel.model_error import AMPLITUDES, BROAD_KELVIN, HOT_KELVIN, LOG_HYPERPRIOR, SCALES
from etcmodel.prior import Prior
from tests.searches import resume, searching

CELSIUS = np.array([10.0, 18, 24, 27, 30, 33, 36, 40])
SHAPE = np.array([0.2, 0.4, 0.7, 0.85, 1.0, 1.0, 0.9, 0.4])
OBSERVED = SHAPE + np.array([0.02, -0.05, 0.12, 0.15, 0.04, -0.1, -0.13, 0.05])
SD = 0.02


def observations(**columns):
    fixed = {"dataset": "d", "dilution": 0.0, "medium": "", "observable": "growth", "sd": SD}
    flags = {"ceiling": False, "driver": False, "relation": "=", "pooled": True}
    table = {"temperature": CELSIUS, "observed": OBSERVED, "learns_error": True}
    return pd.DataFrame(fixed | flags | table | columns)


def grid(predicted):
    """For each scale and amplitude: the log joint density, and the two covariances."""
    levels = Likelihood(observations()).learned["d", "growth"].levels(predicted, CELSIUS)
    shape = sum(
        np.outer(level, level) * np.exp(-0.5 * ((CELSIUS[:, None] - CELSIUS) / length) ** 2)
        for level, length in zip(levels, (BROAD_KELVIN, HOT_KELVIN), strict=True)
    )
    for (i, j), prior in np.ndenumerate(LOG_HYPERPRIOR):
        smooth = AMPLITUDES[j] ** 2 * shape
        total = smooth + (SCALES[i] * SD) ** 2 * np.eye(len(shape))
        yield prior + multivariate_normal(predicted, total).logpdf(OBSERVED), smooth, total


def errors(count):
    """Draws from the posterior of the error, where the model predicts SHAPE."""
    quantity = Likelihood(observations()).learned["d", "growth"]
    return quantity.draw(SHAPE, np.random.default_rng(0), count)


def test_the_density_is_that_of_a_mixture_of_normals():
    predicted = np.array([SHAPE, 0.8 * SHAPE, np.where(CELSIUS > 30, np.nan, SHAPE)])
    found = Likelihood(observations()).log_density(predicted)
    exact = [logsumexp([density for density, *_ in grid(row)]) for row in predicted[:2]]
    assert found[:2] == pytest.approx(exact, abs=0.01) and np.isnan(found[2])
    assert Likelihood(observations()).log_density(SHAPE) == pytest.approx(found[0])


def test_limits_and_datasets_whose_sd_covers_the_error_keep_their_sd():
    for columns in ({"learns_error": False}, {"relation": "<"}):
        likelihood = Likelihood(observations(**columns))
        assert likelihood.log_density(SHAPE) == likelihood.log_densities(SHAPE).sum()
        assert likelihood.record() == {"errors": "independent normal"}
    assert Likelihood(observations()).residuals(SHAPE) == pytest.approx((SHAPE - OBSERVED) / SD)


def test_draws_have_the_posterior_s_mean_and_variance():
    densities, means, squares = [], [], []
    for density, smooth, total in grid(SHAPE):
        gain = smooth @ np.linalg.inv(total)
        densities.append(density)
        means.append(gain @ (OBSERVED - SHAPE))
        squares.append(np.diag(smooth - gain @ smooth) + means[-1] ** 2)
    weights = np.exp(densities - logsumexp(densities))
    drawn = errors(8000).corrected(SHAPE, CELSIUS) - SHAPE
    mean, free = weights @ means, SHAPE < 0.9  # Near the peak, the hot part is cut off.
    assert drawn.mean(axis=0)[free] == pytest.approx(mean[free], abs=0.003)
    assert drawn.var(axis=0)[free] == pytest.approx((weights @ squares - mean**2)[free], rel=0.1)


def test_the_hot_part_makes_no_new_peak():
    draws, asked = errors(500), (np.ones(1), np.full(1, 44.0))
    whole, broad = (draws.corrected(*asked, hot_part=hot) for hot in (True, False))
    assert (whole <= np.maximum(broad, OBSERVED.max()) + 1e-12).all()
    assert whole.std() > 2 * broad.std()


def test_growth_is_never_negative_and_another_medium_has_an_error_of_its_own():
    draws = errors(2000)
    faint = draws.corrected(np.array([0.0, 1e-4]), np.array([45.0, 46.0]))
    assert not faint[:, 0].any() and faint.min() == 0 < faint.max()
    own, other = (draws.corrected(SHAPE, CELSIUS, (0.0, m))[:, 3] - SHAPE[3] for m in ("", "LB"))
    assert own.mean() > 0.03 and abs(other.mean()) < 0.01
    amplitude = np.sqrt(np.mean(draws.amplitudes**2))
    assert other.std() == pytest.approx(amplitude * np.sqrt(SHAPE[3] * OBSERVED.max()), rel=0.1)


class Height:
    """One parameter multiplies a curve of the wrong shape."""

    prior = Prior(("height",), np.ones(1), np.full(1, 0.2))

    def __init__(self, **columns):
        self.observations = observations(**columns)

    def run(self, particles, wants=Wants.SCORES, targets=None):
        predicted = particles * SHAPE

        def each(matrix):
            return np.fromiter((sp.csr_array(matrix) for _ in particles), object)

        return Outcomes(
            np.zeros(len(particles)),
            np.zeros((len(particles), 1)),
            predicted,
            np.zeros(predicted.shape, np.int8),
            jacobian=each(SHAPE[:, None]),
            protein=np.full(predicted.shape, np.nan),
            protein_jacobian=each((len(SHAPE), 1)),
        )


@pytest.mark.parametrize("datasets", ["d", list("dededede")])
def test_gauss_newton_samples_the_posterior_with_the_error_integrated_out(datasets):
    target, heights = Height(dataset=datasets), np.linspace(0.4, 1.6, 200)[:, None]
    log = Likelihood(target.observations).log_density(heights * SHAPE)
    weights = np.exp(log + target.prior.log_density(heights) - log.max())
    mean = np.average(heights[:, 0], weights=weights)
    sd = np.sqrt(np.average((heights[:, 0] - mean) ** 2, weights=weights))
    found = infer(target, population=100).particles["height"]
    assert sd > 3 * SD / np.linalg.norm(SHAPE)  # which is the deviation that σ alone gives
    assert found.mean() == pytest.approx(mean, abs=0.4 * sd)
    assert found.std() == pytest.approx(sd, rel=0.25)


def test_a_search_resumes_while_it_learns_the_error():
    target = Height()
    whole = searching("gauss-newton", target, population=3)
    while "scale" not in whole.advance().state:
        pass
    whole.advance()
    resumed = resume(searching("gauss-newton", target, population=3), whole)
    ends = [list(drive(search))[-1] for search in (whole, resumed)]
    assert ends[0].finished and np.array_equal(ends[0].particles, ends[1].particles)
