"""Where a walk solves next. `t` is sign × row, so higher is better and needs more protein."""

import math
from dataclasses import dataclass

from solvers.walk.pieces import CLOSE

NEGLIGIBLE = 1e-7  # relative, in the row that is walked
MOST_RETREAT = 1e-4


@dataclass(slots=True)
class Steps:
    t: float
    bottom: float  # below this there is no answer
    top: float  # the answer is no higher
    foot: float  # where to look before climbing further
    lift: float = 1.0  # on the expected protein, so that fewer costs are capped
    retreated: float = CLOSE

    def retreat(self) -> bool:
        """After an infeasible solve: the top is known only to the solver's tolerance."""
        self.retreated *= 10
        self.t = self.top = self.t - self.retreated * max(1.0, abs(self.t))
        return self.retreated <= MOST_RETREAT

    def uncap(self, capped: float, slope: float) -> None:
        """After a state that fits the pool only at capped costs.

        On a piece so steep that a negligible step back is rid of the capped columns, lifting would
        only push their flux, and all other costs, below the tolerances.
        """
        if capped < NEGLIGIBLE * abs(self.t) * slope:
            self.t = self.top = self.t - max(2 * capped / slope, CLOSE * abs(self.t))
        else:
            self.lift *= 1024

    def advance(self, root: float, spare: float, reached: float) -> None:
        """Step towards the root, from a state that `reached` so far."""
        t = self.t
        if spare < 0:
            root = min(root, t - 0.1 * CLOSE * abs(t))
        # A long step magnifies the rounding in its piece, so leave room to step back.
        self.t, self.top = min(self.top, root), min(self.top, root + 1e-6 * abs(root - t))
        if spare > 0 and reached < self.foot < self.t:
            self.t, self.foot = self.foot, math.inf
