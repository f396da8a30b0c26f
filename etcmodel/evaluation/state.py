"""Steady states of a reduced network: their readings, their full fluxes and their derivatives.

A gradient is by ln(burden) of each of the network's enzymes, then by ln(pool), and last by the
maintenance flux. It holds within the optimal basis.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.terms import Terms
from etcmodel.network.cone import Cone
from etcmodel.network.network import NO_LIMIT
from solvers.problem import MAINTENANCE, PROTEIN, SUBSTRATE
from solvers.program import Floats, Indices, SolverFailure

BY_BURDEN, BY_POOL, BY_MAINTENANCE = slice(-2), -2, -1  # the parts of a gradient

# Each response is d values / d source, and is listed with its (condition, source).
Responses = tuple[Indices, Floats]


def sources_of(cone: Cone) -> Indices:
    """The rows whose bounds move with a particle or force a flux, and the pool as a last row."""
    named = [row for row, name in enumerate(cone.row_names) if name in (MAINTENANCE, SUBSTRATE)]
    rows = len(cone.lower)
    return np.array([*named, *_forced(cone), *range(rows - len(cone.capped), rows + 1)], np.int64)


def _forced(cone: Cone) -> Indices:
    return np.flatnonzero((cone.lower > 0) | (cone.upper < 0))


class States:
    """The answers to one question in several conditions, as arrays with a row for each.

    `values` has the reduced columns' fluxes, the constraint rows and the protein. They are zero
    where no state was `found`. `responses` is called only if derivatives are asked for.

    A *reading* is a named row, or PROTEIN. `readings[:, column(name)]` is the same as `self[name]`.
    """

    def __init__(
        self,
        terms: Terms,
        found: NDArray[np.bool_],
        values: Floats,
        responses: Callable[[], Responses],
    ) -> None:
        self.terms, self.found, self._responses = terms, found, responses
        self._reduction, self._cone = terms.reduction, terms.reduction.cone
        self._width = width = terms.cost.shape[1]
        self.primal = values[:, :width]
        self.readings = values[:, width : width + len(self._cone.row_names) + 1].copy()
        self.readings[:, -1] = values[:, -1]
        self.failures: dict[int, SolverFailure] = {}
        self._replaced: dict[int, State] = {}

    @staticmethod
    def none(terms: Terms) -> "States":
        """No condition has a state yet."""
        width = terms.cost.shape[1] + len(terms.reduction.cone.lower) + 1
        found, values = np.zeros(len(terms), bool), np.zeros((len(terms), width))
        return States(terms, found, values, lambda: (np.zeros((0, 2), int), values[:0]))

    def put(self, k: int, answer: "State | SolverFailure | None") -> None:
        """Give condition k an answer that was found another way, perhaps on another reduction."""
        self.failures.pop(k, None)
        self._replaced.pop(k, None)
        self.found[k], self.readings[k], self.primal[k] = isinstance(answer, State), 0.0, 0.0
        if isinstance(answer, State):
            self._replaced[k], self.readings[k] = answer, answer.states.readings[answer.index]
        elif answer is not None:
            self.failures[k] = answer

    def answer(self, k: int) -> "State | SolverFailure | None":
        return self.failures.get(k) or self.state(k)

    def state(self, k: int) -> "State | None":
        return self._replaced.get(k) or State(self, k) if self.found[k] else None

    def column(self, name: str) -> int:
        return -1 if name == PROTEIN else self._cone.row_names.index(name)

    def __getitem__(self, name: str) -> Floats:
        return self.readings[:, self.column(name)]

    def may_pass_limits(self) -> NDArray[np.bool_]:
        """False where it is sure, without expanding the fluxes, that all are below NO_LIMIT."""
        may = self.primal @ self._reduction.reach > 0.999 * NO_LIMIT
        for k, state in self._replaced.items():
            may[k] = state.states.may_pass_limits()[state.index]
        return may

    @cached_property
    def enzyme_use(self) -> Floats:
        """(condition, enzyme): the mass that the fluxes need, burden included, in g/gDW."""
        use = self.terms.burden * self._reduction.enzymes(self.primal, self.terms.choices)
        for k, state in self._replaced.items():
            use[k] = state.enzyme_use()
        return use

    def gradients(self, conditions: Indices, columns: Indices) -> Floats:
        """A row for each pair of a condition and the column of a reading."""
        gradients = self._chained(conditions, self._rates(conditions, columns), columns == -1)
        for at, other, there in self._elsewhere(conditions):
            gradients[at] = other.gradients(there, columns[at])
        return gradients

    def use_gradients(self, conditions: Indices, enzymes: Indices) -> Floats:
        """A row for each pair of a condition and an enzyme, whose use is differentiated."""
        rates = _picked(self._use_responses, self._sensitivity[0][conditions], enzymes)
        gradients = self._chained(conditions, rates)
        gradients[np.arange(len(enzymes)), enzymes] += self.enzyme_use[conditions, enzymes]
        for at, other, there in self._elsewhere(conditions):
            gradients[at] = other.use_gradients(there, enzymes[at])
        return gradients

    def uptake_prices(self, conditions: Indices) -> Floats:
        """d protein / d (the bound on a chemostat's substrate) in these conditions."""
        rates = self._rates(conditions, np.full(len(conditions), -1))[:, self.column(SUBSTRATE)]
        for at, other, there in self._elsewhere(conditions):
            rates[at] = other.uptake_prices(there)
        return rates

    def forced_slope(self, k: int, name: str) -> float:
        """d reading / d ln(all forced fluxes at once), for a state that was found here."""
        upkeep = [row for row, own in enumerate(self._cone.row_names) if own == MAINTENANCE]
        rows = np.array([*upkeep, *_forced(self._cone)], np.int64)
        (rates,) = self._rates(np.array([k]), np.array([self.column(name)]))
        return float(rates[rows] @ (self._reduction.constraints[rows] @ self.primal[k]))

    def _elsewhere(self, conditions: Indices) -> Iterator[tuple[Indices, "States", Indices]]:
        """For each replaced condition: its places in `conditions`, and where its state is."""
        for k, state in self._replaced.items():
            if len(at := np.flatnonzero(conditions == k)):
                yield at, state.states, np.full(len(at), state.index)

    @cached_property
    def _sensitivity(self) -> tuple[Indices, Indices, Floats]:
        """The responses, after a table of the place of each (condition, source) in them, or −1."""
        causes, responses = self._responses()
        places = np.full((len(self.found), len(self._cone.lower) + 1), -1)
        places[causes[:, 0], causes[:, 1]] = np.arange(len(causes))
        places[~self.found] = -1
        return places, causes, responses

    @cached_property
    def _use_responses(self) -> Floats:
        _, causes, responses = self._sensitivity
        terms, of = self.terms, causes[:, 0]
        demand = self._reduction.enzymes(responses[:, : self._width], terms.choices[of])
        return terms.burden[of] * demand

    def _rates(self, conditions: Indices, columns: Indices) -> Floats:
        """(pair, source): how a reading responds to each row's bound, and to the pool."""
        places, _, responses = self._sensitivity
        return _picked(responses[:, self._width :], places[conditions], columns)

    @cached_property
    def _pool_use(self) -> Floats:
        return self.enzyme_use * self._cone.pooled

    def _chained(
        self, conditions: Indices, rates: Floats, is_protein: NDArray[np.bool_] | bool = False
    ) -> Floats:
        """Gradients, from responses to the sources. A higher burden adds its enzyme's use to the
        protein, takes as much from the pool, and lowers that enzyme's cap in proportion."""
        cone, terms, by_pool = self._cone, self.terms, rates[:, -1]
        gradients = np.zeros((len(conditions), terms.burden.shape[1] + 2))
        by_use = (is_protein - by_pool)[:, None]
        np.multiply(by_use, self._pool_use[conditions], out=gradients[:, BY_BURDEN])
        gradients[:, BY_POOL] = by_pool * np.where(by_pool, terms.pool[conditions], 0.0)
        if count := len(cone.capped):
            bounds = cone.upper[-count:] / terms.burden[conditions[:, None], cone.capped]
            gradients[:, cone.capped] -= rates[:, -count - 1 : -1] * bounds
        if MAINTENANCE in cone.row_names:
            gradients[:, BY_MAINTENANCE] = rates[:, cone.row_names.index(MAINTENANCE)]
        return gradients


def _picked(responses: Floats, places: Indices, columns: Indices) -> Floats:
    """responses[places[pair, source], columns[pair]], and zero for a place of −1."""
    if not len(responses):
        return np.zeros(places.shape)
    return np.where(places < 0, 0.0, responses[places, columns[:, None]])


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """The steady state of one condition. `state["growth"]` reads a named flux."""

    states: States
    index: int

    def __getitem__(self, name: str) -> float:
        return self.states.readings.item(self.index, self.states.column(name))

    def fluxes(self) -> Floats:
        """Of every reaction in the network, in mmol/gDW/h."""
        reduction, choices = self.states.terms.reduction, self.states.terms.choices[self.index]
        return reduction.cone.directions @ reduction.expand(self.states.primal[self.index], choices)

    def enzyme_use(self) -> Floats:
        """The mass of each enzyme that the fluxes need, burden included, in g/gDW."""
        return self.states.enzyme_use[self.index].copy()

    def gradient(self, name: str) -> Floats:
        """Of a named flux, or of PROTEIN."""
        column = self.states.column(name)
        return self.states.gradients(np.array([self.index]), np.array([column]))[0]

    def forced_slope(self, name: str) -> float:
        """How a reading changes with the logarithm of maintenance and every other forced flux."""
        return self.states.forced_slope(self.index, name)
