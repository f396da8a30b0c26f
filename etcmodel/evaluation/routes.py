"""What it would cost a batch culture to take the route that a measured flux shows.

With one pool of protein, the fastest culture takes the one route that needs least of it. A flux
therefore jumps when another route becomes cheaper, and its own gradient gives no sign of that. The
difference in protein between the routes does, on either side of the jump.
"""

from typing import NamedTuple

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.readout import Readout
from etcmodel.evaluation.state import States
from etcmodel.network.network import NO_LIMIT
from etcmodel.parameters.traits import Demands
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN, FluxQuestion, Objective
from solvers.program import Floats, Indices, SolverFailure

NEAR_SIGMAS = 1.5  # A flux this close to its target is on the route that the target shows.


class RouteCosts(NamedTuple):
    """For some observations: ln(least protein with the flux near its target / least without).

    The value is negative where the cheapest route is near.
    """

    rows: Indices
    conditions: Indices
    values: Floats
    gradients: Floats | None
    failures: dict[int, SolverFailure]  # by condition


class Routes:
    def __init__(self, culture: Culture, readout: Readout) -> None:
        self._culture, self._names = culture, list(culture.named_fluxes)
        wanted = (readout.fluxes[2] != self._names.index(GROWTH)) & (not culture.chemostat)
        self.rows, self._conditions, self._columns = (line[wanted] for line in readout.fluxes)
        seen = [culture.dataset.observations[row] for row in self.rows - readout.rows.start]
        # A limit such as "<0.1" is met by anything on its one side.
        self._below = np.array([np.inf if o.relation == "<" else NEAR_SIGMAS * o.sd for o in seen])
        self._above = np.array([np.inf if o.relation == ">" else NEAR_SIGMAS * o.sd for o in seen])
        self._remembered: tuple[bytes, Floats] | None = None

    def compare(
        self, demands: Demands, targets: Floats, cheapest: States, derivatives: bool
    ) -> RouteCosts:
        """`cheapest` has each condition's least-protein state, at whose growth routes compete."""
        at = self._conditions
        growth = cheapest[GROWTH][at].round(9)
        least, most = self._ranges(demands, growth)
        # A target that no state has is moved to the nearest value that one has.
        centre = np.clip(targets[self.rows], least, most)
        low, high = centre - self._below, centre + self._above
        flux, known = cheapest.readings[at, self._columns], cheapest.found[at] & np.isfinite(centre)
        near = (low <= flux) & (flux <= high)

        # The rival of a state that is not near is the best that is. Otherwise it lies on each side.
        unlimited = np.full(len(at), np.inf)
        asked = np.array([~near, near & (low > least), near & (high < most)]) & known
        which, side = asked.T.nonzero()
        if not len(which):
            return RouteCosts(which, which, np.empty(0), None, {})
        lower = np.array([low, -unlimited, high])[side, which]
        upper = np.array([high, low, unlimited])[side, which]
        rivals = self._ask((), which, lower, upper, growth, demands)
        protein = np.where(rivals.found, rivals[PROTEIN], np.inf)
        order = np.lexsort((protein, which))
        best = order[np.unique(which[order], return_index=True)[1]]
        best = best[np.isfinite(protein[best]) & (cheapest[PROTEIN][at[which[best]]] > 0)]

        chosen = which[best]
        sign, own = np.where(near[chosen], -1.0, 1.0), cheapest[PROTEIN][at[chosen]]
        gradients = None
        if derivatives:
            column = np.full(len(best), cheapest.column(PROTEIN))
            gradients = rivals.gradients(best, column) * (sign / protein[best])[:, None]
            gradients -= cheapest.gradients(at[chosen], column) * (sign / own)[:, None]
        failures = {int(at[which[k]]): failure for k, failure in rivals.failures.items()}
        values = sign * np.log(protein[best] / own)
        return RouteCosts(self.rows[chosen], at[chosen], values, gradients, failures)

    def _ranges(self, demands: Demands, growth: Floats) -> Floats:
        """The least and most of each flux at this growth with any protein, or NaN.

        They only guide the choice of targets, so the stated maintenance and kcats serve for all.
        """
        if self._remembered is None or self._remembered[0] != growth.tobytes():
            culture, ranges = self._culture, np.full((2, len(growth)), np.nan)
            stated = [culture.maintenance(c.celsius) for c in culture.dataset.conditions]
            maintenance = None if demands.maintenance is None else np.array(stated, float)
            plain = Demands(np.zeros_like(demands.log_burdens), np.inf, maintenance)
            for column in np.unique(self._columns).tolist():
                which, name = np.flatnonzero(self._columns == column), self._names[column]
                for end, upwards in zip(ranges, (False, True), strict=True):
                    objective = (Objective(name, upwards),)
                    found = self._ask(objective, which, -NO_LIMIT, NO_LIMIT, growth, plain)
                    end[which] = np.where(found.found, found[name], np.nan)
            self._remembered = growth.tobytes(), ranges
        return self._remembered[1]

    def _ask(
        self,
        objectives: tuple[Objective, ...],
        which: Indices,
        lower: Floats | float,
        upper: Floats | float,
        growth: Floats,
        demands: Demands,
    ) -> States:
        """One state for each observation in `which`, with its flux between these bounds."""
        at, columns = self._conditions[which], self._columns[which]
        bounds = {
            self._names[column]: (np.where(own, lower, -np.inf), np.where(own, upper, np.inf))
            for column in np.unique(columns).tolist()
            for own in [columns == column]
        }
        bounds[GROWTH] = (growth[which], growth[which])
        if demands.maintenance is not None:
            bounds[MAINTENANCE] = (demands.maintenance[at], demands.maintenance[at])
        conditions = [self._culture.dataset.conditions[k] for k in at.tolist()]
        question = FluxQuestion(objectives, bounds)
        return self._culture.ask(question, conditions, demands.log_burdens[at], demands.pool)
