"""What it would cost a culture to take the route that a measured flux shows.

At its growth and uptake, a culture takes the route that needs least protein. A flux therefore jumps
when another route becomes cheaper, and its own gradient gives no sign of that. The difference in
protein between the routes does, on either side of the jump.
"""

from typing import NamedTuple

import numpy as np

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.readout import Readout
from etcmodel.evaluation.state import States
from etcmodel.parameters.traits import Demands
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN, SUBSTRATE, FluxQuestion, Objective
from solvers.program import Floats, Indices, SolverFailure

AMPLE = 100.0  # g/gDW: a pool that limits nothing
WIDEST_SIGMAS = 20.0  # No route is sought for a measurement that is further from every state.


class RouteCosts(NamedTuple):
    """For some observations: ln(least protein with the flux near its measurement / least without).

    Near is at least as close as the flux's target. The value is negative if the cheapest route is.
    """

    rows: Indices
    conditions: Indices
    values: Floats
    gradients: Floats | None
    failures: dict[int, SolverFailure]  # by condition


NO_COSTS = RouteCosts(np.empty(0, int), np.empty(0, int), np.empty(0), None, {})


class Routes:
    def __init__(self, culture: Culture, readout: Readout) -> None:
        self._culture, self._names = culture, list(culture.named_fluxes)
        self._driver = SUBSTRATE if culture.chemostat else GROWTH
        drives = readout.fluxes[2] == self._names.index(self._driver)
        self._driver_rows, self._driven = (line[drives] for line in readout.fluxes[:2])
        others = ~drives & (readout.fluxes[2] != self._names.index(GROWTH))
        self.rows, self._conditions, self._columns = (line[others] for line in readout.fluxes)
        self._dilution = np.array([c.dilution for c in culture.dataset.conditions])
        seen = [culture.dataset.observations[row] for row in self.rows - readout.rows.start]
        self._observed = np.array([o.value for o in seen])
        self._window = self._observed + np.outer([-1, 1], [WIDEST_SIGMAS * o.sd for o in seen])
        # A limit such as "<0.1" is met by anything on its one side.
        self._below = np.array([np.inf if o.relation == "<" else 0.0 for o in seen])
        self._above = np.array([np.inf if o.relation == ">" else 0.0 for o in seen])
        self._remembered: tuple[bytes, Floats] | None = None

    def compare(
        self, demands: Demands, targets: Floats, cheapest: States, derivatives: bool
    ) -> RouteCosts:
        """`cheapest` has each condition's least-protein state, as `Needs` gives it."""
        if np.isnan(targets[self.rows]).all():
            return NO_COSTS
        at, level = self._conditions, np.full(len(self._dilution), np.nan)
        # Routes compete at the target for growth, or at that for a chemostat's uptake.
        level[self._driven] = targets[self._driver_rows]
        reached = np.where(cheapest.found, cheapest[self._driver], np.nan)
        # A chemostat that has to take up more than its target is at its best yield, with no choice.
        forced = reached > level * (1 + 1e-9)
        level = np.where(np.isnan(level), reached.round(9), np.where(forced, np.nan, level))[at]
        least, most = self._ranges(demands, level)
        # A measurement that no state has is moved to the nearest value that one has.
        centre = np.clip(self._observed, least, most)
        reach = np.abs(targets[self.rows] - self._observed)
        low, high = centre - reach - self._below, centre + reach + self._above
        flux, known = cheapest.readings[at, self._columns], cheapest.found[at] & ~np.isnan(low)
        near = (low <= flux) & (flux <= high)

        # The rival of a state that is not near is the best that is. Otherwise it lies on each side.
        unlimited = np.full(len(at), np.inf)
        asked = np.array([~near, near & (low > least), near & (high < most)]) & known
        which, side = asked.T.nonzero()
        if not len(which):
            return NO_COSTS
        lower = np.array([low, -unlimited, high])[side, which]
        upper = np.array([high, low, unlimited])[side, which]
        rivals = self._ask((), which, lower, upper, level, demands)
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

    def _ranges(self, demands: Demands, level: Floats) -> Floats:
        """The least and most of each flux at these levels with any protein, or NaN.

        They only guide the choice of targets, so the stated maintenance and kcats serve for all.
        """
        if self._remembered is None or self._remembered[0] != level.tobytes():
            culture, ranges = self._culture, np.full((2, len(level)), np.nan)
            stated = [culture.maintenance(c.celsius) for c in culture.dataset.conditions]
            maintenance = None if demands.maintenance is None else np.array(stated, float)
            plain = Demands(np.zeros_like(demands.log_burdens), AMPLE, maintenance)
            for column in np.unique(self._columns).tolist():
                which = np.flatnonzero((self._columns == column) & np.isfinite(level))
                name, (lower, upper) = self._names[column], self._window[:, which]
                for end, upwards in zip(ranges, (False, True), strict=True) if len(which) else ():
                    objective = (Objective(name, upwards),)
                    found = self._ask(objective, which, lower, upper, level, plain)
                    end[which] = np.where(found.found, found[name], np.nan)
            self._remembered = level.tobytes(), ranges
        return self._remembered[1]

    def _ask(
        self,
        objectives: tuple[Objective, ...],
        which: Indices,
        lower: Floats,
        upper: Floats,
        level: Floats,
        demands: Demands,
    ) -> States:
        """One state for each observation in `which`, with its flux between these bounds."""
        at, columns = self._conditions[which], self._columns[which]
        bounds = {
            self._names[column]: (np.where(own, lower, -np.inf), np.where(own, upper, np.inf))
            for column in np.unique(columns).tolist()
            for own in [columns == column]
        }
        bounds[GROWTH] = (level[which], level[which])
        if self._culture.chemostat:
            bounds[GROWTH] = (self._dilution[at], self._dilution[at])
            bounds[SUBSTRATE] = (np.full(len(at), -np.inf), level[which])
        if demands.maintenance is not None:
            bounds[MAINTENANCE] = (demands.maintenance[at], demands.maintenance[at])
        conditions = [self._culture.dataset.conditions[k] for k in at.tolist()]
        question = FluxQuestion(objectives, bounds)
        return self._culture.ask(question, conditions, demands.log_burdens[at], demands.pool)
