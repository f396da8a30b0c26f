"""Particles on the edge of washout or of growth, where a solver's verdict is least sure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.status import Status
from etcmodel.study import Condition
from etcmodel.thermal import ZERO_CELSIUS
from solvers.program import Floats

BAND = 1e-6  # a verdict that changes when every burden moves by this share is on the edge
HALVINGS = (52, 22, 34, 16, 28)  # from the last digit to about 1e-3 of the pool


@dataclass(frozen=True, eq=False)
class Start:
    """A particle to bisect. `seed` picks the condition, the closeness and the side of the edge."""

    seed: int
    particle: Floats

    def __repr__(self) -> str:
        return f"edge particle {self.seed}"


def _grows(culture: Culture, condition: Condition, particle: Floats) -> bool:
    (steady,) = culture.grow(particle, [condition])
    return steady.status is Status.OPTIMAL


def bisect_to_edge(simulator: Simulator, start: Start) -> Floats | None:
    """Move a particle towards the opposite verdict in one condition. None if none is in reach."""
    places = [(culture, c) for culture in simulator.cultures for c in culture.dataset.conditions]
    rng = np.random.default_rng(start.seed)
    culture, condition = places[rng.integers(len(places))]
    grows = _grows(culture, condition, start.particle)
    # Every enzyme melted, or every enzyme at its best.
    near, far = start.particle, start.particle.copy()
    above = (-20.0, -30.0) if grows else (40.0, 0.0)
    for kind, kelvin in zip(("Tm", "Topt"), above, strict=True):
        far[simulator.study.prior.where(kind)] = kelvin + (condition.celsius + ZERO_CELSIUS)
    if _grows(culture, condition, far) == grows:
        return None
    for _ in range(HALVINGS[start.seed % len(HALVINGS)]):
        middle = (near + far) / 2
        # A verdict also changes at the Tm where the length rule divides by zero, which is no edge.
        with np.errstate(divide="ignore", invalid="ignore"):
            if np.isnan(culture.log_burdens(middle, [condition])).any():
                return None
        near, far = (middle, far) if _grows(culture, condition, middle) == grows else (near, middle)
    return far if rng.integers(2) else near


def on_edge(simulator: Simulator, particle: Floats) -> NDArray[np.bool_]:
    """For each condition, in the study's order: whether either verdict is right within BAND."""
    found = []
    for culture in simulator.cultures:
        conditions = culture.dataset.conditions
        log_burdens, pool, maintenance = culture.demands(particle, conditions)
        sides = (
            culture.simulate(conditions, log_burdens + shift, pool, maintenance)
            for shift in (-BAND, BAND)
        )
        found += [
            easier.status is Status.OPTIMAL and harder.status not in (Status.OPTIMAL, Status.FAILED)
            for easier, harder in zip(*sides, strict=True)
        ]
    return np.array(found, bool)
