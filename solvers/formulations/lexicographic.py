"""The chemostat as ordered objectives, the first remedy that Pettersen and Almaas 2023 propose."""

from solvers.formulations.targets import locked
from solvers.problem import PROTEIN, SUBSTRATE, ByCondition, FluxQuestion, Objective

LEAST_UPTAKE = (Objective(SUBSTRATE, absolute=1e-9, relative=1e-8), Objective(PROTEIN))


def lexicographic(dilution: ByCondition, maintenance: ByCondition | None) -> FluxQuestion:
    """Least uptake, then least protein within a tolerance of it. Feasibility is decided once."""
    return FluxQuestion(LEAST_UPTAKE, locked(dilution, maintenance))
