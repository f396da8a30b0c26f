"""Choosing a method by name, and checking its options."""

from numbers import Integral, Real
from typing import Any

from etcmodel.evaluation.outcomes import Target
from etcmodel.inference.adaptive_de import AdaptiveDE
from etcmodel.inference.crowding_de import CrowdingDE
from etcmodel.inference.gauss_newton import GaussNewton
from etcmodel.inference.method import Method
from etcmodel.inference.smc_abc import SmcAbc
from solvers.errors import EtcflowError, unknown

METHODS: dict[str, type[Method]] = {
    m.name: m for m in (GaussNewton, CrowdingDE, AdaptiveDE, SmcAbc)
}
DEFAULT_METHOD = GaussNewton.name
MOST_PARTICLES = 10_000  # in one generation


def method_options(name: str, **options: Any) -> dict[str, Any]:
    """Every option of the method, checked, with its default where None or nothing is given."""
    if name not in METHODS:
        raise EtcflowError(unknown("method", name, METHODS))
    method = METHODS[name]
    resolved = dict(method.defaults)
    for option, value in options.items():
        if value is None:
            continue
        if option not in resolved:
            raise EtcflowError(
                f"{name} has no option {option} (got {value!r}): it takes {', '.join(resolved)}"
            )
        resolved[option] = _checked(method, option, value)
    return resolved


def _checked(method: type[Method], option: str, value: Any) -> int | float:
    if option in ("population", "children"):
        least = method.least_population if option == "population" else 1
        if isinstance(value, Integral) and least <= int(value) <= MOST_PARTICLES:
            return int(value)
        expected = f"a whole number from {least} to {MOST_PARTICLES:,}"
    else:
        most = {"scale_factor": 2, "crossover": 1}[option]
        if isinstance(value, Real) and 0 < float(value) <= most:
            return float(value)
        expected = f"above 0 and at most {most}"
    raise EtcflowError(f"{option} for {method.name} must be {expected}, not {value!r}")


def make_method(name: str, target: Target, seed: int, **options: Any) -> Method:
    """Options are `population`, `children`, `scale_factor` (F) and `crossover` (CR)."""
    resolved = method_options(name, **options)
    if not isinstance(seed, Integral) or seed < 0:
        raise EtcflowError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    return METHODS[name](target.prior, target.observations, int(seed), resolved)
