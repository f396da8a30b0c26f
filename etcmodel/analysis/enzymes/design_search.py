"""A small set of changed enzymes with which many particles reach a goal.

A particle reaches the goal if some flux state that meets it fits into the protein pool. For one
state, the protein is a sum over the enzymes, so the effect of any set of changes on it needs no
solve. The search keeps such states, or *routes*, for each particle: the cheapest with every enzyme
changed, and the cheapest under each set that it has tried. It adds the enzyme that brings the
particles closest on their best routes, and solves again. At the end it drops every enzyme that the
others make needless. So a particle with two melted enzymes, which neither change alone would
help to grow, still counts for both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etcmodel.analysis.enzymes.rescue_search import EnzymeChange
from etcmodel.evaluation.culture import Culture
from etcmodel.parameters.traits import Demands
from solvers.problem import GROWTH, MAINTENANCE, ByCondition, FluxQuestion
from solvers.program import Floats, Indices

LEEWAY = 1e-6  # A value this close to the goal reaches it.
LEAST_PROGRESS = 0.005  # An enzyme joins only if it takes this share off the shortfall.
LARGEST_LOG_BURDEN = 200.0  # Sums of such burdens stay finite.


@dataclass(frozen=True, eq=False)
class Goals:
    """What each particle has to reach, and what it has. Arrays have a row for each particle."""

    trial: EnzymeChange  # at the goal's temperature
    culture: Culture
    demands: Sequence[Demands]
    after: Floats  # (particle, enzyme): the log burden once the enzyme is changed
    held: Floats  # a producer's growth rate
    wanted: Floats  # the aim's value

    def __len__(self) -> int:
        return len(self.wanted)

    def __getitem__(self, rows: Indices) -> "Goals":
        own = [self.demands[k] for k in rows], self.after[rows], self.held[rows], self.wanted[rows]
        return Goals(self.trial, self.culture, *own)

    @property
    def before(self) -> Floats:
        return np.concatenate([demands.log_burdens for demands in self.demands])

    def burdens(self, changed: Sequence[int] | Indices) -> Floats:
        log_burdens = self.before
        log_burdens[:, changed] = self.after[:, changed]
        return log_burdens

    def best_case(self, allowed: Indices) -> Floats:
        """The log burdens with each allowed enzyme changed wherever that helps it."""
        return np.minimum(self.before, self.burdens(allowed))

    def attained(self, each: Sequence[Floats]) -> Floats:
        """The share of its goal that each particle attains, as (particle, set of burdens)."""
        found = []
        for k, (demands, rows) in enumerate(zip(self.demands, np.stack(each, 1), strict=True)):
            upkeep = None if demands.maintenance is None else demands.maintenance.repeat(len(rows))
            asked = Demands(rows, demands.pool, upkeep)
            found.append(self.trial.solve(self.culture, asked, self.held[k])[0] / self.wanted[k])
        return np.reshape(found, (len(self), len(each)))

    def cheapest_routes(self, log_burdens: Floats) -> Floats:
        """The (particle, enzyme) masses that the goals need at a burden of 1. NaN if no route."""
        culture, least = self.culture, self.wanted * (1 - LEEWAY)
        bounds: dict[str, tuple[ByCondition, ByCondition]] = {GROWTH: (self.held, self.held)}
        bounds[self.trial.aim(culture)] = least, np.inf
        if culture.dataset.maintenance:
            upkeep = np.array([demands.maintenance for demands in self.demands]).ravel()
            bounds[MAINTENANCE] = upkeep, upkeep
        question, conditions = FluxQuestion((), bounds), self.trial.conditions(len(self))
        states = culture.ask(question, conditions, log_burdens, self.demands[0].pool)
        amounts = np.zeros(log_burdens.shape)
        amounts[:, culture.enzymes] = np.maximum(states.enzyme_use, 0) / states.terms.burden
        amounts[~states.found] = np.nan
        return amounts


class _Search:
    def __init__(self, goals: Goals, allowed: Indices) -> None:
        self.goals, network, present = goals, goals.culture.network, goals.culture.enzymes
        self._pooled, self._caps = (
            np.zeros(goals.after.shape[1]),
            np.full(goals.after.shape[1], np.inf),
        )
        self._pooled[present], self._caps[present] = network.pooled, network.caps
        self._pools = np.array([demands.pool for demands in goals.demands])
        self._routes: list[Floats] = []
        self.reachable = self._explore(goals.best_case(allowed))

    def _explore(self, log_burdens: Floats) -> NDArray[np.bool_]:
        """Keep the cheapest routes at these burdens, and say which particles reach the goal."""
        self._routes.append(routes := self.goals.cheapest_routes(log_burdens))
        return np.asarray((routes * _burdens(log_burdens)) @ self._pooled <= self._pools)

    def reached(self, changed: Sequence[int]) -> int:
        return int(self._explore(self.goals.burdens(changed)).sum())

    def shortfalls(self, changed: Sequence[int], added: Indices) -> tuple[float, Floats]:
        """How far the particles are from the goal on their best routes: with this set, and with
        each of the `added` enzymes in it as well.

        A particle's distance is ln(protein / pool), plus the like for each enzyme above its cap.
        The square root rewards taking one particle all the way more than all of them a little.
        """
        now, toggled = _burdens(self.goals.burdens(changed)), np.append(0, added)
        then = np.column_stack((now[:, 0], _burdens(self.goals.after[:, added])))
        best = np.full(then.shape, np.inf)
        for routes in self._routes:
            use, other = routes * now, routes[:, toggled] * then
            protein = _without_each(use * self._pooled)[:, toggled] + other * self._pooled[toggled]
            distance = _log_excess(protein, self._pools[:, None])
            if np.isfinite(self._caps).any():
                over = _without_each(_log_excess(use, self._caps))[:, toggled]
                distance += over + _log_excess(other, self._caps[toggled])
            best = np.fmin(best, distance)
        totals = np.sqrt(best[np.isfinite(best).all(axis=1)]).sum(axis=0)
        return float(totals[0]), totals[1:]


def _burdens(log_burdens: Floats) -> Floats:
    return np.exp(np.minimum(log_burdens, LARGEST_LOG_BURDEN))


def _log_excess(amount: Floats, limit: Floats) -> Floats:
    return np.log(np.maximum(amount / np.maximum(limit, 1e-30), 1.0))


def _without_each(values: Floats) -> Floats:
    """Each row's sum without each entry. Subtracting a melted enzyme's would lose every digit."""
    padded = np.pad(values, ((0, 0), (1, 1)))
    return np.asarray(padded.cumsum(1)[:, :-2] + padded[:, ::-1].cumsum(1)[:, ::-1][:, 2:])


def smallest_set(goals: Goals, allowed: Indices, share: float, most: int) -> list[int]:
    """At most `most` of the `allowed` enzymes, the most useful first.

    It stops once this `share` of the particles reach the goal, or all that can, or no enzyme
    brings them closer. If it takes no particle all the way, the set is the closest that was found.
    """
    search, chosen = _Search(goals, allowed), list[int]()
    enough = min(int(np.ceil(share * len(goals))), int(search.reachable.sum())) or 1
    reached = unaided = search.reached(chosen)
    while reached < enough and len(chosen) < most and len(left := np.setdiff1d(allowed, chosen)):
        present, shortfalls = search.shortfalls(chosen, left)
        if not shortfalls.min() < present * (1 - LEAST_PROGRESS):
            break
        chosen.append(int(left[shortfalls.argmin()]))
        reached = search.reached(chosen)
    if reached > unaided:
        for enzyme in chosen[::-1]:
            if search.reached(rest := [e for e in chosen if e != enzyme]) >= min(reached, enough):
                chosen = rest
    return chosen
