"""Whether the model can do what was measured, at the best of thermal parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from etcmodel.checks.findings import Finding, place_of
from etcmodel.checks.trial import AT_LIMIT, Trial
from etcmodel.checks.values import CLEAR, FASTEST_KNOWN
from etcmodel.evaluation.culture import FASTEST
from etcmodel.evaluation.state import State
from etcmodel.network.exchanges import exchanges
from etcmodel.network.medium import describe
from etcmodel.network.no_growth import what_blocks_growth
from etcmodel.network.plain import growth_program, solve_growth
from etcmodel.study import Condition, Dataset
from solvers import Verdict
from solvers.problem import GROWTH, PROTEIN
from solvers.units import MIN_GROWTH

# Below this share of the model's best growth, a rate per minute was likely read as one per hour.
SUSPECT_SHARE = 0.02


def _at(condition: Condition) -> str:
    return f"at {condition.celsius:g} °C" + (f" on {condition.medium}" if condition.medium else "")


def why_no_answer(dataset: Dataset, condition: Condition, pool: float) -> str | None:
    """Tell infeasible, unbounded and zero growth apart, on the whole network. None if it grows."""
    network, at = replace(dataset.in_medium(condition.medium).network, pool=pool), _at(condition)
    if dataset.maintenance:
        upkeep = dataset.maintenance.flux(condition.celsius)
        network = network.with_bounds({dataset.maintenance.reaction: (upkeep, upkeep)})
    program = growth_program(network)
    solution = solve_growth(program)
    if solution.verdict is Verdict.UNBOUNDED:
        return f"the model is unbounded {at}: neither protein nor any flux limits its growth"
    if solution.verdict is Verdict.OPTIMAL and -program.cost @ solution.primal > MIN_GROWTH:
        return None
    setting = describe(network)
    carbon, oxygen, _, forced, cap, maintenance = setting.lines()
    if solution.verdict is Verdict.INFEASIBLE:
        return (
            f"the model is infeasible {at} with any thermal parameters: its medium and protein "
            f"cannot meet its forced fluxes. {carbon}. {oxygen}. {forced}. {maintenance}"
        )
    cause = what_blocks_growth(network) or "its medium or its protein leaves nothing for growth"
    return (
        f"the model has zero growth {at} with any thermal parameters: {cause}. {carbon}. {oxygen}. "
        f"{cap}. {maintenance}"
    )


def check_growth(trial: Trial, pool: float) -> Iterator[Finding]:
    """Whether the model can grow as fast as was measured, with the prior's largest `pool`."""
    name, rates = trial.dataset.name, trial.rates()
    first = trial.dataset.conditions[0]
    if pool == np.inf and (reason := why_no_answer(trial.dataset, first, pool)):
        yield Finding(True, place_of(name), reason)
        return
    # Conditions differ here only in medium and maintenance, so each pair needs a single solve.
    alike = {c: (c.medium, trial.least_maintenance(c.celsius)) for c in trial.dataset.conditions}
    solved = {key: trial.fastest(c, pool) for key, c in {k: c for c, k in alike.items()}.items()}
    states = {condition: solved[key] for condition, key in alike.items()}
    best = max((state[GROWTH] for state in states.values() if state), default=0.0)
    if best <= MIN_GROWTH or best > 10 * FASTEST_KNOWN:
        reason = why_no_answer(trial.dataset, first, pool)
        reason = reason or f"the model grows at {best:.3g} 1/h: in effect, nothing limits it"
        yield Finding(True, place_of(name), reason)
        return
    yield from _out_of_reach(trial, pool, states)
    top = max((seen.value for seen in rates.values()), default=best)
    if 0 < top < SUSPECT_SHARE * best and not trial.culture.chemostat:
        yield Finding(
            False,
            place_of(name),
            f"the highest rate measured is {top:.3g} 1/h, where the model can reach {best:.3g}. If "
            "the rates are per minute, state it in the header: 'growth rate (1/min)'",
        )


def _out_of_reach(
    trial: Trial, pool: float, states: Mapping[Condition, State | None]
) -> Iterator[Finding]:
    """Finds rates that the model cannot reach. `states` are its fastest, with its own kcats."""
    name, rates = trial.dataset.name, trial.rates()
    over, fitted = [], trial.least_burdens.any()
    for condition, seen in rates.items():
        state = states[condition]
        barren = condition.medium and not state and seen.value > CLEAR * seen.sd
        if barren and (reason := why_no_answer(trial.dataset, condition, pool)):
            yield Finding(True, place_of(name, seen.origin), reason)
            return
        if fitted and seen.value * AT_LIMIT > (state[GROWTH] if state else 0.0):
            enough = {**trial.bounds(condition), GROWTH: (MIN_GROWTH, 2 * seen.value)}
            state = trial.problem(condition, pool, trial.least_burdens).optimise(FASTEST, enough)
        # A culture at its best yield on an imposed uptake is measured above it half the time.
        noise = 2 * seen.sd if _uptake_imposed(trial.dataset, condition) else 0.0
        if seen.value * AT_LIMIT - noise > (reach := state[GROWTH] if state else 0.0):
            over.append((seen.value - CLEAR * seen.sd - reach, seen, reach, state))
    if over:
        excess, seen, reach, state = max(over, key=lambda entry: entry[0])
        at = seen.condition
        problem = trial.problem(at, pool, trial.least_burdens)
        needs = problem.least_protein(trial.bounds(at, seen.value))
        if needs:
            factor = needs[PROTEIN] / trial.network.pool
            remedy = (
                f"The pool would need a saturation factor of {factor:.3g} or more: set or fit it"
            )
        else:
            ample = trial.fastest(at, 1e3 * min(pool, 1.0))
            limits = (ample and trial.limits(at, ample)) or "the medium"
            remedy = f"More protein would not help: it is held by {limits}. Check medium and bounds"
        yield Finding(
            excess > 0,
            place_of(name, seen.origin),
            f"growth of {seen.value:.3g} 1/h {_at(at)} is above the {reach:.3g} that the model can "
            f"reach with any {'kcats and ' * bool(fitted)}thermal parameters ({len(over)} of "
            f"{len(rates)} conditions are out of reach). {remedy}",
        )


def _uptake_imposed(dataset: Dataset, condition: Condition) -> bool:
    if not (medium := dataset.media.get(condition.medium)) or not medium.carbon_source:
        return False
    return (
        exchanges(dataset.network.with_bounds(medium.bounds))[medium.carbon_source].limit < np.inf
    )


def check_fluxes(trial: Trial, pool: float) -> Iterator[Finding]:
    """Finds measured fluxes that no steady state has. Most often their sign is wrong."""
    for name, row_name in trial.culture.row_name_of.items():
        seen = [o for o in trial.dataset.observations if o.observable == name and o.sd > 0]
        if row_name == GROWTH or not seen:
            continue
        by_medium = [
            [o for o in seen if o.condition.medium == m] for m in ("", *trial.dataset.media)
        ]
        ends = (f(own, key=lambda o: o.value) for own in by_medium if own for f in (min, max))
        for o in dict.fromkeys(ends):
            problem = trial.problem(o.condition, pool, trial.least_burdens)
            low, high = o.value - CLEAR * o.sd, o.value + CLEAR * o.sd
            if not np.isfinite(o.value) or low <= 0 <= high:
                continue
            free = {GROWTH: (0.0, np.inf)}
            if problem.least_protein({**free, row_name: (low, high)}) is None:
                flipped = problem.least_protein({**free, row_name: (-high, -low)}) is not None
                advice = "Check the medium and the reaction"
                if flipped:
                    advice = "The opposite sign is possible: an exchange is positive outwards"
                message = f"no steady state of the model has {name} = {o.value:g}. {advice}"
                yield Finding(True, place_of(trial.dataset.name, o.origin), message)
                break
