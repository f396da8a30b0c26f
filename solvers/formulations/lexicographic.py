"""The chemostat as ordered objectives, the first remedy that Pettersen and Almaas 2023 propose."""

from solvers.formulations.targets import locked
from solvers.problem import PROTEIN, SUBSTRATE, FluxState, Objective, ProteinProblem

THRIFT = (Objective(SUBSTRATE, absolute=1e-9, relative=1e-8), Objective(PROTEIN))


def lexicographic(
    problem: ProteinProblem, dilution: float, maintenance: float | None, slack: float = 0.0
) -> FluxState | None:
    """Least uptake, then least protein within a tolerance of it. Feasibility is decided once."""
    return problem.optimise(THRIFT, locked(dilution, maintenance))
