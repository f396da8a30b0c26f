"""Which measurement would shrink the ensemble's predictions most.

Measuring x with noise σ removes the share cov(x, y)² / ((var x + σ²) var y) of the variance of a
prediction y, if the two are jointly normal. Among thousands of candidates some correlate with the
predictions by chance, so each is held against the best that shuffled members give.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etcmodel.analysis.datasets import growth_sd
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.ranking import enzyme_table
from etcmodel.analysis.enzymes.scan import GrowthScan, panel_of
from etcmodel.noise import ASSUMED_SD
from etcmodel.prior_defaults import MEASURED_TM_SD
from solvers.program import Floats

FLUX_ERROR, LEAST_FLUX_SD = 0.10, 0.01  # a share of the flux, and mmol/gDW/h
ABUNDANCE_ERROR, LEAST_ABUNDANCE_SD = 0.25, 1e-6  # a share of the abundance, and g/gDW
NEGLIGIBLE = 1e-6  # a deviation this small, in 1/h or mmol/gDW/h, is rounding
LEAST_SIGNAL = 0.05  # the share of a measurement's variance that is not noise
SHUFFLES, FALSE_ALARM = 99, 0.05
FEWEST_MEMBERS = 8
COLUMNS = [
    *("kind", "quantity", "dataset", "medium", "temperature", "noise_sd", "ensemble_sd"),
    *("growth_reduction", "flux_reduction", "reduction", "chance", "reliable"),
]


def next_measurements(ensemble: Ensemble, scans: Sequence[GrowthScan]) -> pd.DataFrame:
    """A row for each candidate that the members disagree on by more than noise hides, best first.

    `growth_reduction` and `flux_reduction` are the expected shares of variance removed from the
    growth curves and from the panel's fluxes, and `reduction` is their mean. A candidate is
    `reliable` if that passes `chance`, which the best of all reaches in 5% of shuffles.
    """
    solved = np.all([np.isfinite(np.hstack((s.growth, s.state_growth))).all(1) for s in scans], 0)
    n = int(solved.sum())
    if n < FEWEST_MEMBERS:
        return pd.DataFrame(columns=COLUMNS)
    by_flux: dict[str, list[Floats]] = {}
    for s in scans:
        for f, name in enumerate(panel_of(s.study, s.dataset)):
            by_flux.setdefault(name, []).append(s.fluxes[solved, :, f])
    kernels = {
        "growth_reduction": _kernel([np.hstack([s.growth[solved] for s in scans])]),
        "flux_reduction": _kernel([np.hstack(parts) for parts in by_flux.values()]),
    }
    known = {name: kernel for name, kernel in kernels.items() if kernel is not None}
    tables, blocks = zip(*_candidates(ensemble, scans, solved), strict=True)
    table, values = pd.concat(tables, ignore_index=True), _centred(np.hstack(blocks))
    variance = values.var(axis=0, ddof=1)
    signal = variance / (variance + table["noise_sd"].to_numpy() ** 2)
    kept = signal > LEAST_SIGNAL
    if not known or not kept.any():
        return pd.DataFrame(columns=COLUMNS)
    unit, signal = values[:, kept] / np.linalg.norm(values[:, kept], axis=0), signal[kept]

    def reduction(kernel: Floats) -> Floats:
        # Unrelated quantities have a squared correlation of 1 / (n − 1) on average.
        squared = np.einsum("mc,mc->c", unit, kernel @ unit)
        return signal * ((n - 1) * squared - 1) / (n - 2)

    both, rng = np.mean(list(known.values()), axis=0), np.random.default_rng(0)
    orders = (rng.permutation(n) for _ in range(SHUFFLES))
    best = [reduction(both[order][:, order]).max() for order in orders]
    table = table[kept].assign(
        ensemble_sd=np.sqrt(variance[kept]),
        **{name: reduction(kernel) for name, kernel in known.items()},
        reduction=reduction(both),
        chance=np.quantile(best, 1 - FALSE_ALARM, method="weibull"),
    )
    table["reliable"] = table["reduction"] > table["chance"]
    table = table.sort_values("reduction", ascending=False, kind="stable", ignore_index=True)
    return table.reindex(columns=COLUMNS)


def _centred(values: Floats) -> Floats:
    """Centres each column after winsorising it by 5%: one outlier would correlate everything."""
    ordered, tail = np.sort(values, axis=0), max(1, round(0.05 * len(values)))
    clipped = np.clip(values, ordered[tail], ordered[-1 - tail])
    return clipped - clipped.mean(axis=0)


def _kernel(quantities: Sequence[Floats]) -> Floats | None:
    """K, for which xᵀKx is the mean share of these quantities' variance along a unit vector x."""
    centred = [_centred(values) for values in quantities]
    varying = [y for y in centred if y.std(axis=0).max() > NEGLIGIBLE]
    return np.mean([y @ y.T / (y**2).sum() for y in varying], axis=0) if varying else None


def _candidates(
    ensemble: Ensemble, scans: Sequence[GrowthScan], solved: NDArray[np.bool_]
) -> Iterator[tuple[pd.DataFrame, Floats]]:
    """Descriptions of measurements, and each member's value of them."""

    def described(
        kind: str,
        names: Sequence[str],
        s: GrowthScan | None,
        celsius: Floats,
        noise: Floats | float,
    ) -> pd.DataFrame:
        rows = pd.MultiIndex.from_product([celsius, names], names=["temperature", "quantity"])
        culture = {"dataset": s.dataset.name if s else "", "medium": s.medium if s else ""}
        return rows.to_frame(index=False).assign(kind=kind, **culture, noise_sd=noise)

    named = enzyme_table(ensemble.study)
    genes = list(named["gene"])
    members = map(ensemble.study.space.traits, ensemble.particles[solved])
    tm = np.array([member.curves.tm[named.index] for member in members])
    yield described("Tm", genes, None, np.array([np.nan]), MEASURED_TM_SD), tm
    for s in scans:
        peak = np.median(s.growth[solved].max(axis=1)) or 1.0
        sd = np.nan_to_num(growth_sd(s.dataset), nan=ASSUMED_SD * peak)
        yield described("growth", ["growth"], s, s.grid, sd), s.growth[solved]
        panel, use = list(panel_of(s.study, s.dataset)), s.use[:, :, named.index]
        for kind, names, array, error, least in (
            ("flux", panel, s.fluxes, FLUX_ERROR, LEAST_FLUX_SD),
            ("abundance", genes, use, ABUNDANCE_ERROR, LEAST_ABUNDANCE_SD),
        ):
            if names:
                values = array[solved].reshape(solved.sum(), -1)
                noise = np.maximum(error * np.sqrt((values**2).mean(axis=0)), least)
                yield described(kind, names, s, s.state_celsius, noise), values
