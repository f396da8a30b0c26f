"""Ways to pose a chemostat: grow at the dilution rate on least substrate, then least protein."""

from collections.abc import Callable

from solvers.formulations.lexicographic import lexicographic
from solvers.formulations.soft_target import soft_target
from solvers.formulations.targets import falls_short
from solvers.formulations.three_stage import three_stage
from solvers.problem import FluxState, ProteinProblem

# (problem, dilution rate, maintenance flux or None, slack) to a state, or None for a washout
Formulation = Callable[[ProteinProblem, float, float | None, float], FluxState | None]

FORMULATIONS: dict[str, Formulation] = {
    "three-stage": three_stage,
    "lexicographic": lexicographic,
    "soft-target": soft_target,
}

__all__ = ["FORMULATIONS", "Formulation", "falls_short"]
