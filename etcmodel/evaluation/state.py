"""A steady state of a reduced network: its readings, its full fluxes and their derivatives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT
from etcmodel.network.reduction import Reduction
from solvers.problem import MAINTENANCE, PROTEIN, Bounds
from solvers.program import Floats, Indices
from solvers.sensitivity import responses

BINDS = 1e-7  # a bound this close, relative to its size, is one that holds the state
BY_BURDEN, BY_POOL = slice(-2), -2  # the parts of a gradient; its last is by maintenance
LOG_BURDEN_RANGE = 600.0  # keeps sums of burdens finite


@dataclass(slots=True, eq=False)
class Terms:
    """What one particle makes of a reduced network in one condition."""

    reduction: Reduction
    burden: Floats  # of each enzyme
    cost: Floats  # of each column, in g/gDW for a unit of flux
    prices: Floats  # as for Reduction
    pool: float

    def limits(self, bounds: Bounds) -> tuple[Floats, Floats]:
        """The lower and upper bounds of the gauges."""
        cone = self.reduction.cone
        lower, upper = cone.lower.copy(), cone.upper.copy()
        if len(cone.capped):
            upper[-len(cone.capped) :] /= self.burden[cone.capped]
        for meter, pair in bounds.items():
            row = cone.meters.index(meter)
            lower[row], upper[row] = pair
        return lower, upper


def terms(reduction: Reduction, log_burdens: Floats, pool: float) -> list[Terms]:
    burdens = np.exp(np.clip(log_burdens, -LOG_BURDEN_RANGE, LOG_BURDEN_RANGE))
    rows = zip(burdens, *reduction.costs(burdens), strict=True)
    return [Terms(reduction, *row, pool) for row in rows]


class State:
    """`primal` is non-negative and free of rounding noise. `bounds` are those of the question.

    Gradients are by ln(burden) of each enzyme, by ln(pool) and, if asked, by the maintenance flux.
    They hold within the basis.
    """

    def __init__(
        self,
        terms: Terms,
        primal: Floats,
        bounds: Bounds,
        activity: Floats | None = None,
        per_protein: Floats | None = None,
        under_pool: bool = True,
    ) -> None:
        self.terms, self.primal, self._bounds = terms, primal, bounds
        self._reduction, self._cone = terms.reduction, terms.reduction.cone
        self._activity = terms.reduction.gauges @ primal if activity is None else activity
        self._per_protein, self._under_pool = per_protein, under_pool
        self.per_maintenance = {MAINTENANCE: 1.0}  # how the bounds move with maintenance
        self._known: dict[bool, tuple[Floats, Floats]] = {}

    def __getitem__(self, meter: str) -> float:
        if meter == PROTEIN:
            return float(self.terms.cost @ self.primal)
        return float(self._activity[self._cone.meters.index(meter)])

    def fluxes(self) -> Floats:
        """Of every reaction in the network."""
        return self._cone.directions @ self._reduction.expand(self.primal, self.terms.prices)

    def may_pass_limits(self) -> bool:
        """False if it is sure, without expanding the fluxes, that all are below NO_LIMIT."""
        return bool(self._reduction.reach @ self.primal >= NO_LIMIT)

    def enzyme_use(self) -> Floats:
        """The amount of each enzyme that the fluxes need, burden included."""
        return self._use.copy()

    @cached_property
    def _use(self) -> Floats:
        return self.terms.burden * self._reduction.enzymes(self.primal, self.terms.prices)

    def _pool_use(self) -> Floats:
        return self._use * self._cone.pooled

    def _responses(self, maintenance: bool) -> tuple[Floats, Floats]:
        """For each bound that holds the state: how it changes, and how primal responds."""
        if maintenance in self._known:
            return self._known[maintenance]
        terms, cone, matrix = self.terms, self._cone, self._reduction.matrix
        lower, upper = terms.limits(self._bounds)
        gap = np.minimum(self._activity - lower, upper - self._activity)
        binding = gap <= BINDS * np.abs(self._activity) + 1e-12
        first_cap = len(upper) - len(cone.capped)
        caps = np.flatnonzero(binding[first_cap:] & (self._activity[first_cap:] > 0))
        full = self._under_pool and self[PROTEIN] >= terms.pool * (1 - BINDS)
        moving = [*(first_cap + caps), *[matrix.shape[0]] * full]
        rates = self.per_maintenance if maintenance and MAINTENANCE in self._bounds else {}
        following = {row: r for m, r in rates.items() if binding[row := cone.meters.index(m)]}
        moving += following
        room = np.zeros((len(moving), len(terms.burden) + 2))
        room[np.arange(len(caps)), cone.capped[caps]] = -upper[first_cap + caps]
        if full:
            room[len(caps), :-1] = np.append(-self._pool_use(), terms.pool)
        room[len(caps) + full :, -1] = list(following.values())
        if not moving:
            moves = np.zeros((0, len(self.primal)))
        elif moving == [matrix.shape[0]] and self._per_protein is not None:
            moves = self._per_protein[None]
        else:
            cost = np.where(self.primal > 0, terms.cost, 0)
            rows = sp.vstack((matrix, cost[None]), format="csr")
            held = np.concatenate((binding, np.ones(matrix.shape[0] - len(upper), bool), [full]))
            moves = responses(rows[held], self.primal, (np.cumsum(held) - 1)[moving])
        return self._known.setdefault(maintenance, (room, moves))

    def gradient(self, meter: str, maintenance: bool = False) -> Floats:
        room, moves = self._responses(maintenance)
        if meter == PROTEIN:
            cost = np.where(self.primal > 0, self.terms.cost, 0)
            return np.append(self._pool_use(), [0.0, 0.0]) + (moves @ cost) @ room
        return (moves @ self._reduction.gauges[self._cone.meters.index(meter)]) @ room

    def use_gradient(self, enzymes: Indices, maintenance: bool = False) -> Floats:
        """A row for each of these enzymes' use."""
        room, moves = self._responses(maintenance)
        gradient = np.zeros((len(enzymes), room.shape[1]))
        gradient[np.arange(len(enzymes)), enzymes] = self.enzyme_use()[enzymes]
        for change, move in zip(room, moves, strict=True):
            demand = self._reduction.enzymes(move, self.terms.prices)
            gradient += np.outer((self.terms.burden * demand)[enzymes], change)
        return gradient
