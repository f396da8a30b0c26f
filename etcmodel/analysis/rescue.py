"""Which enzymes, alone and one after another, would raise growth most (Li et al. 2021)."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.datasets import chosen_dataset, chosen_medium, growth_sd, require_celsius
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.ranking import TOP, enzyme_table, places
from etcmodel.analysis.enzymes.rescue_search import (
    CHANGES,
    LARGEST_SHIFT,
    LEAST_GAIN,
    EnzymeChange,
    growth_with,
    leading_gains,
)
from etcmodel.analysis.intervals import interval, prefixed
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

SHIFT = 10.0  # K
LISTED = 15
PRIOR_DRAWS = 64
# To be singled out, an enzyme must also lead by this much more than it does under the prior.
# Whichever enzyme melts, a fit tends to blame the prior's least stable one.
LEAST_OVER_PRIOR = 0.25
COLUMNS = [
    *("step", "enzyme", "gene", "tm_measured", "chosen", "singled_out"),
    *("gain_mean", "gain_low", "gain_median", "gain_high"),
    *("growth_low", "growth_median", "growth_high"),
    *("first", "top_five", "prior_first", "prior_top_five"),
    *("members", "helped", "failed", "prior_helped"),
]


def rescue(
    ensemble: Ensemble,
    celsius: float | None = None,
    dataset: str | None = None,
    change: str = "tm",
    shift: float = SHIFT,
    steps: int = 1,
    prior_draws: int = PRIOR_DRAWS,
    on: str | None = None,
) -> pd.DataFrame:
    """A row for each step and each of its leading enzymes, by mean gain in growth (1/h).

    `change` raises an enzyme's Tm by `shift` K ("tm"), moves its Tm and Topt together ("tm-topt"),
    or sets its burden to 1 ("burden"). Step 1 changes each enzyme alone. Each later step keeps the
    `chosen` enzymes of those before, in every member. Steps end when no enzyme helps.

    `first` and `top_five` are shares of the `helped` members: those in which some enzyme raises
    growth. The `prior_` columns say the same of prior draws. The default is the first batch
    dataset at its hottest fitted temperature, on its main medium unless `on` names another. `attrs`
    has the settings and the starting growth.
    """
    data = chosen_dataset(ensemble.study, dataset, on)
    measured = MeasuredGrowth(data, medium := chosen_medium(data, on))
    _check_options(change, shift, steps, prior_draws)
    celsius = measured.hottest if celsius is None else require_celsius(celsius)
    trial = EnzymeChange(data.name, float(celsius), change, float(shift), medium=medium)
    start = np.array(ensemble.map(partial(growth_with, trial, np.array([], int))))
    prior, noise, tables = ensemble.from_prior(prior_draws), growth_sd(data), []
    claims, extrapolated = ensemble.claims, bool(measured.outside(celsius))
    for step in range(1, steps + 1):
        table = _step(ensemble, prior, trial)
        if not len(table):
            break
        singled_out = (
            (claims.may_name(table["first"], table["helped"]) & (not extrapolated))
            & (table["first"] - table["prior_first"] >= LEAST_OVER_PRIOR)
            & (table["gain_median"] >= np.fmax(noise, LEAST_GAIN))
        )
        chosen = table.index == table.index[0]
        tables.append(table.assign(step=step, chosen=chosen, singled_out=singled_out)[COLUMNS])
        trial = replace(trial, kept=(*trial.kept, int(table.index[0])))
    found = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
    low, median, high = map(float, interval(start[:, 0]).values())
    found.attrs = {
        "dataset": data.name,
        "medium": medium,
        "temperature": trial.celsius,
        "change": change,
        "shift": trial.shift,
        "extrapolated": extrapolated,
        "failed": int(np.isnan(start).sum()),
        "growth": [low, median, high] if claims.has_spread else [np.nan, median, np.nan],
        "noise": noise,
    }
    return claims.applied_to(found, counted="helped")


def _check_options(change: str, shift: float, steps: int, prior_draws: int) -> None:
    if change not in CHANGES:
        raise EtcflowError(unknown("change", change, CHANGES))
    if change != "burden" and not 0 < (shift if change == "tm" else abs(shift)) <= LARGEST_SHIFT:
        expected = "above 0" if change == "tm" else "other than 0"
        raise EtcflowError(
            f"the change {change!r} needs a shift {expected} K, of at most {LARGEST_SHIFT:g}, "
            f"not {shift:g}"
        )
    if min(steps, prior_draws) < 1:
        raise EtcflowError(
            f"steps and prior_draws must be 1 or more, not {steps} and {prior_draws}"
        )


def _shares(gains: Floats) -> tuple[Floats, Floats, int]:
    """For each enzyme, the shares that rank it first and in the top five; and of how many."""
    place = places(gains, LEAST_GAIN)
    helped = int((place == 1).any(axis=1).sum())
    return (place == 1).sum(0) / max(helped, 1), (place <= TOP).sum(0) / max(helped, 1), helped


def _require_some(failed: NDArray[np.bool_], trial: EnzymeChange) -> None:
    if failed.all():
        raise EtcflowError(
            f"the solver failed in every member at {trial.celsius:g} °C: try another temperature"
        )


def _step(ensemble: Ensemble, prior: Ensemble, trial: EnzymeChange) -> pd.DataFrame:
    named = enzyme_table(ensemble.study).drop(index=list(trial.kept))
    search = partial(leading_gains, trial, named.index.to_numpy())
    leading = np.array(ensemble.map(search))
    _require_some(np.isnan(leading).any(axis=1), trial)
    first, top_five, helped = _shares(leading)
    if not helped:
        return pd.DataFrame()
    total = np.nansum(leading * (places(leading, LEAST_GAIN) <= TOP), axis=0)
    listed = np.union1d(np.argsort(-total, kind="stable")[:LISTED], np.flatnonzero(top_five >= 0.5))
    listed = listed[total[listed] > 0]
    growth = np.array(ensemble.map(partial(growth_with, trial, listed)))
    failed = np.isnan(leading).any(axis=1) | np.isnan(growth).any(axis=1)
    _require_some(failed, trial)
    growth = growth[~failed]
    gain = growth[:, 1:] - growth[:, :1]
    prior_first, prior_top_five, prior_helped = _shares(np.array(prior.map(search)))
    table = named.loc[listed].assign(
        gain_mean=gain.mean(axis=0),
        **prefixed("gain", interval(gain)),
        **prefixed("growth", interval(growth[:, 1:])),
        first=first[listed],
        top_five=top_five[listed],
        prior_first=prior_first[listed],
        prior_top_five=prior_top_five[listed],
        members=len(growth),
        helped=helped,
        failed=failed.sum(),
        prior_helped=prior_helped,
    )
    return table.sort_values("gain_mean", ascending=False, kind="stable")
