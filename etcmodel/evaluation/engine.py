"""What an engine is: a network and its meters, ready to pose protein problems."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Protocol

from etcmodel.evaluation.settings import Settings
from etcmodel.network.network import Flux, Network
from etcmodel.study import Cache
from solvers.problem import FluxState, ProteinProblem
from solvers.program import Floats


class EnzymeState(FluxState, Protocol):
    """The states that an engine's problems return. Enzymes are in the network's order."""

    def fluxes(self) -> Floats:
        """Of every reaction in the network."""

    def enzyme_use(self) -> Floats:
        """The amount of each enzyme that the fluxes need, burden included."""

    def gradient(self, meter: str) -> Floats:
        """d meter / d ln(burden) of each enzyme, then d meter / d ln(pool), within the basis."""


class Engine(Protocol):
    """Built as `Engine(network, meters, settings, cache, counts)` in the parent, and sent to workers.

    It therefore opens its solver on first use. Meters are free unless a problem's caller bounds
    them. `counts` gains the recovery steps taken.
    """

    def __init__(
        self,
        network: Network,
        meters: Mapping[str, Flux],
        settings: Settings,
        cache: Cache,
        counts: Counter[str],
    ) -> None: ...

    def problems(self, log_burdens: Floats, pool: float) -> Iterator[ProteinProblem]:
        """A problem for each row of (condition, enzyme) burdens, valid until the next is taken.

        Answers depend on these arguments and the questions asked since, never on earlier calls.
        """
