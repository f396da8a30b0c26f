"""The chemostat as targets, the second remedy that Pettersen and Almaas 2023 propose."""

from solvers.formulations.lexicographic import THRIFT
from solvers.formulations.targets import SHORTFALL, targets
from solvers.problem import FluxState, Objective, ProteinProblem


def soft_target(
    problem: ProteinProblem, dilution: float, maintenance: float | None, slack: float = 0.0
) -> FluxState | None:
    """Least shortfall in maintenance, then in growth, then least uptake, then least protein.

    Each penalty outranks all later ones (pre-emptive goal programming), since with finite weights
    some particle would sell growth for substrate and miss the hard answer. Doing nothing is always
    a state, so None comes only from a flux that the network itself forces.
    """
    wanted = targets(dilution, maintenance)
    nearest = [Objective(meter, maximise=True, relative=SHORTFALL / 100) for meter in wanted]
    bounds = {meter: (0.0, value) for meter, value in wanted.items()}
    return problem.optimise([*nearest, *THRIFT], bounds)
