"""Which engine the settings call for."""

from etcmodel.evaluation.engine import Engine, EngineSpec
from etcmodel.evaluation.pooled import PooledEngine
from etcmodel.evaluation.reduced import MOST_ROWS, KernelEngine
from etcmodel.evaluation.settings import Settings


def uses_kernel(settings: Settings, chemostat: bool) -> bool:
    """The kernel would hide three-stage's sharp bound, and bypass a solver that was asked for."""
    three_stage = chemostat and settings.formulation == "three-stage"
    return settings.engine == "reduced" and settings.solver == "highs" and not three_stage


def make_engine(spec: EngineSpec, chemostat: bool) -> Engine:
    if spec.settings.engine == "reframed":
        from etcmodel.evaluation.reframed_engine import ReframedEngine

        return ReframedEngine(spec)
    if uses_kernel(spec.settings, chemostat) and spec.reduction.matrix.shape[0] <= MOST_ROWS:
        return KernelEngine(spec)
    return PooledEngine(spec)
