"""A study with its kcats taken from a turnover table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from etcmodel.media import fastest_growth
from etcmodel.network.network import Network
from etcmodel.study import Study
from etcmodel.turnover.demands import CLIP, Account, with_turnover_numbers
from etcmodel.turnover.examples import TARGETS
from solvers.errors import EtcflowError, some
from solvers.program import Floats, SolverFailure

LISTED = 20
TOO_SLOW = (
    "With the turnover table, the model cannot reach the measured growth. kapp,max is only the"
    " fastest that an enzyme was seen to work, so slow cultures understate it. Take it from faster"
    " ones, or fit the factor that CheckStudy asks for, with saturation = { mean = …, sd = … }."
)


def _gains(study: Study, network: Network, table: pd.DataFrame, kind: str) -> dict[float, Floats]:
    """At the prior mean. kapp,max is per protein, folded or not; a kcat is per active enzyme."""
    thermal = study.space.traits(study.prior.mean).curves
    celsius = table["celsius"].dropna().unique()
    logs = thermal.log_burden(celsius) if kind == "kappmax" else -thermal.log_rate(celsius)
    order = pd.Index([e.id for e in study.enzymes]).get_indexer([e.id for e in network.enzymes])
    return dict(zip(celsius, np.exp(np.minimum(logs[:, order], 100)), strict=True))


def _growth(study: Study, network: Network) -> float:
    """With every enzyme at its optimum. NaN if the model is infeasible or unbounded."""
    network = replace(network, pool=network.pool * study.saturation)
    try:
        found = study.cache(
            f"growth-{network.checksum}", lambda: {"growth": np.array(network.max_growth())}
        )
    except SolverFailure:
        raise
    except EtcflowError:
        return np.nan
    return float(found["growth"])


def _rate(growth: float) -> str:
    return "no optimum" if np.isnan(growth) else f"{growth:.3g} 1/h"


def _included_saturation(study: Study, stated: float | None) -> float:
    """It is stated, never taken from the study's `saturation`.

    That factor says nothing of one inside the model file's pool. And a demand that rose with it
    would leave the table's reactions as slow as before, whatever it was set to.
    """
    if not any(np.isfinite(dataset.network.pool) for dataset in study.datasets):
        return 1.0
    if stated is None:
        raise EtcflowError(
            "kapp,max includes saturation, and so does the protein pool of most models. So that it"
            " is not applied twice, set pool_saturation to the factor on this pool, whether it is"
            " in the model file or the study's saturation (GECKO's sigma, 0.5 unless it was"
            " fitted), or to 1 if there is none"
        )
    if stated > study.saturation:
        raise EtcflowError(
            f"pool_saturation is {stated:g}, but the study's saturation of {study.saturation:g} is"
            " on the pool too, and would be applied to kapp,max a second time: expected at most"
            f" {study.saturation:g}"
        )
    return stated


def _remarks(account: Account, clip: tuple[float, float]) -> Iterator[str]:
    for outcome, text in (
        ("clipped", f"clipped to between {clip[0]:g} and {clip[1]:g} 1/s at Topt"),
        ("unmatched", "not in the model"),
        ("no enzyme", "without an enzyme of known mass in the model"),
        ("repeated", "outranked by another row for the same reaction"),
    ):
        if ids := account.ids(outcome):
            yield f"Turnover table, {len(ids)} ids {text}: {some(ids, LISTED)}."
    if ids := account.charged_in_full:
        yield (
            f"Turnover table, {len(ids)} capped enzymes also serve reactions outside it. So that"
            " their caps hold, the pool pays for their kapp,max without pool_saturation:"
            f" {some(ids, LISTED)}."
        )


def with_turnover(
    study: Study,
    table: pd.DataFrame,
    pool_saturation: float | None = None,
    clip: tuple[float, float] = CLIP,
) -> tuple[Study, dict[str, Account]]:
    """The study with a note of what changed, and an account for each dataset.

    `table` is of one kind, as `catalog.turnover.link.study_table` gives it. `pool_saturation` is
    the saturation that the protein available includes, by the model file or by the study.
    """
    kind = table["kind"].iat[0]
    if not 0 < clip[0] < clip[1]:
        raise EtcflowError(f"clip is {list(clip)}: expected two positive numbers, the lower first")
    if pool_saturation is not None and not 0 < pool_saturation <= 1:
        raise EtcflowError(f"pool_saturation is {pool_saturation}: expected a share from 0 to 1")
    saturation = _included_saturation(study, pool_saturation) if kind == "kappmax" else 1.0
    datasets, accounts, notes, too_slow = [], {}, [], False
    for dataset in study.datasets:
        gains = _gains(study, dataset.network, table, kind)
        network, account = with_turnover_numbers(dataset.network, table, gains, saturation, clip)
        if not account.replaced:
            raise EtcflowError(
                f"none of the table's ids ({', '.join(table['reaction'][:3])}, …) is a reaction"
                f" with enzymes of known mass; the model's ids look like {network.reactions[-1]}."
                " Where the model gives no masses, add a column 'kilodaltons'"
            )
        datasets.append(replace(dataset, network=network))
        accounts[dataset.name] = account
        before, after = _growth(study, dataset.network), _growth(study, network)
        too_slow |= before > 0 and not after >= min(before, fastest_growth(dataset.observations))
        notes.append(
            f"{dataset.name}: {account.replaced} of {account.costed} enzymatic reactions take"
            f" {TARGETS[kind]} from the turnover table. With every enzyme at its optimum, growth"
            f" goes from {_rate(before)} to {_rate(after)}."
        )
        notes += _remarks(account, clip)
    if too_slow and kind == "kappmax":
        notes.append(TOO_SLOW)
    if table["extrapolated"].any():
        notes.append(
            "The turnover table is an extrapolation from E. coli, taken as values at Topt."
        )
    linked = replace(study, datasets=tuple(datasets), notes=(*study.notes, *dict.fromkeys(notes)))
    return linked, accounts
