"""What a chemostat asks of the cells."""

from solvers.problem import GROWTH, MAINTENANCE, Bounds, FluxState

SHORTFALL = 1e-7  # the share of a target that may be missing from one that counts as met


def targets(dilution: float, maintenance: float | None) -> dict[str, float]:
    """In order of priority. `maintenance` is None where the network's own bounds set it."""
    return ({} if maintenance is None else {MAINTENANCE: maintenance}) | {GROWTH: dilution}


def locked(dilution: float, maintenance: float | None) -> Bounds:
    return {meter: (value, value) for meter, value in targets(dilution, maintenance).items()}


def falls_short(state: FluxState, dilution: float, maintenance: float | None) -> bool:
    wanted = targets(dilution, maintenance)
    return any(state[meter] < value * (1 - SHORTFALL) for meter, value in wanted.items())
