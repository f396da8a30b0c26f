"""What an engine is: the part that turns a network's protein problems into checked answers."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from etcmodel.cache import Cache
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import State, States
from etcmodel.evaluation.terms import Terms
from etcmodel.network.cone import Cone, make_cone
from etcmodel.network.network import Flux, Network
from etcmodel.network.reduction import Reduction, reduce_cone
from solvers.problem import Bounds, FluxQuestion, Objective, ProteinProblem
from solvers.program import Floats, Indices, SolverFailure


class Problem(ProteinProblem, Protocol):
    """A protein problem whose states also know their fluxes and derivatives."""

    def least_protein(self, bounds: Bounds) -> State | None: ...

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> State | None: ...


class Engine(Protocol):
    """A network and its named fluxes, which are free unless a question bounds them.

    It is built once and sent to workers. Answers depend on the arguments of a call, and never on
    earlier calls.
    """

    reduction: Reduction

    def solve(self, terms: Terms, question: FluxQuestion, order: Indices) -> States:
        """Answer in the conditions that `order` lists, in turn. The others have no state."""

    def problems(self, terms: Terms) -> Iterator[Problem]:
        """A problem for each condition, valid until the next is taken."""


@dataclass(frozen=True, eq=False)
class EngineSpec:
    """What an engine is built from."""

    network: Network
    named_fluxes: Mapping[str, Flux]
    strict: Collection[int]  # as for `make_cone`
    media: Floats  # as for Terms
    usual: FluxQuestion  # Its answer at the model's own kcats is a good start for others.
    settings: Settings
    cache: Cache
    counts: Counter[str]  # gains the recovery steps taken

    def cone(self) -> Cone:
        return make_cone(self.network, self.named_fluxes, self.strict)

    @cached_property
    def reduction(self) -> Reduction:
        return reduce_cone(self.cone(), cache=self.cache).shuffled(self.settings.shuffle)


def one_at_a_time(
    engine: Engine, terms: Terms, order: Indices, ask: Callable[[Problem, int], State | None]
) -> States:
    """As `Engine.solve`, by calling `ask` with each condition's problem and position."""
    states = States.none(terms)
    undefined = np.isnan(terms.burden[order]).any(axis=1) | np.isnan(terms.pool[order])
    for k in order[undefined].tolist():
        states.put(k, SolverFailure("an enzyme's burden, or the pool, is NaN"))
    order = order[~undefined]
    for k, problem in zip(order.tolist(), engine.problems(terms[order]), strict=True):
        try:
            states.put(k, ask(problem, k))
        except SolverFailure as failure:
            states.put(k, failure)
    return states
