"""The chemostat as targets, the second remedy that Pettersen and Almaas 2023 propose."""

from solvers.formulations.lexicographic import LEAST_UPTAKE
from solvers.formulations.targets import SHORTFALL, targets
from solvers.problem import ByCondition, FluxQuestion, Objective


def soft_target(dilution: ByCondition, maintenance: ByCondition | None) -> FluxQuestion:
    """Least shortfall in maintenance, then in growth, then least uptake, then least protein.

    Each penalty outranks all later ones (pre-emptive goal programming), since with finite weights
    some particle would sell growth for substrate and miss the hard answer. Doing nothing is always
    a state, so only a flux that the network itself forces can leave none.
    """
    wanted = targets(dilution, maintenance)
    nearest = [Objective(name, maximise=True, relative=SHORTFALL / 100) for name in wanted]
    bounds = {name: (0.0, value) for name, value in wanted.items()}
    return FluxQuestion([*nearest, *LEAST_UPTAKE], bounds)
