"""Checks that solve the model: at the best of thermal parameters, then at the prior mean."""

from collections.abc import Iterator
from dataclasses import replace

from etcmodel.checks.findings import Finding, place_of
from etcmodel.checks.prior_mean import PriorMean
from etcmodel.checks.reach import check_fluxes, check_growth, why_no_answer
from etcmodel.checks.trial import Trial
from etcmodel.checks.values import CLEAR
from etcmodel.checks.yields import check_yields
from etcmodel.parameters.kcats import LN_KCAT
from etcmodel.study import Study
from solvers.errors import EtcflowError
from solvers.problem import GROWTH


def check_simulations(study: Study) -> Iterator[Finding]:
    generous = study.prior.mean + CLEAR * study.prior.sd
    at_means = []
    # Where kcats are fitted, what the model does with its own says little about the result.
    own_kcats = not study.prior.sd[study.prior.where(LN_KCAT)].any()
    seen = study.observations
    fluxes_seen = (~seen["ceiling"] & (seen["observable"] != GROWTH)).any()
    for dataset in study.datasets:
        if impossible := list(check_yields(dataset, study.cache)):
            yield from impossible  # The other checks would only say the same again.
            continue
        pool = study.space.traits(generous, dataset=dataset.name).demands(dataset).pool
        try:
            trial = Trial(study, dataset)
            findings = list(check_growth(trial, pool))
            yield from findings
            if not any(finding.error for finding in findings):
                yield from check_fluxes(trial, pool)
                at_means.append(PriorMean(trial))
                yield from at_means[-1].undetermined()
                if own_kcats or not fluxes_seen:
                    yield from at_means[-1].excess_uptake()
        except EtcflowError as error:  # an unbounded model, for one, fails in the engine
            reason = why_no_answer(dataset, dataset.conditions[0], pool)
            yield Finding(True, place_of(dataset.name), reason or str(error))
    lifeless = not any(at_mean.states for at_mean in at_means)
    for at_mean in at_means if own_kcats or lifeless else ():
        for finding in at_mean.lost_growth():
            yield replace(finding, error=lifeless and at_mean.misplaced())
        # A chemostat normally has protein to spare, which is no fault if the pool binds elsewhere.
        others = at_means if at_mean.trial.culture.chemostat else [at_mean]
        if at_mean.states and not any(other.protein_binds() for other in others):
            yield at_mean.unused_pool()
