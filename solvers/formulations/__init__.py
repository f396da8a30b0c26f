"""Ways to pose a chemostat: grow at the dilution rate on least substrate, then least protein."""

from solvers.formulations.lexicographic import lexicographic
from solvers.formulations.soft_target import soft_target
from solvers.formulations.three_stage import three_stage

# These are each one question, which an engine can ask of all the conditions at once.
QUESTIONS = {"lexicographic": lexicographic, "soft-target": soft_target}
FORMULATIONS = ("three-stage", *QUESTIONS)

__all__ = ["FORMULATIONS", "QUESTIONS", "lexicographic", "soft_target", "three_stage"]
