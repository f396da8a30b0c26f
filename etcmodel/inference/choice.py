"""Choosing a method by name, and checking its options."""

from numbers import Integral
from typing import Any

from etcmodel.evaluation.outcomes import Target
from etcmodel.inference.adaptive_de import AdaptiveDE
from etcmodel.inference.crowding_de import CrowdingDE
from etcmodel.inference.gauss_newton import GaussNewton
from etcmodel.inference.mcmc import Mcmc
from etcmodel.inference.method import Method
from etcmodel.inference.smc_abc import SmcAbc
from solvers.errors import EtcflowError, unknown

METHODS: dict[str, type[Method]] = {
    m.name: m for m in (GaussNewton, Mcmc, CrowdingDE, AdaptiveDE, SmcAbc)
}
DEFAULT_METHOD = GaussNewton.name


def method_options(name: str, **options: Any) -> dict[str, Any]:
    """Every option of the method, checked, with its default where None or nothing is given."""
    if name not in METHODS:
        raise EtcflowError(unknown("method", name, METHODS))
    declared = {option.name: option for option in METHODS[name].declared}
    resolved = METHODS[name].defaults()
    for option, value in options.items():
        if value is None:
            continue
        if option not in resolved:
            raise EtcflowError(
                f"{name} has no option {option} (got {value!r}): it takes {', '.join(resolved)}"
            )
        resolved[option] = declared[option].checked(value, name)
    return resolved


def make_method(name: str, target: Target, seed: int, **options: Any) -> Method:
    """The method of that name, with the options that it declares."""
    resolved = method_options(name, **options)
    if not isinstance(seed, Integral) or seed < 0:
        raise EtcflowError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    return METHODS[name](target.prior, target.observations, int(seed), resolved)
