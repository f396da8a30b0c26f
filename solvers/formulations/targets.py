"""What a chemostat asks of the cells."""

from typing import TypeVar

from solvers.problem import GROWTH, MAINTENANCE, ByCondition

SHORTFALL = 1e-7  # the share of a target that may be missing from one that counts as met
Rate = TypeVar("Rate", bound=ByCondition)


def targets(dilution: Rate, maintenance: Rate | None) -> dict[str, Rate]:
    """In order of priority. `maintenance` is None where the network's own bounds set it."""
    return ({} if maintenance is None else {MAINTENANCE: maintenance}) | {GROWTH: dilution}


def locked(dilution: Rate, maintenance: Rate | None) -> dict[str, tuple[Rate, Rate]]:
    return {name: (value, value) for name, value in targets(dilution, maintenance).items()}
