"""Which enzymes, alone and one after another, would raise growth most (Li et al. 2021).

The aim may also be a product's rate, and what is changed a metabolic step or a pathway.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.datasets import chosen_dataset, chosen_medium, growth_sd, require_celsius
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.envelope import HELD_SHARE, Producer, envelope, require_share
from etcmodel.analysis.enzymes.candidates import candidates
from etcmodel.analysis.enzymes.ranking import TOP, places
from etcmodel.analysis.enzymes.rescue_search import (
    CHANGES,
    FOLD,
    LEAST_GAIN,
    SHIFTED,
    EnzymeChange,
    growth_with,
    leading_gains,
)
from etcmodel.analysis.intervals import interval, prefixed
from etcmodel.analysis.scenario import LARGEST_FOLD, LARGEST_SHIFT, EnzymeEdits
from etcmodel.study import Dataset
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

SHIFT = 10.0  # K
LISTED = 15
PRIOR_DRAWS = 64
# To be singled out, an enzyme must also lead by this much more than it does under the prior.
# Whichever enzyme melts, a fit tends to blame the prior's least stable one.
LEAST_OVER_PRIOR = 0.25
PRODUCT_NOISE = 0.1  # the assumed error of a measured rate, as a share of it
COLUMNS = [
    *("chosen", "singled_out", "gain_mean", "gain_low", "gain_median", "gain_high"),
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
    *,
    by: str = "gene",
    fold: float = FOLD,
    product: str | None = None,
    growth_share: float = HELD_SHARE,
) -> pd.DataFrame:
    """A row for each step and each of its leading enzymes, by mean gain in growth (1/h).

    `change` raises an enzyme's Tm by `shift` K ("tm"), moves its Tm and Topt together ("tm-topt"),
    sets its burden to 1 ("burden"), or multiplies its kcats by `fold` ("kcat"). Step 1 changes each
    enzyme alone. Each later step keeps the `chosen` enzymes of those before, in every member. Steps
    end when no enzyme helps. With `by` "step" or "pathway", all the enzymes of a metabolic step or
    a pathway are changed at once, and there is only step 1.

    With a `product`, gains are in its rate (mmol/gDW/h) at `growth_share` of today's growth, and
    the columns `rate_` take the place of `growth_`.

    `first` and `top_five` are shares of the `helped` members: those in which some enzyme helps.
    The `prior_` columns say the same of prior draws. The default is the first batch dataset, on
    its main medium unless `on` names another, at its hottest fitted temperature; for a product, at
    that of its fastest growth. `attrs` has the settings and the starting value.
    """
    data = chosen_dataset(ensemble.study, dataset, on)
    measured = MeasuredGrowth(data, medium := chosen_medium(data, on))
    if min(steps, prior_draws) < 1:
        raise EtcflowError(
            f"steps and prior_draws must be 1 or more, not {steps} and {prior_draws}"
        )
    if celsius is None:
        celsius = measured.fastest_celsius if product else measured.hottest
    asked = celsius, change, shift, fold, product, growth_share
    trial, about = trial_of(ensemble, data, medium, *asked)
    named, matrix = candidates(ensemble.study, by)
    trial = replace(trial, candidates=matrix)
    start = np.array(ensemble.map(partial(growth_with, trial, np.array([], int))))
    low, median, high = map(float, interval(start[:, 0]).values())
    noise = PRODUCT_NOISE * median if product else growth_sd(data)
    prior, tables, columns = ensemble.from_prior(prior_draws), [], ["step", *named, *COLUMNS]
    claims, extrapolated = ensemble.claims, bool(measured.outside(celsius))
    for step in range(1, 1 + (steps if by == "gene" else min(len(named), 1))):
        table = _step(ensemble, prior, trial, named.drop(index=list(trial.kept)))
        if not len(table):
            break
        singled_out = (
            (claims.may_name(table["first"], table["helped"]) & (not extrapolated))
            & (table["first"] - table["prior_first"] >= LEAST_OVER_PRIOR)
            & (table["gain_median"] >= np.fmax(noise, LEAST_GAIN))
        )
        chosen = table.index == table.index[0]
        tables.append(table.assign(step=step, chosen=chosen, singled_out=singled_out)[columns])
        trial = replace(trial, kept=(*trial.kept, int(table.index[0])))
    found = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
    aim = "rate" if product else "growth"
    found = found.rename(columns=lambda name: name.replace("growth_", f"{aim}_"))
    found.attrs = about | {
        "level": by,
        "extrapolated": extrapolated,
        "failed": int(np.isnan(start).sum()),
        aim: [low, median, high] if claims.has_spread else [np.nan, median, np.nan],
        "noise": noise,
    }
    return claims.applied_to(found, counted="helped")


def trial_of(
    ensemble: Ensemble,
    data: Dataset,
    medium: str,
    celsius: float,
    change: str,
    shift: float,
    fold: float,
    product: str | None,
    growth_share: float,
) -> tuple[EnzymeChange, dict[str, Any]]:
    """The change that these options describe, once they are checked, and a record of them."""
    _check_change(change, shift, fold)
    celsius, fold = require_celsius(celsius), float(fold)
    trial = EnzymeChange(data.name, celsius, change, float(shift), medium=medium, fold=fold)
    about: dict[str, Any] = {"dataset": data.name, "medium": medium, "temperature": celsius}
    about |= {"change": change, "shift": trial.shift, "fold": fold, "product": ""}
    if not product and growth_share != HELD_SHARE:
        raise EtcflowError("a growth share is kept beside a product: name one, or leave it out")
    if product:
        require_share(growth_share)
        study, settings = ensemble.study, ensemble.evaluator.settings
        producer = Producer.of(study, data.in_medium(medium), product, settings)
        at_rest = partial(envelope, producer.sent, EnzymeEdits(), np.array([celsius]), [0, 1], True)
        growth, rates, _ = np.array(ensemble.thinned(4).map(at_rest)).swapaxes(0, 1)
        producer.require_made(rates, growth)
        trial = replace(trial, producer=producer.sent, growth_share=float(growth_share))
        about |= {"product": producer.product.common_name, "growth_share": trial.growth_share}
    return trial, about


def _check_change(change: str, shift: float, fold: float) -> None:
    if change not in CHANGES:
        raise EtcflowError(unknown("change", change, CHANGES))
    if change in SHIFTED and not 0 < (shift if change == "tm" else abs(shift)) <= LARGEST_SHIFT:
        expected = "above 0" if change == "tm" else "other than 0"
        raise EtcflowError(
            f"the change {change!r} needs a shift {expected} K, of at most {LARGEST_SHIFT:g}, "
            f"not {shift:g}"
        )
    if change != "kcat" and fold != FOLD:
        raise EtcflowError(f"a fold is for the change 'kcat', and the change is {change!r}")
    if change == "kcat" and not 1 < fold <= LARGEST_FOLD:
        raise EtcflowError(
            f"the change 'kcat' needs a fold above 1, of at most {LARGEST_FOLD:g}, not {fold:g}"
        )


def _shares(gains: Floats) -> tuple[Floats, Floats, int]:
    """The shares of members that rank each enzyme first and in the top five, and their count."""
    place = places(gains, LEAST_GAIN)
    helped = int((place == 1).any(axis=1).sum())
    return (place == 1).sum(0) / max(helped, 1), (place <= TOP).sum(0) / max(helped, 1), helped


def _require_some(failed: NDArray[np.bool_], trial: EnzymeChange) -> None:
    if failed.all():
        raise EtcflowError(
            f"the solver failed in every member at {trial.celsius:g} °C: try another temperature"
        )


def _step(
    ensemble: Ensemble, prior: Ensemble, trial: EnzymeChange, named: pd.DataFrame
) -> pd.DataFrame:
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
