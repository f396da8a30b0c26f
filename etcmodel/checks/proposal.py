"""What a new study must fit besides its thermal parameters, which only ever slow an enzyme."""

import math
from typing import NamedTuple

from etcmodel.checks.trial import Trial
from etcmodel.network.exchanges import find_exchange
from etcmodel.study import Dataset, Study
from etcmodel.yield_prior import best_yields

# Enzymes are never all at their best at once, so the pool must exceed what the best would need.
HEADROOM, SPREAD = 1.5, 0.35


class YieldShare(NamedTuple):
    """A biomass yield, as a share of the highest that the network allows."""

    mean: float
    sd: float


# With nothing secreted, any loss is burnt to CO2, and a model's ATP costs are set to match real
# yields: so cells come close to its best. Overflow can bring that down to 20%.
WITHOUT_OVERFLOW, WITH_OVERFLOW = YieldShare(0.95, 0.05), YieldShare(0.5, 0.3)


class FitProposal(NamedTuple):
    reason: str = ""
    kcats: bool = False
    saturation: dict[str, float] | None = None  # its mean and sd
    yield_prior: YieldShare | None = None


def propose_fit(study: Study, overflow: bool, peak: float = 1.0) -> FitProposal:
    """Whether a new study should fit its kcats or its saturation factor, and why.

    `overflow` says that the cells may secrete products which growth could do without.
    Growth peaks at `peak` times the fastest measured rate.
    """
    dataset, seen = study.datasets[0], study.observations
    share = WITH_OVERFLOW if overflow else WITHOUT_OVERFLOW
    prior = None if any(map(_has_uptake, study.datasets)) else share
    if (seen["observable"] != "growth").any():
        return FitProposal("The table has exchange rates, which test the kcats.", True, None, prior)
    if len(dataset.media) > 1:
        return FitProposal("Growth on several media tests the kcats.", True, None, prior)
    if dataset.network.pool == math.inf:
        return FitProposal()
    trial = Trial(study, dataset)
    if (needed := trial.saturation_needed()) == math.inf:
        return FitProposal()  # The study's check says what else is in the way.
    need = (
        f"With every enzyme at its best, the measured growth needs {needed:.3g} times the model's "
        "protein pool."
    )
    if reason := need if needed > 1 else _implausible_yield(trial, share):
        return FitProposal(reason, True, None, prior)
    if seen["temperature"].nunique() == 1:
        return FitProposal("One temperature says nothing of thermal parameters.", True, None, prior)
    enough = HEADROOM * peak * needed
    # Growth that leaves the model's pool part empty may be limited by something else.
    spare = max(1 - enough, 0) / 2
    mean, sd = float(f"{enough + spare:.3g}"), float(f"{math.hypot(SPREAD * enough, spare):.2g}")
    return FitProposal(need, saturation={"mean": mean, "sd": sd})


def _has_uptake(dataset: Dataset) -> bool:
    """Whether the uptake of some medium's carbon source was measured."""
    from_sources = [
        find_exchange(dataset.network, medium.carbon_source).uptake
        for medium in dataset.media.values()
        if medium.carbon_source
    ]
    return any(flux in from_sources for flux in dataset.observables.values())


def _implausible_yield(trial: Trial, share: YieldShare) -> str:
    """A reason to fit kcats if the model's own give an implausibly low yield, or else empty."""
    for best in best_yields(trial.dataset, trial.study.cache):
        at, network = best.growth.condition, trial.network
        state = trial.problem(at, network.pool).least_protein(trial.bounds(at, best.growth.value))
        if state is None:
            continue
        uptake = network.rate(best.uptake, state.fluxes())
        if uptake > best.least / share.mean * (1 + 2 * share.sd / share.mean):
            return (
                f"With the model's kcats, the measured growth takes {uptake:.3g} mmol/gDW/h of "
                f"{best.sources[0].common_name}, where {best.least:.3g} would do."
            )
    return ""
