"""Where a member's descent begins. Its objective is the same whichever it is.

A prior draw itself is a poor start: a few of its enzymes stop all growth, and the gradient shows
only the worst of them. From nearer the prior mean, all of them are met on the way out together.
"""

import numpy as np

from etcmodel.prior import Prior
from solvers.program import Floats

COOLING = 1.7  # standard deviations of Tm
MELTED_KELVIN = 2.0  # how far below the hottest living culture cooling may take a Tm
APART_KELVIN = 8.0


def shrunk(prior: Prior, anchor: Floats, hottest_kelvin: float) -> Floats:
    return prior.mean + 0.7 * (anchor - prior.mean)


def cooled(prior: Prior, anchor: Floats, hottest_kelvin: float) -> Floats:
    """An enzyme has no gradient by its Tm until it begins to melt.

    With every Tm lowered, a member sees which enzymes could explain a sudden change with heat. The
    prior draws the others back.
    """
    particle = prior.mean + 0.5 * (anchor - prior.mean)
    tm, topt = prior.where("Tm"), prior.where("Topt")
    cooling = COOLING * prior.sd[tm]
    floor = np.minimum(anchor[tm], hottest_kelvin - MELTED_KELVIN)
    particle[tm] = np.maximum(particle[tm] - cooling, floor)
    lowered = np.minimum(particle[topt] - cooling, particle[tm] - APART_KELVIN)
    particle[topt] = np.where(prior.sd[topt] > 0, lowered, particle[topt])
    return particle
