"""The residuals that lead a culture onto the route that its measured fluxes show.

They follow the extra protein that this route needs over the best other one. That changes smoothly
where the fluxes jump, so it leads to the right route and then keeps the member from leaving it.
"""

import numpy as np

from etcmodel.inference.gauss_newton.layout import OUTLIER
from solvers.program import Floats

MARGIN = 0.001  # the share of the protein by which the right route is made the cheaper
SCALE = 0.005  # the share that counts as one standard deviation
KNEE = 4.0  # Past this residual the cost rises linearly, so that no one flux outweighs the rest.


def route_residuals(extra: Floats, measured: tuple[Floats, Floats] | None) -> tuple[Floats, Floats]:
    """(residuals, weights) of the fluxes, and (residuals, weights, sides) of the `extra` protein.

    `measured` has the fluxes' own residuals and weights, or is None if they are not to count. On a
    wrong route, a flux then costs the lesser of its misfit and the change of route. So a value that
    no kcats could give is left as an outlier.
    """
    linear, at_tie = (extra + MARGIN) / SCALE, MARGIN / SCALE
    root = np.sqrt(np.maximum(2 * KNEE * linear - KNEE**2, KNEE**2))
    residuals, weights = np.where(linear > KNEE, root, linear), KNEE / root / SCALE
    misfits, slopes = np.zeros((2, len(extra))) if measured is None else measured
    if measured is not None:
        wrong = extra > 0
        changing = wrong & (residuals**2 + OUTLIER**2 < misfits**2 + at_tie**2)
        staying = wrong & ~changing
        # Whichever of the two is not followed stays at a constant, so that the cost is continuous.
        misfits, slopes = np.where(changing, OUTLIER, misfits), slopes * ~changing
        residuals, weights = np.where(staying, at_tie, residuals), weights * ~staying
    return np.array([misfits, slopes]), np.array([residuals, weights, np.ones(len(extra))])
