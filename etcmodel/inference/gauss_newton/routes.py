"""The residuals that lead a culture onto the route that its measured fluxes show.

They follow the extra protein that this route needs over the best other one. That changes smoothly
where the fluxes jump, so it leads to the right route and then keeps the member from leaving it.

Each function gives the fluxes' own (residuals, weights), and then the (residuals, weights, sides)
of that extra protein.
"""

import numpy as np

from etcmodel.inference.gauss_newton.layout import OUTLIER
from solvers.program import Floats

SCALE = 0.005  # the share of the protein that counts as one standard deviation
KNEE = 4.0  # Past this residual the cost rises linearly, so that no one flux outweighs the rest.
# The share by which the right route is made the cheaper, at first and in the end.
FIRST_MARGIN, MARGIN = 0.001, 0.003


def towards_routes(extra: Floats) -> tuple[Floats, Floats]:
    """The extra protein stands in for the fluxes."""
    linear = (extra + FIRST_MARGIN) / SCALE
    root = np.sqrt(np.maximum(2 * KNEE * linear - KNEE**2, KNEE**2))
    residuals, weights = np.where(linear > KNEE, root, linear), KNEE / root / SCALE
    return np.zeros((2, len(extra))), np.array([residuals, weights, np.ones(len(extra))])


def on_routes(extra: Floats, misfits: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """The fluxes count, and a tie with a wrong route costs as much as an outlier.

    On a wrong route, a flux costs the lesser of its misfit and the change of route. So a value that
    no likely parameters give is left as an outlier.
    """
    wrong, root = extra > 0, np.sqrt(OUTLIER**2 + 2 * OUTLIER * np.maximum(extra, 0) / SCALE)
    residuals = np.where(wrong, root, OUTLIER * (1 + extra / MARGIN))
    weights = np.where(wrong, OUTLIER / root / SCALE, OUTLIER / MARGIN)
    left = wrong & (np.abs(misfits) <= root)
    counted = ~wrong | (left & (np.abs(misfits) > OUTLIER))
    # A wrong route never costs less than the tie, even where its flux happens to fit.
    own = np.array([np.where(counted, misfits, OUTLIER * left), slopes * counted])
    return own, np.array([residuals * ~left, weights * ~left, np.ones(len(extra))])
