"""A draw of the model's error for one member, which then fits the data less that error.

Near a member the model is linear, so the parameters can be integrated out, which leaves a normal
distribution with a row for each measurement. Drawing the error from that, and then the parameters
given the error, samples both, and the descent still sees only independent residuals.
"""

import numpy as np

from etcmodel.evaluation.outcomes import Outcomes
from etcmodel.likelihood import Likelihood
from etcmodel.model_error import LOG_HYPERPRIOR, SCALES, choose, log_normal
from etcmodel.prior import Prior
from solvers.program import Floats

SWEEPS = 3  # of Gibbs sampling, where several quantities can each be blamed for a misfit


def draw_error(
    likelihood: Likelihood,
    prior: Prior,
    particle: Floats,
    outcomes: Outcomes,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The discrepancy of each observation, and the scale on its σ."""
    assert outcomes.jacobian is not None
    rows, predicted = np.flatnonzero(likelihood.side == 0), outcomes.predicted[0]
    jacobian, sd = outcomes.jacobian[0][rows], likelihood.sd[rows]
    # All is in units of σ. The errors are those that the linear model has at the prior mean.
    errors = ((likelihood.observed - predicted)[rows] + jacobian @ (particle - prior.mean)) / sd
    slopes = jacobian.toarray() * prior.sd / sd[:, None]
    from_prior = slopes @ slopes.T
    quantities = list(likelihood.learned.values())
    parts = [np.searchsorted(rows, quantity.rows) for quantity in quantities]
    shapes = [quantity.covariance(predicted[quantity.rows]) for quantity in quantities]
    scales, smooth = np.ones(len(rows)), np.zeros_like(from_prior)
    for _ in range(SWEEPS if len(parts) > 1 else 1):
        for part, shape in zip(parts, shapes, strict=True):
            block = np.ix_(part, part)
            scales[part], smooth[block] = 1.0, 0.0
            # Given the other quantities, this one's errors have this mean and covariance.
            precision = np.linalg.inv(from_prior + smooth + np.diag(scales**2))
            covariance = np.linalg.inv(precision[block])
            own = covariance @ (precision[part] @ errors)
            weights = _log_weights(own, covariance - np.eye(len(part)), shape)
            (scale,), (amplitude,) = choose(weights, rng, 1)
            scales[part], smooth[block] = scale, amplitude**2 * shape
    # Matheron's rule: a draw from the prior is corrected by what it misses of the data.
    rest = from_prior + np.diag(scales**2)
    drawn, other = (_normal(covariance, rng) for covariance in (smooth, rest))
    drawn += smooth @ np.linalg.solve(smooth + rest, errors - drawn - other)
    discrepancy, scale_of = np.zeros(len(predicted)), np.ones(len(predicted))
    discrepancy[rows], scale_of[rows] = drawn * sd, scales
    return discrepancy, scale_of


def _log_weights(errors: Floats, from_prior: Floats, shape: Floats) -> Floats:
    """The (scale, amplitude) posterior of one quantity."""
    values, vectors = np.linalg.eigh(from_prior)
    errors, shape, found = errors @ vectors, vectors.T @ shape @ vectors, []
    for scale in SCALES:
        sd = np.sqrt(np.maximum(values, 0) + scale**2)
        density = log_normal(errors / sd, shape / np.outer(sd, sd), np.ones(1))[0]
        found.append(density - np.log(sd).sum())
    return LOG_HYPERPRIOR + np.array(found)


def _normal(covariance: Floats, rng: np.random.Generator) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors @ (np.sqrt(np.maximum(values, 0)) * rng.standard_normal(len(values)))
