"""What an engine is, and which one a setting calls for."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.state import State
from etcmodel.network.cone import Cone, make_cone
from etcmodel.network.network import Flux, Network
from etcmodel.network.reduction import Reduction, reduce_cone
from etcmodel.study import Cache
from solvers.problem import Bounds, Objective, ProteinProblem
from solvers.program import Floats


class Problem(ProteinProblem, Protocol):
    """A protein problem whose states also know their fluxes and derivatives."""

    def least_protein(self, bounds: Bounds) -> State | None: ...

    def optimise(self, objectives: Sequence[Objective], bounds: Bounds) -> State | None: ...


class Engine(Protocol):
    """A network and its meters. It is built once and sent to workers, so it opens its solver on
    first use. Meters are free unless a question bounds them."""

    def problems(self, log_burdens: Floats, pool: float) -> Iterator[Problem]:
        """A problem for each row of (condition, enzyme) burdens, valid until the next is taken.

        Answers depend on these arguments and the questions asked since, never on earlier calls.
        """


@dataclass(frozen=True, eq=False)
class EngineSpec:
    """What an engine is built from."""

    network: Network
    meters: Mapping[str, Flux]
    strict: Collection[int]  # as for `make_cone`
    settings: Settings
    cache: Cache
    counts: Counter[str]  # gains the recovery steps taken

    def cone(self) -> Cone:
        return make_cone(self.network, self.meters, self.strict)

    def reduction(self) -> Reduction:
        return reduce_cone(self.cone(), cache=self.cache).shuffled(self.settings.shuffle)


def engine_class(settings: Settings, chemostat: bool) -> Callable[[EngineSpec], Engine]:
    if settings.engine == "reframed":
        from etcmodel.evaluation.reframed_engine import ReframedEngine

        return ReframedEngine
    # The walk would hide three-stage's sharp bound, and bypass Gurobi's multi-objective interface.
    as_written = settings.formulation == "three-stage" or settings.solver == "gurobi"
    if not settings.walk or (chemostat and as_written):
        from etcmodel.evaluation.pooled import PooledEngine

        return PooledEngine
    from etcmodel.evaluation.reduced import ReducedEngine

    return ReducedEngine
